import { hidingOption } from '../platform/hiding.js';
import { bootId, isOtherPidSpace, ownPidSpace, pidsMayHaveWrappedSince } from '../platform/machine.js';
import { findMembers, lookUp } from '../platform/members.js';
import { answerToProbe, type ProcessId, readStat } from '../platform/proc.js';
import { canSeeScopes, CGROUP_ROOT } from '../platform/scopes.js';
import type { ProcessEntry, ProcessTable } from '../platform/table.js';
import type { LaunchRecord } from './record.js';

export type LaunchState = 'starting' | 'running' | 'stopping' | 'exited' | 'vanished' | 'unknown';

/** A record, judged against a scan that began after it was read. */
export interface Launch {
  record: LaunchRecord;
  state: LaunchState;
  /** Why the state is unknown. */
  error: string | null;
  /** The task's own process, while it lives. */
  pid: number | null;
  members: ProcessEntry[];
  keeper: 'alive' | 'gone' | 'unknown';
  /** The keeper that reads its output. */
  reader: ProcessEntry | 'gone' | 'unknown';
  /** Or from an earlier life of a container: its pids mean nothing here. */
  fromEarlierBoot: boolean;
  /** It has no member and cannot gain one. */
  isCollectable: boolean;
  /** Set if all that keeps it from being collected is these processes, which only may be its own. */
  suspects?: ProcessEntry[];
  /** It runs, but cannot be of use any more. An exec task outlives its keeper, and the next one reads its pipe. */
  hasLostTerminal: boolean;
}

/** `remembered` are members that a stop could not write into the record. */
export function judgeRecord(record: LaunchRecord, table: ProcessTable, remembered: ProcessId[]): Launch {
  const { claim, problem, exited } = record;
  const fromEarlierBoot = claim !== null && (claim.bootId !== bootId() || isFromOtherPidSpace(record));
  const started = !fromEarlierBoot && record.started?.bootId === bootId() ? record.started : null;
  const stops = record.stopping.filter(
    (line) => line.bootId === bootId() && !(claim && isFromOtherPidSpace(record)),
  );

  const leaderId = started?.startTicks == null ? [] : [{ pid: started.pid, startTicks: started.startTicks }];
  const leftBehind = started ? leftInSession(record, started.pid, table) : { proven: [], doubtful: [] };
  const named = [...leaderId, ...stops.flatMap((line) => line.members), ...leftBehind.proven, ...remembered];
  const members = findMembers(table, record.tag, named);
  const doubtful = [
    ...leftBehind.doubtful.filter((entry) => !members.includes(entry)).map(({ pid }) => pid),
    ...(started && !exited && mayBeHidden(started.pid, table) ? [started.pid] : []),
  ];
  const isScopeHidden =
    claim?.containment === 'cgroup' && !fromEarlierBoot && members.length === 0 && !canSeeScopes();
  const unclearScope = table.unclearScopes.find(({ tag }) => tag === record.tag);
  const blindness =
    table.error ??
    unclearScope?.error ??
    (isScopeHidden ? `its scope cannot be read, since ${CGROUP_ROOT} does not show it` : null);

  const keeperSeen = claim !== null && table.byTag.has(claim.keeperTag);
  const keeper = keeperSeen ? 'alive' : claim !== null && table.complete ? 'gone' : 'unknown';
  const hasSpawned = record.started !== null || exited !== null;
  // A keeper that died between its spawn and its `started` line left only the tag.
  const leader = hasSpawned
    ? ((leaderId[0] && lookUp(table, leaderId[0])) ??
      // A start time that was noted on a shifted clock, or cannot be read, does not match.
      members.find(({ pid, tag }) => pid === started?.pid && tag === record.tag && !exited))
    : members[0];
  const isEmpty = blindness === null && !unclearScope && members.length === 0 && doubtful.length === 0;
  const isOnlyInDoubt =
    blindness === null &&
    !unclearScope &&
    !problem &&
    members.length === 0 &&
    leftBehind.doubtful.length > 0 &&
    doubtful.length === leftBehind.doubtful.length;

  const verdict = ((): { state: LaunchState; error?: string } => {
    if (problem) return { state: 'unknown', error: problem.message };
    if (members.length > 0 && stops.length > 0) return { state: 'stopping' };
    if (!hasSpawned && keeper === 'alive') return { state: 'starting' };
    if (leader) return { state: 'running' };
    if (blindness !== null) return { state: 'unknown', error: blindness };
    if (members.length === 0 && doubtful.length > 0) {
      const pids = doubtful.join(', ');
      return { state: 'unknown', error: `pid ${pids} may be left from this launch; end it if it is` };
    }
    return { state: exited ? 'exited' : 'vanished' };
  })();

  return {
    record,
    state: verdict.state,
    error: verdict.error ?? null,
    pid: leader?.pid ?? null,
    members,
    keeper,
    reader: table.byTag.get(record.readerTag ?? '')?.[0] ?? (table.complete ? 'gone' : 'unknown'),
    fromEarlierBoot,
    isCollectable: isEmpty && (problem ? problem.kind === 'damaged' : hasSpawned || keeper === 'gone'),
    ...(isOnlyInDoubt && { suspects: leftBehind.doubtful }),
    hasLostTerminal: claim?.kind === 'pty' && verdict.state === 'running' && keeper === 'gone',
  };
}

function isFromOtherPidSpace({ claim, started }: LaunchRecord): boolean {
  if (claim?.pidNamespace !== undefined) return isOtherPidSpace(claim);
  // No process is older than the first of its namespace.
  return started?.startTicks != null && started.startTicks < (ownPidSpace().initStartTicks ?? 0);
}

function mayBeHidden(pid: number, table: ProcessTable): boolean {
  return !table.byPid.has(pid) && hidingOption() !== null && !readStat(pid) && answerToProbe(pid) !== 'gone';
}

/**
 * Untagged processes in the session of a leader that has died. The session bears the leader's pid,
 * which may have been reused since; they are proven only where it cannot have been.
 */
function leftInSession(
  { started, exited }: LaunchRecord,
  leaderPid: number,
  table: ProcessTable,
): { proven: ProcessEntry[]; doubtful: ProcessEntry[] } {
  const inSession = table.byPid.has(leaderPid) ? [] : (table.untaggedBySession.get(leaderPid) ?? []);
  const isProven =
    inSession.length === 0 ||
    inSession.some((entry) => exited !== null && entry.startTicks <= exited.uptimeTicks) ||
    !pidsMayHaveWrappedSince(started?.forkCount ?? null);
  return isProven ? { proven: inSession, doubtful: [] } : { proven: [], doubtful: inSession };
}

/** A record that was first read after the scan began, which therefore says nothing of its absence. */
export function unjudged(record: LaunchRecord, table: ProcessTable): Launch {
  return {
    record,
    state: record.problem ? 'unknown' : 'starting',
    error: record.problem?.message ?? null,
    pid: null,
    members: findMembers(table, record.tag, []),
    keeper: 'unknown',
    reader: 'unknown',
    fromEarlierBoot: false,
    isCollectable: false,
    hasLostTerminal: false,
  };
}
