import { TenureError } from '../../base/errors.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import { answerToProbe } from '../../platform/proc.js';
import type { Containment } from '../../platform/scopes.js';
import type { TaskKind } from '../../spec/types.js';
import { BACKENDS } from '../backends.js';
import { containmentOfAgent } from './containment.js';
import { type Doubt, doubtsOf } from './doubts.js';
import { type FullObservation, type Observation, type ObservedAgent } from './observation.js';
import { launchRow, type RuntimeRow, runtimeRows, type RuntimeState, unownedRows } from './rows.js';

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
  /** With `tag`, what sudo or su left in the background is a doubt, and with `cgroup` it is ended. */
  containment: Containment;
  /** The doubts that were accepted or, on an error, that would have to be. */
  unproven?: string[];
}

type Obstructed = { verdict: 'pending' } | { verdict: 'unknown'; error: TenureError };

export type Proof = Evidence & ({ verdict: 'absent' } | Obstructed);

/** What any observation can tell. To have found nothing is not yet a proof. */
export type Remains = Evidence & ({ verdict: 'none-found' } | Obstructed);

export function toTaskState({ runtimeId, kind, state, pids }: RuntimeRow): TaskState {
  return { runtimeId, kind, state, pids };
}

/** Whether nothing of the agent is left. Doubts come last, so accepting them passes over nothing else. */
export function proveAbsence(
  site: Site,
  observation: FullObservation,
  busId: string,
  { acceptUnproven }: ProofOptions = {},
): Proof {
  const remains = findRemains(site, observation, busId);
  if (remains.verdict !== 'none-found') return remains;
  const doubts = doubtsOf(agentIn(observation, busId));
  if (doubts.length === 0) return { ...remains, verdict: 'absent' };

  const { tasks, backends, containment } = remains;
  const evidence = { tasks, backends, containment, unproven: doubts.map(({ message }) => message) };
  if (acceptUnproven) return { ...evidence, verdict: 'absent' };
  const message = `It cannot be proven that ${busId} has ended: ${doubts.map(withAdvice).join('; ')}. End what is the agent's. To go on without proof: ${commandToAccept(site, busId)}`;
  const error = new TenureError('runtime-unknown', message, { busId, ...evidence });
  return { ...evidence, verdict: 'unknown', error };
}

export function withAdvice({ kind, message, fix }: Doubt): string {
  return kind === 'daemon' ? `${message} (once no other session needs it: ${fix})` : message;
}

export function commandToAccept(site: Site, busId: string): string {
  return commandFor(site, 'agent', 'retire', busId, '--unpublish', '--accept-unproven');
}

function agentIn({ agents }: Observation, busId: string): ObservedAgent {
  const agent = agents.get(busId);
  if (!agent) throw new Error(`${busId} was not observed`);
  return agent;
}

/** What is known to be left. Any record counts, live or dead, and any failed read makes the answer unknown. */
export function findRemains(site: Site, observation: Observation, busId: string): Remains {
  const observed = agentIn(observation, busId);
  // Processes that only may be its own are doubts, and so is a record that only they keep.
  const launches = observed.launches.filter(({ suspects }) => !suspects);
  const agent = { ...observed, launches, suspects: [], unknown: observed.blindness };
  const occupied = agent.conflictingLaunches
    .filter(({ record }) => record.claim)
    .map((launch) => launchRow(launch, null));
  const own = runtimeRows(agent).filter(
    (row) => row.state !== 'absent' || !occupied.some(({ runtimeId }) => runtimeId === row.runtimeId),
  );
  // A folder that cannot be listed may hold a record of a task that an earlier spec declared.
  const unlisted = observation.unowned.obstacles.filter(({ kind }) => kind === 'unreadable');
  const rows = [...own, ...occupied, ...unownedRows({ launches: [], obstacles: unlisted })];

  const containment = containmentOfAgent(observed);
  const shared =
    observation.refusal?.message ?? observation.errors[0] ?? agent.obstacles[0]?.message ?? agent.unknown;
  const backends = Object.values(BACKENDS).map(({ kind }): BackendState => {
    const failed = rows.find((row) => row.state === 'unknown' && (row.kind ?? kind) === kind);
    const error = shared ?? (failed ? (failed.error ?? 'unknown') : null);
    return { kind, complete: error === null, error };
  });
  const evidence: Evidence = { tasks: rows.map(toTaskState), backends, containment };

  const cause = backends.find((backend) => !backend.complete)?.error;
  if (cause == null)
    return { ...evidence, verdict: rows.some((row) => row.state !== 'absent') ? 'pending' : 'none-found' };
  const message =
    observation.refusal?.message ??
    `It cannot be proven that ${busId} has ended: ${cause}. For what to do: ${commandFor(site, 'doctor')}`;
  const error = new TenureError(observation.refusal?.code ?? 'runtime-unknown', message, {
    busId,
    ...evidence,
  });
  return { ...evidence, verdict: 'unknown', error };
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
