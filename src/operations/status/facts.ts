import { errorOf } from '../../base/errors.js';
import type { Declarations, SpecFile } from '../../catalog/declarations.js';
import { issuesOfSpec } from '../../catalog/issue.js';
import type { Site } from '../../catalog/paths.js';
import { countMemoryKills } from '../../platform/slices.js';
import { type Activity, mostUrgent, unknownActivity } from '../../runtime/activity/activity.js';
import { describeExit } from '../../runtime/exit.js';
import type { Launch } from '../../runtime/judge.js';
import { describeUnenforcedCpu } from '../../runtime/observe/limits.js';
import type { Observation, ObservedAgent } from '../../runtime/observe/observation.js';
import { isSelected } from '../../runtime/observe/selection.js';
import { findSupervisor, type Supervisor } from '../../runtime/observe/supervisor-claim.js';
import { budgetFacts } from './budget.js';
import { type AgentState, type Facts, NO_FACTS, type Problem, stateOf } from './state.js';
import { activitiesOf, type TaskRow, taskRows } from './task-rows.js';
import { turnsOf } from './turns.js';

/** Undefined if neither a spec nor a task is left of it. */
export function factsOf(
  declarations: Declarations,
  observed: ObservedAgent,
  activities?: Map<string, Activity>,
): Facts | undefined {
  const { specStatus: spec, foreign, unknown } = observed;
  const tasks = taskRows(observed, activities);
  if (spec.kind === 'missing' && tasks.length === 0) return undefined;
  const { budget, problems } = budgetFacts(observed);
  const seen = {
    budget,
    doubt: foreign ?? unknown,
    tasks,
    limitProblems: [...limitProblems(observed, tasks), ...problems],
    turns: turnsOf(declarations, observed),
  };
  if (spec.kind === 'valid')
    return {
      ...seen,
      desiredState: spec.agent.desiredState,
      reason: spec.agent.desiredStateReason,
      trouble: null,
    };
  const code = spec.kind === 'missing' ? 'orphaned' : spec.kind;
  return { ...NO_FACTS, ...seen, trouble: { code, message: spec.message } };
}

/** Where an agent has run into its limits, and which of them nothing enforces. */
function limitProblems({ launches }: ObservedAgent, rows: TaskRow[]): Problem[] {
  const running = launches.filter(({ state }) => state === 'running');
  const overMemory = [
    ...rows.flatMap(({ runtimeId, lastExit }) =>
      lastExit?.cause ? `${runtimeId}: last ${describeExit(lastExit)}` : [],
    ),
    ...running
      .filter(hasLostChild)
      .map(({ record }) => `${record.runtimeId}: the kernel has killed a process of it at the memory limit`),
  ];
  const unenforced = new Set(
    running.flatMap(({ record }) => describeUnenforcedCpu(record.claim?.limits) ?? []),
  );
  return [
    ...overMemory.map((message) => ({ code: 'memory-limit', message })),
    ...[...unenforced].map((message) => ({ code: 'cpu-not-enforced', message })),
  ];
}

function hasLostChild({ record, members }: Launch): boolean {
  const scope = record.claim?.limits?.memoryBytes ? members.find((member) => member.scope)?.scope : undefined;
  return scope !== undefined && countMemoryKills(scope.path) > 0;
}

/** Broken files that name no agent. */
export function namelessFiles({ files, all }: Declarations): { file: SpecFile; facts: Facts }[] {
  const named = new Set(all.map(({ file }) => file));
  return files
    .filter((file) => !named.has(file))
    .flatMap((file) => {
      const message = issuesOfSpec(file.path, file).find(({ severity }) => severity === 'error')?.message;
      if (message === undefined) return [];
      return { file, facts: { ...NO_FACTS, trouble: { code: 'broken', message }, doubt: message } };
    });
}

export function supervises(supervisor: Supervisor | undefined, busId: string, tasks: TaskRow[]): boolean {
  return !!supervisor && tasks.some(({ runtimeId }) => isSelected(supervisor.selection, busId, runtimeId));
}

export interface Surveyed extends Facts, AgentState {
  observed: ObservedAgent;
  activity: Activity;
}

/** The state of each agent of an observation, as it is now. `errors` are the reads that failed. */
export async function survey(
  site: Site,
  declarations: Declarations,
  { agents, table, errors }: Observation,
  signal: AbortSignal,
): Promise<{ agents: Surveyed[]; errors: string[] }> {
  const activities = await activitiesOf(site, agents.values(), signal);
  let supervisor: Supervisor | undefined;
  const failure = table && errorOf(() => (supervisor = findSupervisor(site)));
  const surveyed = [...agents.values()].flatMap((observed) => {
    const facts = factsOf(declarations, observed, activities);
    if (!facts) return [];
    const heard = observed.launches.flatMap(({ record }) => activities.get(record.tag) ?? []);
    const activity = mostUrgent(heard) ?? unknownActivity();
    const state = stateOf(facts, activity, supervises(supervisor, observed.busId, facts.tasks));
    return { ...facts, ...state, observed, activity };
  });
  return { agents: surveyed, errors: failure ? [...errors, failure.message] : errors };
}
