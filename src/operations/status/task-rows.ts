import type { Site } from '../../catalog/paths.js';
import type { Containment } from '../../platform/scopes.js';
import { type Activity, unknownActivity } from '../../runtime/activity/activity.js';
import { readActivities } from '../../runtime/activity/query.js';
import { containmentOfLaunch } from '../../runtime/observe/containment.js';
import { type History, type LastExit, lastExitOf } from '../../runtime/observe/history.js';
import { type Hold, pluginField } from '../../runtime/observe/hold.js';
import { historyOf, type ObservedAgent } from '../../runtime/observe/observation.js';
import { type RuntimeRow, runtimeRows, type RuntimeState } from '../../runtime/observe/rows.js';
import type { DesiredState, Lifecycle, TaskKind } from '../../spec/types.js';
import type { ValidSpec } from '../../supervisor/launch/context.js';
import { describeDrift } from '../../supervisor/launch/fingerprint.js';
import { isAboutPlugin, leasePlugins, missingOwnFolder } from '../../supervisor/launch/plugin-gate.js';
import { plan } from '../../supervisor/reconcile/plan.js';
import type { Step } from '../../supervisor/reconcile/steps.js';

export interface TaskRuntime {
  state: RuntimeState;
  /** The task's own process, while it lives. */
  pid: number | null;
  /** Every live process of the launch. */
  pids: number[];
  /** ISO 8601. */
  createdAt: string | null;
  /** Differs from one launch to the next. */
  generationId: string | null;
  exitCode: number | null;
  signal: string | null;
  /** Why the spawn failed, or why the state is unknown. */
  error: string | null;
}

export interface TaskRow {
  /** The bus id; null for a damaged record that no agent accounts for. */
  agent: string | null;
  task: string | null;
  runtimeId: string;
  kind: TaskKind | null;
  lifecycle: Lifecycle | null;
  retired: boolean;
  desiredState: 'running' | 'absent';
  /** Null if the agent has no valid spec. */
  agentDesiredState: DesiredState | null;
  agentDesiredStateReason: string | null;
  /** It has no valid spec, so nothing will stop or restart it. */
  orphaned: boolean;
  /** It runs, but a launch made now would differ. */
  drift: boolean;
  driftReason: string | null;
  hold: Hold | null;
  restarts: number;
  lastExit: LastExit | null;
  runtime: TaskRuntime;
  /** How its processes are known; null if it has no launch. */
  containment: Containment | null;
  /** `unknown` unless it runs on a terminal and reports its state. */
  activity: Activity;
}

/** Asks the keepers what these agents' programs are doing. */
export function activitiesOf(
  site: Site,
  agents: Iterable<ObservedAgent>,
  signal: AbortSignal,
): Promise<Map<string, Activity>> {
  const launches = [...agents].flatMap((agent) => agent.launches);
  return readActivities(site, launches, signal);
}

/** `activities` are by launch tag. */
export function taskRows(observed: ObservedAgent, activities?: Map<string, Activity>): TaskRow[] {
  const steps = plan(observed.specStatus, observed, Date.now());
  return runtimeRows(observed).map((row) => {
    const step = steps.find(({ runtimeId }) => runtimeId === row.runtimeId);
    const activity = activities?.get(row.launch?.record.tag ?? '');
    return { ...toTaskRow(row, observed, step), ...(activity && { activity }) };
  });
}

/** When the oldest of those that run was launched. */
export function startOf(tasks: TaskRow[]): string | null {
  const times = tasks.flatMap(({ runtime }) => (runtime.state === 'running' && runtime.createdAt) || []);
  return times.sort()[0] ?? null;
}

export function restartsOf(tasks: TaskRow[]): number {
  return tasks.reduce((sum, { restarts }) => sum + restarts, 0);
}

/** Plugins are checked afresh. For the rest only a supervisor has the environment, so what it last stored is shown. */
function holdAtGate(
  site: Site,
  { agent, path, sha256 }: ValidSpec,
  history: History | undefined,
): Hold | null {
  const stored = history?.hold?.specSha256 === sha256 ? history.hold : null;
  if (agent.plugins.length === 0) return stored;
  const leased = leasePlugins(site, agent);
  if ('hold' in leased) return leased.hold;
  const ownFolder = missingOwnFolder(site, agent, path);
  if (ownFolder && !ownFolder.lacksVariable) return ownFolder;
  return !ownFolder && stored && isAboutPlugin(stored) ? null : stored;
}

export function toTaskRow(row: RuntimeRow, observed?: ObservedAgent, step?: Step): TaskRow {
  const { runtimeId, task, launch, state } = row;
  const valid = observed?.specStatus.kind === 'valid' ? observed.specStatus : undefined;
  const history = observed && historyOf(observed, runtimeId);
  const isSetup = valid?.agent.setup?.runtimeId === runtimeId;
  const { claim, exited, tag } = launch?.record ?? {};
  // A finished job is not launched again by itself, so an edit of it has not taken effect either.
  const isFinished = step && 'hold' in step && step.hold.code === 'finished';
  const driftReason =
    observed && valid && task && claim && (state === 'running' || isFinished)
      ? describeDrift(valid.agent, task, claim, observed.site)
      : null;
  const gateHold =
    observed && valid && step?.action === 'launch' ? holdAtGate(observed.site, valid, history) : null;
  const hold = step && 'hold' in step ? step.hold : gateHold;
  return {
    agent: observed?.busId ?? null,
    task: task?.name ?? claim?.task ?? null,
    runtimeId,
    kind: row.kind,
    lifecycle: task?.lifecycle ?? null,
    retired: valid?.agent.desiredState === 'retired',
    desiredState: (task || isSetup) && valid?.agent.desiredState === 'running' ? 'running' : 'absent',
    agentDesiredState: valid?.agent.desiredState ?? null,
    agentDesiredStateReason: valid?.agent.desiredStateReason ?? null,
    orphaned: valid === undefined,
    drift: driftReason !== null,
    driftReason,
    hold: hold ? { code: hold.code, message: hold.message, ...pluginField(hold) } : null,
    restarts: history?.restarts ?? 0,
    lastExit:
      launch && (state === 'exited' || state === 'vanished')
        ? lastExitOf(launch)
        : (history?.lastExit ?? null),
    runtime: {
      state,
      pid: launch?.pid ?? null,
      pids: row.pids,
      createdAt: claim?.at ?? null,
      generationId: tag ?? null,
      exitCode: exited?.exitCode ?? null,
      signal: exited?.signal ?? null,
      error: row.error ?? exited?.error ?? null,
    },
    containment: launch && containmentOfLaunch(launch),
    activity: unknownActivity(),
  };
}
