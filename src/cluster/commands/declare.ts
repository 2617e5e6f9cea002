import { BUILD } from '../../base/build-info.js';
import { TenureError } from '../../base/errors.js';
import { randomName } from '../../base/files.js';
import type { SpecPlace } from '../../operations/lifecycle/conflict.js';
import type { Agent } from '../../spec/types.js';
import type { Nomad } from '../nomad/http.js';
import { listNodes } from '../nomad/scheduler.js';
import { deleteVariable } from '../nomad/variables.js';
import { keyIdOf, pinnedNodeOf } from '../placement/job.js';
import { findOrphans, settle } from '../placement/settle.js';
import type { AgentRecord, Content, Entry } from '../store/entry.js';
import { agentPath, parseJobId, removalPath } from '../store/names.js';
import { createEntry, readClaim, readEntry, updateEntry } from '../store/store.js';

/** For a writer that may create the agent. It finishes an unpublish that still holds the name. */
export async function readForWriting(nomad: Nomad, busId: string): Promise<Entry | undefined> {
  const entry = await readEntry(nomad, busId);
  return entry?.record.isRemoved ? settle(nomad, busId) : entry;
}

/** Writes a spec over `before`, or as a new agent. False if someone else has written first. */
export async function declare(
  nomad: Nomad,
  before: Entry | undefined,
  { busId, host, identity }: Agent,
  content: Content,
  changes: Partial<AgentRecord> = {},
): Promise<boolean> {
  if (before && before.record.host !== host)
    throw new TenureError(
      'invalid-spec',
      `${busId} is already declared with the host ${before.record.host}; keep that.`,
    );
  if (before) return updateEntry(nomad, before, changes, content);

  const { keyId, ...berth } = (await berthOfOrphan(nomad, busId)) ?? {
    incarnation: randomName(),
    node: null,
  };
  await deleteVariable(nomad, removalPath(busId));
  return createEntry(
    nomad,
    content,
    { host, identity, ...berth, writtenBy: BUILD.version, ...changes },
    keyId,
  );
}

/** If the variable was deleted by hand, its tasks may run on. A new incarnation would be their twin. */
async function berthOfOrphan(
  nomad: Nomad,
  busId: string,
): Promise<(Pick<AgentRecord, 'incarnation' | 'node'> & { keyId?: string | undefined }) | undefined> {
  const [job, other] = await findOrphans(nomad, busId);
  if (job && other)
    throw new TenureError(
      'runtime-unknown',
      `${busId} has no variable, but the jobs ${job.ID} and ${other.ID}. Purge the one that runs no task, then repeat this.`,
    );
  const incarnation = job && parseJobId(job.ID)?.incarnation;
  if (!job || !incarnation) return undefined;
  const keyId = keyIdOf(job);
  const pinned = pinnedNodeOf(job);
  if (pinned === undefined) return { incarnation, keyId, node: await readClaim(nomad, incarnation) };
  const name = (await listNodes(nomad)).find(({ ID }) => ID === pinned)?.Name ?? pinned;
  return { incarnation, keyId, node: { id: pinned, name } };
}

export function placeOf(busId: string, entry: Entry | undefined): Required<SpecPlace> {
  return { busId, path: agentPath(busId), node: entry?.node?.name ?? null };
}
