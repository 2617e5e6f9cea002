import type { Task, TaskKind } from '../../spec/types.js';
import type { Launch, LaunchState } from '../judge.js';
import { declaredTasks, type Observed, type ObservedAgent } from './observation.js';

export type RuntimeState = LaunchState | 'stray' | 'absent';

/** One runtime id of an agent, declared or recorded. */
export interface RuntimeRow {
  runtimeId: string;
  /** Null where neither a spec nor a record says. */
  kind: TaskKind | null;
  state: RuntimeState;
  pids: number[];
  error: string | null;
  task: Task | null;
  launch: Launch | null;
}

export function launchRow(launch: Launch, task: Task | null): RuntimeRow {
  const { record, state, members, error } = launch;
  const kind = record.claim?.kind ?? task?.kind ?? null;
  return {
    runtimeId: record.runtimeId,
    kind,
    state,
    pids: members.map(({ pid }) => pid),
    error,
    task,
    launch,
  };
}

function recordlessRow(
  runtimeId: string,
  task: Task | null,
  state: RuntimeState,
  error: string | null,
  pids: number[] = [],
): RuntimeRow {
  return { runtimeId, kind: task?.kind ?? null, state, pids, error, task, launch: null };
}

export function runtimeRows(agent: ObservedAgent): RuntimeRow[] {
  const tasks = declaredTasks(agent);
  const strayPids = agent.strays.flatMap((stray) => stray.members.map(({ pid }) => pid));
  const rows = tasks.flatMap((task) => {
    const here = ({ record }: Launch): boolean => record.runtimeId === task.runtimeId;
    const launches = [
      ...agent.launches,
      ...agent.conflictingLaunches.filter(({ record }) => !record.claim),
    ].filter(here);
    if (launches.length > 0) return launches.map((launch) => launchRow(launch, task));
    const obstacle = agent.obstacles.find(({ runtimeId }) => runtimeId === task.runtimeId);
    const error = agent.foreign ?? agent.unknown ?? obstacle?.message;
    if (error !== undefined) return recordlessRow(task.runtimeId, task, 'unknown', error);
    return recordlessRow(task.runtimeId, task, strayPids.length > 0 ? 'stray' : 'absent', null, strayPids);
  });
  for (const launch of agent.launches)
    if (!tasks.some(({ runtimeId }) => runtimeId === launch.record.runtimeId))
      rows.push(launchRow(launch, null));
  // A tag does not say which task it was, so strays that no task can stand for go by the bus id.
  if (strayPids.length > 0 && !rows.some((row) => row.state === 'stray'))
    rows.push(recordlessRow(agent.busId, null, 'stray', null, strayPids));
  if (agent.suspects.length > 0 && !rows.some((row) => row.error === agent.unknown))
    rows.push(recordlessRow(agent.busId, null, 'unknown', agent.unknown));
  return rows;
}

export function unownedRows({ launches, obstacles }: Pick<Observed, 'launches' | 'obstacles'>): RuntimeRow[] {
  return [
    ...launches.map((launch) => launchRow(launch, null)),
    ...obstacles.map(({ runtimeId, message }) => recordlessRow(runtimeId, null, 'unknown', message)),
  ];
}
