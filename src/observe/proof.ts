import { ADAPTERS } from '../adapters/adapters.js';
import { elsewhereBySpec } from '../adapters/daemons.js';
import { BACKENDS } from '../backends/backends.js';
import { TenureError } from '../base/errors.js';
import type { Site } from '../catalog/paths.js';
import { commandFor } from '../catalog/site.js';
import { hidingOption } from '../process/hiding.js';
import { answerToProbe } from '../process/proc.js';
import type { Containment } from '../process/scopes.js';
import type { TaskKind } from '../spec/types.js';
import { containmentOfAgent } from './containment.js';
import { declaredTasks, type FullObservation, type Observation, type ObservedAgent } from './observation.js';
import { launchRow, type RuntimeRow, runtimeRows, type RuntimeState, unownedRows } from './rows.js';
import { describeDaemon, notedDaemons } from './shared-daemons.js';

export interface TaskState {
  runtimeId: string;
  /** Null where neither a spec nor a record says. */
  kind: TaskKind | null;
  state: RuntimeState;
  pids: number[];
}

export interface BackendState {
  kind: TaskKind;
  /** Whether every read that this backend needed succeeded. */
  complete: boolean;
  error: string | null;
}

export interface ProofOptions {
  /** Pass over the doubts, which the result then lists in `unproven`. Never over what is known to be the agent's. */
  acceptUnproven?: boolean | undefined;
}

export interface Evidence {
  tasks: TaskState[];
  backends: BackendState[];
  /** `tag` means that what sudo or su started in the background would not have been seen. */
  containment: Containment;
  /** Only if the spec hands work to a server elsewhere, of which nothing can be proven here. */
  unproven?: string[];
}

type Obstructed = { verdict: 'pending' } | { verdict: 'unknown'; error: TenureError };

export type Proof = Evidence & ({ verdict: 'absent' } | Obstructed);

/** What any observation can tell. To have found nothing is not yet a proof. */
export type Remains = Evidence & ({ verdict: 'none-found' } | Obstructed);

export function toTaskState({ runtimeId, kind, state, pids }: RuntimeRow): TaskState {
  return { runtimeId, kind, state, pids };
}

/** Whether nothing of the agent is left. */
export function proveAbsence(site: Site, observation: FullObservation, busId: string): Proof {
  const remains = findRemains(site, observation, busId);
  return remains.verdict === 'none-found' ? { ...remains, verdict: 'absent' } : remains;
}

/** Any record counts, live or dead, and any failed read makes the answer unknown. */
export function findRemains(site: Site, observation: Observation, busId: string): Remains {
  const agent = observation.agents.get(busId);
  if (!agent) throw new Error(`${busId} was not observed`);
  const occupied = agent.conflictingLaunches
    .filter(({ record }) => record.claim)
    .map((launch) => launchRow(launch, null));
  const own = runtimeRows(agent).filter(
    (row) => row.state !== 'absent' || !occupied.some(({ runtimeId }) => runtimeId === row.runtimeId),
  );
  // A folder that cannot be listed may hold a record of a task that an earlier spec declared.
  const unlisted = observation.unowned.obstacles.filter(({ kind }) => kind === 'unreadable');
  const rows = [...own, ...occupied, ...unownedRows({ launches: [], obstacles: unlisted })];

  const containment = containmentOfAgent(agent);
  const hiding = containment === 'tag' && rows.every(({ state }) => state === 'absent') && hidingOption();
  const hidden = hiding
    ? `/proc is mounted with ${hiding}, which hides even some of this user's processes, and not all of its launches had a cgroup`
    : undefined;
  const shared =
    observation.refusal?.message ??
    observation.errors[0] ??
    agent.obstacles[0]?.message ??
    agent.unknown ??
    hidden;
  const backends = Object.values(BACKENDS).map(({ kind }): BackendState => {
    const failed = rows.find((row) => row.state === 'unknown' && (row.kind ?? kind) === kind);
    const error = shared ?? (failed ? (failed.error ?? 'unknown') : null);
    return { kind, complete: error === null, error };
  });
  const evidence: Evidence = { tasks: rows.map(toTaskState), backends, containment, ...remoteWorkOf(agent) };

  const cause = backends.find((backend) => !backend.complete)?.error;
  if (cause == null) {
    if (rows.some((row) => row.state !== 'absent')) return { ...evidence, verdict: 'pending' };
    const [daemon] = notedDaemons(site, busId);
    if (!daemon) return { ...evidence, verdict: 'none-found' };
    const stop = ADAPTERS[daemon.program].stopDaemonCommand;
    const message = `It cannot be proven that ${busId} has ended: ${describeDaemon(daemon)}. Once no other session needs that daemon, end it and run this again: ${stop}`;
    return {
      ...evidence,
      verdict: 'unknown',
      error: new TenureError('runtime-unknown', message, { busId, ...evidence }),
    };
  }
  const message =
    observation.refusal?.message ??
    `It cannot be proven that ${busId} has ended: ${cause}. For what to do: ${commandFor(site, 'doctor')}`;
  const error = new TenureError(observation.refusal?.code ?? 'runtime-unknown', message, {
    busId,
    ...evidence,
  });
  return { ...evidence, verdict: 'unknown', error };
}

function remoteWorkOf(agent: ObservedAgent): Pick<Evidence, 'unproven'> {
  const unproven = declaredTasks(agent).flatMap((task) =>
    elsewhereBySpec(task)?.where === 'remote'
      ? `${task.runtimeId} worked on a remote server, where a turn may still run`
      : [],
  );
  return unproven.length > 0 ? { unproven } : {};
}

/** Names what is left, for people. */
export function describeBlockers(tasks: readonly TaskState[]): string {
  return tasks
    .filter(({ state }) => state !== 'absent')
    .map(
      ({ runtimeId, state, pids }) =>
        `${runtimeId} (${state}${pids.length > 0 ? `, pid ${pids.join(' ')}` : ''})`,
    )
    .join(', ');
}

/** `command` ends the tasks, but where there is no scope it cannot end what runs as another user. */
export function withKillAsRoot(tasks: readonly Pick<TaskState, 'pids'>[], command: string): string {
  const pids = tasks.flatMap((task) => task.pids).filter((pid) => answerToProbe(pid) === 'forbidden');
  return pids.length === 0 ? command : `sudo kill -KILL ${pids.join(' ')}; ${command}`;
}
