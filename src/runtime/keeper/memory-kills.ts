import { bestEffort, readOr } from '../../base/errors.js';
import { formatSize } from '../../base/units.js';
import { recordEvent } from '../../catalog/journal.js';
import type { Site } from '../../catalog/paths.js';
import { folderIdentity, markOf } from '../../platform/marks.js';
import { scopeName } from '../../platform/scopes.js';
import { countMemoryKills, ownSliceFolder } from '../../platform/slices.js';
import type { Exit, ExplainedExit } from '../exit.js';
import { readRecord } from '../record-store.js';
import type { LaunchOrder } from './protocol.js';

const CHECK_EVERY_MS = 1000;
/** What a shell exits with when SIGKILL ends its command. */
const KILLED_IN_SHELL = 137;

/**
 * Tells the journal when the kernel kills a process of this launch for its memory limit. The kernel only counts
 * such kills. Call the result at the launch's end: it stops the watch, and adds the cause if this was it.
 */
export function watchMemoryKills(
  site: Site,
  { runtimeId, tag, claim }: LaunchOrder,
): (exit: Exit) => ExplainedExit {
  const { slice, memoryBytes, inKernel } = claim.limits ?? {};
  if (!memoryBytes) return (exit) => exit;
  if (!slice || !inKernel?.includes('memory'))
    return (exit) => {
      // Here the supervisor stands in for the kernel, and its stop is in the record.
      const reason = readRecord(site, runtimeId, tag)?.stopping[0]?.reason;
      return reason === 'memory-limit' ? { ...exit, cause: reason } : exit;
    };
  const folder = ownSliceFolder(slice);
  const tell = (): void =>
    recordEvent(site, {
      type: 'limit',
      agent: claim.agent,
      runtimeId,
      message: `the kernel killed a process at the agent's memory limit of ${formatSize(memoryBytes)}`,
      details: { code: 'memory-limit', limitBytes: memoryBytes },
    });

  // The scope goes with its last process. So an exit is judged by the slice's count, as it was a moment before.
  let inSlice = { older: Infinity, newer: Infinity };
  let inScope = 0;
  let hasJustTold = false;
  const check = (): void => {
    const count = countMemoryKills(folder);
    inSlice = { older: Math.min(inSlice.newer, count), newer: count };
    const own = countMemoryKills(
      `${folder}/${scopeName(tag, markOf(folderIdentity(site.catalog), claim.agent))}`,
    );
    hasJustTold = own > inScope;
    if (hasJustTold) tell();
    inScope = Math.max(own, inScope);
  };
  bestEffort(check);
  const timer = setInterval(() => bestEffort(check), CHECK_EVERY_MS).unref();

  return (exit) => {
    clearInterval(timer);
    const isKilled = exit.signal === 'SIGKILL' || exit.exitCode === KILLED_IN_SHELL;
    const isCause = isKilled && readOr(() => countMemoryKills(folder) > inSlice.older, false);
    if (isCause && !hasJustTold) tell();
    return isCause ? { ...exit, cause: 'memory-limit' } : exit;
  };
}
