import { type Activity, mostUrgent, unknownActivity } from '../../runtime/activity/activity.js';
import { bestEffort, messageOf } from '../../base/errors.js';
import { asResult, type Failure, type OnNode } from '../../base/result.js';
import { compareText } from '../../base/text.js';
import type { Declarations } from '../../catalog/declarations.js';
import { discover } from '../../runtime/observe/discover.js';
import { issuesOfSpec } from '../../catalog/issue.js';
import { listHosts } from '../../catalog/paths.js';
import { type Presence, readPresence, statusPath } from '../../catalog/presence.js';
import { openSite, type SiteOptions } from '../../catalog/site.js';
import { addressOfAgent } from '../../supervisor/mail/addresses.js';
import { clearSeat } from '../../supervisor/mail/succession.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import { observe } from '../../runtime/observe/observe.js';
import type { Agent, DesiredState, Resource } from '../../spec/types.js';
import { limitProblems } from './limit-problems.js';
import { activitiesOf, type TaskRow, taskRows } from './task-rows.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export interface AgentRow extends OnNode {
  /** The bus id; for a broken file that suggests none, its path in the catalog. */
  identity: string;
  host: string | null;
  /** The presence that the agent reports. */
  status: Presence;
  name: string | null;
  description: string | null;
  retired: boolean;
  /** Null if the agent has no valid spec. */
  desiredState: DesiredState | null;
  desiredStateReason: string | null;
  resources: Resource[];
  path: string | null;
  /** `partial`: some of its tasks run. `unknown`: this machine cannot tell. */
  actualState: 'running' | 'partial' | 'stopping' | 'stopped' | 'unknown';
  /** That of its task which most needs a person. */
  activity: Activity;
  tasksUp: number;
  tasksTotal: number;
  /** Of its oldest running task; ISO 8601. */
  startedAt: string | null;
  restarts: number;
  /** How many messages are in its inbox; null if that cannot be read. */
  unread: number | null;
  /** `code` is `broken`, `duplicated`, `orphaned`, `drift`, `stray`, `memory-limit`, `cpu-not-enforced`, `unreadable-inbox`, or the code of a hold. */
  problems: { code: string; message: string }[];
}

export interface AgentList {
  schema: 'tenure.ls.v1';
  /** `incomplete`: a read failed, so an agent may be missing. */
  status: 'ok' | 'incomplete';
  catalog: string;
  agents: AgentRow[];
  errors: string[];
  /** Why this machine cannot tell what runs on some hosts. */
  notes: string[];
}

export type AgentsResult = AgentList | Failure<'tenure.ls.v1'>;

/** Every agent of every host, broken and orphaned ones included. */
export function listAgents(options: SiteOptions): Promise<AgentsResult> {
  return asResult('tenure.ls.v1', async () => {
    const site = openSite(options);
    const declarations = await discover(site);
    const errors = declarations.failedReads.map(({ message }) => message);
    const notes: string[] = [];
    const agents = namelessRows(declarations);
    for (const host of new Set([
      ...declarations.all.map((found) => found.host),
      ...listHosts(site.catalog),
    ])) {
      const observation = await observe({ ...site, host }, declarations);
      const activities = await activitiesOf({ ...site, host }, observation.agents.values());
      const rows = [...observation.agents.values()].flatMap(
        (agent) => toRow(declarations, agent, taskRows(agent, activities)) ?? [],
      );
      agents.push(...rows);
      errors.push(...observation.errors);
      if (observation.refusal && rows.length > 0) notes.push(observation.refusal.message);
    }
    agents.sort((a, b) => compareText(a.identity, b.identity));
    return { status: errors.length > 0 ? 'incomplete' : 'ok', catalog: site.catalog, agents, errors, notes };
  });
}

export const BLANK_ROW: Omit<AgentRow, 'identity' | 'path' | 'problems'> = {
  host: null,
  status: 'unknown',
  name: null,
  description: null,
  retired: false,
  desiredState: null,
  desiredStateReason: null,
  resources: [],
  actualState: 'unknown',
  activity: unknownActivity(),
  tasksUp: 0,
  tasksTotal: 0,
  startedAt: null,
  restarts: 0,
  unread: null,
};

function namelessRows(declarations: Declarations): AgentRow[] {
  const named = new Set(declarations.all.map(({ file }) => file));
  return declarations.files.flatMap((file) => {
    const error = named.has(file)
      ? undefined
      : issuesOfSpec(file.path, file).find(({ severity }) => severity === 'error');
    if (!error) return [];
    return {
      identity: file.relativePath,
      ...BLANK_ROW,
      path: file.path,
      problems: [{ code: 'broken', message: error.message }],
    };
  });
}

function toRow(declarations: Declarations, observed: ObservedAgent, tasks: TaskRow[]): AgentRow | undefined {
  const { busId, specStatus } = observed;
  const { host } = observed.site;
  if (specStatus.kind === 'missing' && tasks.length === 0) return undefined;
  const agent = specStatus.kind === 'valid' ? specStatus.agent : undefined;
  const running = tasks.filter(({ runtime }) => runtime.state === 'running');
  const isUnknown = observed.unknown !== null || observed.foreign !== null;

  const id = { busId, host, identity: busId.slice(host.length + 1) };
  let status: Presence = 'unknown';
  const problems = isUnknown ? [] : [...tasks.flatMap(problemsOf), ...limitProblems(observed, tasks)];
  if (specStatus.kind !== 'valid')
    problems.unshift({
      code: specStatus.kind === 'missing' ? 'orphaned' : specStatus.kind,
      message: specStatus.message,
    });
  let unread: number | null = null;
  try {
    clearSeat(declarations, id);
    bestEffort(() => (status = readPresence(statusPath(declarations, id))));
    unread = addressOfAgent(declarations, id).mailbox.unread().length;
  } catch (error) {
    problems.push({ code: 'unreadable-inbox', message: messageOf(error) });
  }
  return {
    identity: busId,
    host,
    status,
    ...declaredFields(agent),
    path: declarations.byBusId.get(busId)?.[0]?.file.path ?? null,
    actualState: isUnknown ? 'unknown' : actualStateOf(tasks),
    activity: mostUrgent(running.map(({ activity }) => activity)) ?? unknownActivity(),
    tasksUp: running.length,
    tasksTotal: tasks.length,
    startedAt: running.map(({ runtime }) => runtime.createdAt).sort()[0] ?? null,
    restarts: tasks.reduce((sum, task) => sum + task.restarts, 0),
    unread,
    problems,
  };
}

/** What a row takes from the spec alone. */
export function declaredFields(
  agent: Agent | null | undefined,
): Pick<AgentRow, 'name' | 'description' | 'retired' | 'desiredState' | 'desiredStateReason' | 'resources'> {
  return {
    name: agent?.name ?? null,
    description: agent?.description ?? null,
    retired: agent?.desiredState === 'retired',
    desiredState: agent?.desiredState ?? null,
    desiredStateReason: agent?.desiredStateReason ?? null,
    resources: agent?.resources ?? [],
  };
}

function actualStateOf(tasks: TaskRow[]): AgentRow['actualState'] {
  const states = tasks.map(({ runtime }) => runtime.state);
  if (states.includes('unknown')) return 'unknown';
  if (states.includes('running')) return states.every((state) => state === 'running') ? 'running' : 'partial';
  if (states.includes('stopping')) return 'stopping';
  return tasks.some(({ runtime }) => runtime.pids.length > 0) ? 'partial' : 'stopped';
}

function problemsOf({ runtimeId, hold, driftReason, runtime }: TaskRow): AgentRow['problems'] {
  const problems: AgentRow['problems'] = hold ? [hold] : [];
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
  run: (input, context) => listAgents(flat(input, context)),
});
