import { BUILD } from '../../base/build-info.js';
import type { ErrorCode } from '../../base/errors.js';
import { plural, shellCommand } from '../../base/text.js';
import type { Nomad } from '../nomad/http.js';
import {
  type Allocation,
  type Evaluation,
  listAllocations,
  listEvaluations,
  listJobs,
} from '../nomad/scheduler.js';
import type { Entry, NodeName } from '../store/entry.js';
import { clusterCommand } from '../store/lookup.js';
import { jobId } from '../store/names.js';
import { EXITS, TASK_NAME } from './job.js';

/** One incarnation of an agent, and the node that it is bound to. */
export interface Berth {
  incarnation: string;
  node: NodeName | null;
}

/** What Nomad says of one job. */
export interface JobState {
  isRegistered: boolean;
  allocations: Allocation[];
  blocked: Evaluation | undefined;
}

/** Why an agent has no supervisor to ask. */
export interface Trouble {
  code: Extract<ErrorCode, 'no-room' | 'node-unfit' | 'denied' | 'runtime-unknown'> | 'no-job' | 'starting';
  /** Without the agent's name. */
  message: string;
  /** A command that fixes it, or shows what to fix. */
  fix: string;
}

export function berthOf({ record, node }: Entry): Berth {
  return { incarnation: record.incarnation, node };
}

/** `isChanging`: the scheduler has not looked at the job's latest version yet, so its supervisor may be about to go. */
export async function readJobState(
  nomad: Nomad,
  busId: string,
  { incarnation }: Berth,
): Promise<JobState & { isChanging: boolean }> {
  const id = jobId(busId, incarnation);
  // Before the allocations, which are then as the evaluations have left them.
  const [jobs, evaluations] = await Promise.all([listJobs(nomad, id), listEvaluations(nomad, id)]);
  const job = jobs.find(({ ID, Stop }) => ID === id && !Stop);
  return {
    isRegistered: job !== undefined,
    allocations: await listAllocations(nomad, id),
    blocked: evaluations.find(({ Status }) => Status === 'blocked'),
    isChanging: evaluations.some(
      ({ Status, TriggeredBy }) => Status === 'pending' && TriggeredBy === 'job-register',
    ),
  };
}

export function isLive({ ClientStatus, DesiredStatus }: Allocation): boolean {
  return ClientStatus === 'running' && DesiredStatus === 'run';
}

export function liveAllocation({ allocations }: JobState, { node }: Berth): Allocation | undefined {
  return allocations.find((one) => isLive(one) && one.NodeID === node?.id);
}

/** A writer that changes nothing, for what it puts right on the way. */
export function repairCommand({ busId, agent }: Entry): string {
  return clusterCommand('agent', 'desired-state', busId, agent?.desiredState ?? 'running');
}

/** For a berth that has no live allocation. */
export function troubleOf(
  entry: Entry,
  berth: Berth,
  { isRegistered, allocations, blocked }: JobState,
): Trouble {
  const { node } = berth;
  const status = shellCommand('nomad', 'job', 'status', jobId(entry.busId, berth.incarnation));
  if (!isRegistered) {
    const effect = node ? `, so nothing supervises what may still run on ${node.name}` : '';
    return {
      code: 'no-job',
      message: `its Nomad job is missing or stopped${effect}`,
      fix: repairCommand(entry),
    };
  }
  const newestFirst = allocations
    .filter(({ NodeID }) => node === null || NodeID === node.id)
    .sort((a, b) => b.CreateIndex - a.CreateIndex);
  const [latest] = newestFirst;
  if (latest?.ClientStatus === 'unknown' || (latest?.ClientStatus === 'lost' && node)) {
    const message = `the node ${latest.NodeName} is silent`;
    return { code: 'runtime-unknown', message, fix: shellCommand('nomad', 'node', 'status', latest.NodeID) };
  }
  if (blocked && node) {
    const message = `its node ${node.name} is drained, down or full (${describeBlock(blocked)})`;
    return { code: 'runtime-unknown', message, fix: shellCommand('nomad', 'node', 'status', node.id) };
  }
  if (blocked)
    return { code: 'no-room', message: `no node has room for it (${describeBlock(blocked)})`, fix: status };
  if (latest?.ClientStatus === 'failed') return failureOf(latest);
  return { code: 'starting', message: 'its supervisor has not started yet', fix: status };
}

/** For a berth whose old supervisor runs on, since the one with the new limits does not fit. */
export function lackOfRoom(id: string, blocked: Evaluation): Trouble {
  const message = `its node has no room for its new limits (${describeBlock(blocked)})`;
  return { code: 'no-room', message, fix: shellCommand('nomad', 'job', 'status', id) };
}

/** In the words of `nomad job status`. */
export function describeBlock({ FailedTGAllocs: groups }: Evaluation): string {
  const metrics = groups?.[TASK_NAME];
  const each = (
    counts: Record<string, number> | null | undefined,
    what: (name: string) => string,
  ): string[] =>
    Object.entries(counts ?? {}).map(([name, count]) => `${what(name)} ${plural(count, 'node')}`);
  const reasons = [
    ...each(metrics?.DimensionExhausted, (name) => `${name} exhausted on`),
    ...each(metrics?.ConstraintFiltered, (name) => `constraint "${name}" excluded`),
  ];
  return `Nomad: ${reasons.join('; ') || 'no node is eligible'}`;
}

function failureOf({ ID, NodeName: name, TaskStates: states }: Allocation): Trouble {
  const fix = shellCommand('nomad', 'alloc', 'logs', '-stderr', ID);
  const event = states?.[TASK_NAME]?.Events?.findLast(({ Type }) => /Terminated|Fail/.test(Type));
  if (event?.Type === 'Driver Failure') {
    const message = `the node ${name} cannot run tenure (Nomad: ${event.DisplayMessage}); install ${BUILD.version} on its client's PATH`;
    return { code: 'node-unfit', message, fix: shellCommand('nomad', 'alloc', 'status', ID) };
  }
  // A release that knows no cluster takes the command for a usage error.
  if (event?.ExitCode === EXITS.otherVersion || event?.ExitCode === 2)
    return {
      code: 'node-unfit',
      message: `the node ${name} has another version or build of tenure; install this one, ${BUILD.version}, there`,
      fix,
    };
  if (event?.ExitCode === EXITS.otherHome) {
    const message = `the Nomad client on ${name} has another HOME or XDG_STATE_HOME than when it took the agent; start it with the old ones`;
    return { code: 'node-unfit', message, fix };
  }
  if (event?.ExitCode === EXITS.denied) {
    const message = `its supervisor on ${name} is denied its variables; attach tenure's nomad/supervisor.hcl to the namespace`;
    return { code: 'denied', message, fix };
  }
  return {
    code: 'node-unfit',
    message: `its supervisor on ${name} has failed (Nomad: ${event?.DisplayMessage ?? 'no cause'})`,
    fix,
  };
}
