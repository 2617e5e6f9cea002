import { TenureError } from '../../base/errors.js';
import { parseDigest } from '../../base/hash.js';
import type { Body } from '../../base/result.js';
import { checkName } from '../../catalog/names.js';
import type { WriterOptions } from '../../catalog/writer-lock.js';
import { notRetired } from '../../operations/lifecycle/seat.js';
import {
  type Answer,
  conflict,
  stillOwns,
  unprovenOf,
  type UnpublishResult,
} from '../../operations/lifecycle/unpublish-result.js';
import type { UnpublishInput } from '../../operations/lifecycle/unpublish.js';
import * as table from '../../operations/table.js';
import type { ProofOptions } from '../../runtime/observe/proof.js';
import { asFailure } from '../calls/call.js';
import { onNode } from '../calls/on-node.js';
import type { Nomad } from '../nomad/http.js';
import { findOrphans, settle } from '../placement/settle.js';
import { type Entry, requireValid } from '../store/entry.js';
import { clusterCommand, findEntry, notFound } from '../store/lookup.js';
import { isOutdated, readRemoval, updateEntry } from '../store/store.js';
import { askFormerNodes, doubtsIn } from './abandoned.js';
import { placeOf } from './declare.js';
import { rescueAnswers, undeliveredTo } from './kept-mail.js';
import { listBelow } from './tree.js';

const NO_EVIDENCE = { backends: [], tasks: [] };

export function unpublish(nomad: Nomad, input: UnpublishInput): Promise<Body<UnpublishResult>> {
  checkName(input.id);
  const expectedSha256 = parseDigest(input.expectSha256, '--expect-sha256');
  return unpublishAgent(nomad, input.id, expectedSha256, input);
}

/** `first` is the agent as the caller found it. A later one of its name is a conflict, whatever its digest. */
export async function unpublishAgent(
  nomad: Nomad,
  busId: string,
  expectedSha256: string | null,
  { lockTimeoutMs, acceptUnproven }: WriterOptions & ProofOptions,
  first?: Entry,
): Promise<Answer> {
  for (;;) {
    // 1. Read the variable, and bring back a job that was purged: only a supervisor can be asked.
    const entry = await settle(nomad, busId);
    if (!entry) return confirmAlreadyGone(nomad, busId, expectedSha256);
    first ??= entry;
    // 2. Compare the digest.
    const subject = { ...placeOf(busId, entry), expectedSha256, actualSha256: entry.sha256 };
    if (entry.sha256 !== expectedSha256 || entry.createIndex !== first.createIndex)
      return conflict(subject, entry);
    // 3. Require retired, and nobody left below it.
    const agent = requireValid(entry);
    if (agent.desiredState !== 'retired')
      throw notRetired(agent, clusterCommand('agent', 'retire', busId, '--wait'));
    const owned = await listBelow(nomad, entry);
    if (owned.length > 0)
      return stillOwns(subject, owned, clusterCommand('agent', 'retire', busId, '--unpublish'));
    // 4. Run the local unpublish on each node that has had it. An agent that no node has claimed has never run.
    const former = await askFormerNodes(nomad, entry, { timeoutMs: 0, acceptUnproven });
    if (former.pending) return { status: 'retirement-pending', ...subject, backends: [], ...former.pending };
    const request = { id: busId, expectSha256: entry.sha256, lockTimeoutMs, acceptUnproven };
    const proof = entry.node && (await onNode(nomad, entry, table.unpublish, request).catch(asFailure));
    // 5. Fail closed. But if the variable has changed meanwhile, that answer is about the past.
    if (proof && proof.status !== 'removed' && proof.status !== 'unchanged') {
      if (await isOutdated(nomad, entry)) continue;
      if (proof.status === 'error')
        throw new TenureError(proof.code, proof.message, { busId, node: subject.node, ...doubtsIn(proof) });
      return { ...proof, path: entry.path };
    }
    // 6. Keep the answers that people have not read.
    const warnings = proof ? await rescueAnswers(nomad, entry).catch(asFailure) : [];
    if ('code' in warnings) {
      if (await isOutdated(nomad, entry)) continue;
      throw new TenureError(warnings.code, warnings.message, { busId, node: subject.node });
    }
    // 7. Commit, if the variable is still the one that the node has taken in. The node never goes back to an older one.
    const accepted = unprovenOf(proof?.unproven, former.unproven);
    const content = { spec: entry.spec, assets: [] };
    if (!(await updateEntry(nomad, entry, { isRemoved: true, joining: null, ...accepted }, content)))
      continue;
    // 8. Purge the job and delete the variable.
    await settle(nomad, busId);
    const mail = await undeliveredTo(nomad, busId);
    if (mail) warnings.push(`${mail.message}; see: ${mail.fix}`);
    const evidence = proof ?? NO_EVIDENCE;
    return {
      ...evidence,
      ...accepted,
      ...subject,
      ...(warnings.length > 0 && { warnings }),
      status: 'removed',
    };
  }
}

/** A missing variable proves nothing. Only the note of an unpublish does, and only while no job contradicts it. */
async function confirmAlreadyGone(
  nomad: Nomad,
  busId: string,
  expectedSha256: string | null,
): Promise<Answer> {
  const [orphan] = await findOrphans(nomad, busId);
  if (orphan)
    throw new TenureError(
      'runtime-unknown',
      `${busId} has no variable, but its job ${orphan.ID} is left, and its tasks may run on. Publish it again, then retire it.`,
    );
  const removal = await readRemoval(nomad, busId);
  const subject = { ...placeOf(busId, undefined), expectedSha256, actualSha256: null };
  if (removal)
    return {
      status: 'unchanged',
      ...subject,
      ...NO_EVIDENCE,
      ...unprovenOf(removal.unproven),
      node: removal.node || null,
    };
  const meant = await findEntry(nomad, busId);
  if (!meant) throw notFound(busId);
  if (meant.busId !== busId)
    throw new TenureError('not-found', `Unpublish takes the whole bus id: ${meant.busId}`);
  // Published again since this command began.
  return conflict({ ...subject, ...placeOf(busId, meant) }, meant);
}
