import { TenureError } from '../../base/errors.js';
import { pollDelayMs, sleep } from '../../base/time.js';
import type { Nomad } from '../nomad/http.js';
import type { Allocation } from '../nomad/scheduler.js';
import type { Entry } from '../store/entry.js';
import { jobId } from '../store/names.js';
import { readEntry } from '../store/store.js';
import { settle } from './settle.js';
import { berthOf, lackOfRoom, liveAllocation, readJobState, troubleOf } from './trouble.js';

const PLACEMENT_PATIENCE_MS = 90_000;

/**
 * Settles an agent and, if it is to run and has no node, waits until one has claimed it. Throws if none can. The
 * agent then stays declared, and a node claims it later without any command.
 */
export async function place(nomad: Nomad, busId: string): Promise<Entry | undefined> {
  const startMs = performance.now();
  let entry = await settle(nomad, busId);
  let known: Set<string> | undefined;
  while (entry?.node === null && entry.agent?.desiredState === 'running') {
    const berth = berthOf(entry);
    const state = await readJobState(nomad, busId, berth);
    const trouble = troubleOf(entry, berth, state);
    const failed = state.allocations.filter(({ ClientStatus }) => ClientStatus === 'failed');
    // A failure from before this call may have been put right since.
    const earlier = (known ??= new Set(failed.map(({ ID }) => ID)));
    const waitedMs = performance.now() - startMs;
    const isFinal = ['node-unfit', 'denied'].includes(trouble.code)
      ? hasFailedAgain(failed, earlier)
      : trouble.code === 'no-room';
    if (isFinal || waitedMs > PLACEMENT_PATIENCE_MS) {
      const code = trouble.code === 'starting' || trouble.code === 'no-job' ? 'timeout' : trouble.code;
      throw new TenureError(
        code,
        `${busId} is declared, but ${trouble.message}. It starts when that changes. See: ${trouble.fix}`,
        { busId },
      );
    }
    await sleep(Math.max(50, pollDelayMs(waitedMs)), nomad.signal);
    const now = await readEntry(nomad, busId);
    if (now?.index !== entry.index || now.node || trouble.code === 'no-job')
      entry = await settle(nomad, busId);
  }
  return entry;
}

/** Throws if a placed agent's node cannot reserve the limits that it has now. */
export async function requireRoom(nomad: Nomad, entry: Entry): Promise<void> {
  const { busId } = entry;
  const berth = berthOf(entry);
  for (const startMs = performance.now(); performance.now() - startMs < PLACEMENT_PATIENCE_MS;) {
    const state = await readJobState(nomad, busId, berth);
    if (!state.isChanging) {
      if (!state.blocked || !liveAllocation(state, berth)) return;
      const { message, fix } = lackOfRoom(jobId(busId, berth.incarnation), state.blocked);
      throw new TenureError(
        'no-room',
        `${busId} is declared, but ${message}. Lower them, or make room. See: ${fix}`,
        { busId },
      );
    }
    await sleep(Math.max(50, pollDelayMs(performance.now() - startMs)), nomad.signal);
  }
  throw new TenureError('timeout', 'Nomad has not scheduled its job yet. Repeat this.');
}

/** Nomad tries other nodes first, so a second failure on one node means that it has run out of them. */
function hasFailedAgain(failed: Allocation[], earlier: Set<string>): boolean {
  return failed.some(
    (one) => !earlier.has(one.ID) && failed.some((other) => other !== one && other.NodeID === one.NodeID),
  );
}
