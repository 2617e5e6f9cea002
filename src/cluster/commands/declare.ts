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
import { admitOwner, tieToOwner } from './joining.js';

/** For a writer that may create the agent. It finishes an unpublish that still holds the name. */
export async function readForWriting(nomad: Nomad, busId: string): Promise<Entry | undefined> {
  const entry = await readEntry(nomad, busId);
  return entry?.record.isRemoved ? settle(nomad, busId) : entry;
}

/** Writes a spec over `before`, or as a new agent. False if someone else has written first. */
export async function declare(
  nomad: Nomad,
  before: Entry | undefined,
  agent: Agent,
  content: Content,
  changes: Partial<AgentRecord> = {},
): Promise<boolean> {
  const { busId, host, identity } = agent;
  if (before && before.record.host !== host)
    throw new TenureError(
      'invalid-spec',
      `${busId} is already declared with the host ${before.record.host}; keep that.`,
    );
  await admitOwner(nomad, before, agent);
  const owner = agent.owner?.text;
  const joining = owner === before?.record.owner?.busId ? undefined : owner;
  if (before && joining === undefined)
    return updateEntry(
      nomad,
      before,
      { ...changes, ...(owner === undefined && { owner: null }), joining: null },
      content,
    );
  if (joining === undefined) return create(nomad, content, { host, identity, ...changes });

  const isMarked = before
    ? await updateEntry(nomad, before, { joining })
    : await create(nomad, content, { host, identity, joining, isRemoved: true });
  const marked = isMarked ? await readEntry(nomad, busId) : undefined;
  const isOwnMark =
    marked?.record.joining === joining &&
    (before
      ? marked.createIndex === before.createIndex &&
        marked.sha256 === before.sha256 &&
        !marked.record.isRemoved
      : marked.record.isRemoved);
  if (!isOwnMark) return false;
  try {
    const tie = await tieToOwner(nomad, before, agent);
    return await updateEntry(
      nomad,
      marked,
      { ...changes, owner: tie, joining: null, isRemoved: false },
      content,
    );
  } catch (error) {
    // Else the next writer takes the mark away.
    await Promise.allSettled([before ? updateEntry(nomad, marked, { joining: null }) : settle(nomad, busId)]);
    throw error;
  }
}

async function create(
  nomad: Nomad,
  content: Content,
  record: Partial<AgentRecord> & Pick<AgentRecord, 'host' | 'identity'>,
): Promise<boolean> {
  const busId = `${record.host}.${record.identity}`;
  const orphan = await berthOfOrphan(nomad, busId);
  const { keyId, ...berth } = orphan ?? {
    incarnation: randomName(),
    node: null,
  };
  await deleteVariable(nomad, removalPath(busId));
  return createEntry(
    nomad,
    content,
    // Whether it had agents below it has gone with its variable.
    { ...berth, writtenBy: BUILD.version, ...(orphan && { isOwner: true }), ...record },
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
