import { bestEffort, messageOf, readOr } from '../../base/errors.js';
import type { OnNode } from '../../base/result.js';
import { compareText } from '../../base/text.js';
import type { Declarations } from '../../catalog/declarations.js';
import { listHosts } from '../../catalog/paths.js';
import { type Presence, readPresence, statusPath } from '../../catalog/presence.js';
import { openSite } from '../../catalog/site.js';
import { listWorktreeOwners } from '../../catalog/worktrees.js';
import { type Activity, unknownActivity } from '../../runtime/activity/activity.js';
import type { BudgetStanding } from '../../runtime/budget/standing.js';
import { discover } from '../../runtime/observe/discover.js';
import { observe } from '../../runtime/observe/observe.js';
import { refuseInSandbox } from '../../runtime/observe/stamp.js';
import type { LastTurn, QueueState, UsageLimit } from '../../runtime/prompts/standing.js';
import type { Agent, DesiredState, Resource } from '../../spec/types.js';
import { addressOfAgent } from '../../supervisor/mail/addresses.js';
import { clearSeat } from '../../supervisor/mail/succession.js';
import { type Context, defineOperation } from '../table/operation.js';
import { namelessFiles, survey, type Surveyed } from './facts.js';
import { firstScheduledAt, type ScheduleRow } from './schedules.js';
import { type ActualState, type Facts, type Problem, problemsOfTurns, type State, stateOf } from './state.js';
import { restartsOf, startOf, type TaskRow } from './task-rows.js';
import { askedOf } from './turns.js';
import { measureWork, NO_WORK, type Place, placeOf, type Work } from './work.js';

/** What the spec alone says. */
export interface Declared {
  name: string | null;
  description: string | null;
  /** The bus id of the agent that it is retired with. */
  owner: string | null;
  /** Null if the agent has no valid spec. */
  desiredState: DesiredState | null;
  desiredStateReason: string | null;
  resources: Resource[];
}

export interface AgentRow extends Declared, Work, OnNode {
  /** The bus id; for a broken file that suggests none, its path in the catalog. */
  identity: string;
  host: string | null;
  /** The start of its description, else of its last prompt, else of the first that waits. */
  asked: string | null;
  /** The presence that the agent reports. */
  status: Presence;
  retired: boolean;
  path: string | null;
  /** The word that `top` shows. */
  state: State;
  /** Of its processes alone. `partial`: some of its tasks run. `unknown`: this machine cannot tell. */
  actualState: ActualState;
  /** That of its task which most needs a person. */
  activity: Activity;
  /** Null if no turn of it is on record. */
  lastTurn: LastTurn | null;
  /** Null if it cannot be told. */
  queue: QueueState | null;
  /** Null if they cannot be told. */
  schedules: ScheduleRow[] | null;
  /** The earliest `nextAt` among them. */
  nextScheduledAt: string | null;
  /** The one at which its last turn ended, until the reset. */
  usageLimit: UsageLimit | null;
  /** Null if it has none, or is on another machine. */
  budget: BudgetStanding | null;
  tasksUp: number;
  tasksTotal: number;
  /** Of its oldest running task; ISO 8601. */
  startedAt: string | null;
  restarts: number;
  /** How many messages are in its inbox; null if that cannot be read. */
  unread: number | null;
  /** `code` is `broken`, `duplicated`, `orphaned`, `drift`, `stray`, `memory-limit`, `cpu-not-enforced`, `budget-not-enforced`, `interrupted`, `paused`, `schedule-failed`, `unreadable-inbox`, `unreadable-prompts`, or the code of a hold. */
  problems: Problem[];
}

export interface AgentList {
  /** `incomplete`: a read failed, so an agent may be missing. */
  status: 'ok' | 'incomplete';
  catalog: string;
  agents: AgentRow[];
  errors: string[];
  /** Why this machine cannot tell what runs on some hosts. */
  notes: string[];
}

/** Every agent of every host, broken and orphaned ones included. */
async function listAgents(_: object, context: Context): Promise<AgentList> {
  const site = openSite(context.site);
  refuseInSandbox(site);
  const { catalog } = site;
  const declarations = await discover(site);
  const errors = declarations.failedReads.map(({ message }) => message);
  const notes: string[] = [];
  const agents = namelessFiles(declarations).map(({ file, facts }) =>
    unseenRow(file.relativePath, facts, file.path),
  );
  const seen: { state: Surveyed; place: Place }[] = [];
  for (const host of new Set([...declarations.all.map((found) => found.host), ...listHosts(catalog)])) {
    const observation = await observe({ ...site, host }, declarations);
    const found = await survey({ ...site, host }, declarations, observation, context.signal);
    const owners = readOr(() => new Set(listWorktreeOwners({ ...site, host })), undefined);
    for (const state of found.agents)
      seen.push({ state, place: placeOf(state.observed, context.environment, owners) });
    errors.push(...found.errors);
    if (observation.refusal && found.agents.length > 0) notes.push(observation.refusal.message);
  }
  const workOf = await measureWork(seen, context.environment);
  for (const { state, place } of seen) agents.push(toRow(declarations, state, workOf(place)));
  agents.sort((a, b) => compareText(a.identity, b.identity));
  return { status: errors.length > 0 ? 'incomplete' : 'ok', catalog, agents, errors, notes };
}

/** For an agent whose tasks nobody has looked at. */
export function unseenRow(identity: string, facts: Facts, path: string | null = null): AgentRow {
  const { state, actualState } = stateOf(facts);
  return {
    identity,
    host: null,
    status: 'unknown',
    ...declaredFields(null),
    ...NO_WORK,
    asked: null,
    retired: false,
    path,
    state,
    actualState,
    activity: unknownActivity(),
    lastTurn: facts.turns.lastTurn,
    queue: facts.turns.queue,
    schedules: null,
    nextScheduledAt: null,
    usageLimit: facts.turns.usageLimit,
    budget: null,
    tasksUp: 0,
    tasksTotal: 0,
    startedAt: null,
    restarts: 0,
    unread: null,
    problems: facts.trouble ? [facts.trouble] : [],
  };
}

function toRow(declarations: Declarations, surveyed: Surveyed, work: Work): AgentRow {
  const { observed, tasks, trouble, doubt, limitProblems, turns, state, actualState, activity } = surveyed;
  const { busId, specStatus } = observed;
  const { host } = observed.site;
  const running = tasks.filter(({ runtime }) => runtime.state === 'running');

  const id = { busId, host, identity: busId.slice(host.length + 1) };
  let status: Presence = 'unknown';
  const problems =
    doubt === null ? [...tasks.flatMap(problemsOf), ...limitProblems, ...problemsOfTurns(surveyed)] : [];
  if (trouble) problems.unshift(trouble);
  let unread: number | null = null;
  try {
    clearSeat(declarations, id);
    bestEffort(() => (status = readPresence(statusPath(declarations, id))));
    unread = addressOfAgent(declarations, id).mailbox.unread().length;
  } catch (error) {
    problems.push({ code: 'unreadable-inbox', message: messageOf(error) });
  }
  const declared = declaredFields(specStatus.kind === 'valid' ? specStatus.agent : null);
  return {
    identity: busId,
    host,
    status,
    ...declared,
    ...work,
    asked: askedOf(declared.description, turns),
    retired: surveyed.desiredState === 'retired',
    path: declarations.byBusId.get(busId)?.[0]?.file.path ?? null,
    state,
    actualState,
    activity,
    lastTurn: turns.lastTurn,
    queue: turns.queue,
    schedules: turns.schedules ?? null,
    nextScheduledAt: firstScheduledAt(turns.schedules),
    usageLimit: turns.usageLimit,
    budget: surveyed.budget ?? null,
    tasksUp: running.length,
    tasksTotal: tasks.length,
    startedAt: startOf(tasks),
    restarts: restartsOf(tasks),
    unread,
    problems,
  };
}

export function declaredFields(agent: Agent | null | undefined): Declared {
  return {
    name: agent?.name ?? null,
    description: agent?.description ?? null,
    owner: agent?.owner?.text ?? null,
    desiredState: agent?.desiredState ?? null,
    desiredStateReason: agent?.desiredStateReason ?? null,
    resources: agent?.resources ?? [],
  };
}

function problemsOf({ runtimeId, hold, driftReason, runtime }: TaskRow): Problem[] {
  const problems: Problem[] = hold && hold.code !== 'asleep' ? [hold] : [];
  if (driftReason !== null) problems.push({ code: 'drift', message: driftReason });
  if (runtime.state === 'stray' && !hold)
    problems.push({ code: 'stray', message: `pid ${runtime.pids.join(', ')} has no record` });
  return problems.map(({ code, message }) => ({ code, message: `${runtimeId}: ${message}` }));
}

export default defineOperation({
  summary: 'List agents: which run, which are working, and which need you',
  effect: 'reads',
  onCluster: 'coordinated',
  input: {},
  run: listAgents,
});
