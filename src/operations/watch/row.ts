import { dirname } from 'node:path';
import { type Activity, mostUrgent } from '../../runtime/activity/activity.js';
import { describeExit } from '../../runtime/exit.js';
import type { Declarations } from '../../catalog/declarations.js';
import { issuesOfSpec } from '../../catalog/issue.js';
import type { Site } from '../../catalog/paths.js';
import { isFault } from '../../runtime/observe/hold.js';
import type { ObservedAgent } from '../../runtime/observe/observation.js';
import type { ProcessStat } from '../../platform/proc.js';
import { expandPath } from '../../spec/expand.js';
import type { DesiredState } from '../../spec/types.js';
import { limitProblems } from '../status/limit-problems.js';
import { type TaskRow, taskRows } from '../status/task-rows.js';

/** In the order of the list. */
const STATES = [
  ...(['blocked', 'error', 'parked', 'held', 'broken', 'orphaned', 'stray', 'down'] as const),
  ...(['done', 'working', 'idle', 'running', 'starting', 'stopping', 'unknown'] as const),
  ...(['stopped', 'suspended', 'retired'] as const),
];
export type State = (typeof STATES)[number];

/** Where the commands for an agent are aimed. `cluster` holds the variables that lead to one. */
export type Aim = Site & { cluster?: NodeJS.ProcessEnv };

/** A running launch on a terminal. */
export interface LiveTerminal {
  site: Aim;
  runtimeId: string;
  tag: string;
  keeperTag: string;
}

/** What one read found of an agent. Its activity changes apart from this. */
export interface AgentFacts {
  /** The bus id; for a broken file that suggests none, its path in the catalog. */
  id: string;
  site: Aim;
  desiredState: DesiredState | null;
  reason: string | null;
  /** What is wrong with its spec, or why this machine cannot tell what it runs. */
  trouble: { state: State; note: string } | null;
  tasks: TaskRow[];
  /** The codes that `ls` shows for its limits. */
  limitCodes?: string[];
  terminals: LiveTerminal[];
  processes: ProcessStat[];
  folder: string | null;
  /** For an agent of a cluster, what its node has read for the screen. */
  elsewhere?: { node: string; branch: string | null; memory: number | 'unknown' };
}

interface Standing {
  state: State;
  /** What it asks, or what is wrong. */
  note: string;
  since?: string | null;
}

export interface Row extends AgentFacts, Standing {
  /** The terminal that most needs a person. */
  terminal: LiveTerminal | undefined;
}

/** Undefined if neither a spec nor a task is left of it. */
export function factsOf(observed: ObservedAgent): AgentFacts | undefined {
  const { site, busId, specStatus, launches } = observed;
  const tasks = taskRows(observed);
  if (specStatus.kind === 'missing' && tasks.length === 0) return undefined;
  const valid = specStatus.kind === 'valid' ? specStatus : undefined;
  const terminals = launches.flatMap(({ pid, keeper, record: { claim, runtimeId, tag } }) =>
    pid !== null && keeper === 'alive' && claim?.kind === 'pty'
      ? { site, runtimeId, tag, keeperTag: claim.keeperTag }
      : [],
  );
  const launch = launches.find(({ record }) => record.tag === terminals[0]?.tag) ?? launches[0];
  const workspace = valid?.agent.workspace;
  const variables = new Map([['HOME', process.env.HOME ?? '']]);
  return {
    id: busId,
    site,
    desiredState: valid?.agent.desiredState ?? null,
    reason: valid?.agent.desiredStateReason ?? null,
    trouble: troubleOf(observed),
    tasks,
    limitCodes: [...new Set(limitProblems(observed, tasks).map(({ code }) => code))],
    terminals,
    processes: launches.flatMap(({ members }) => members),
    folder:
      launch?.record.claim?.cwd ??
      (workspace ? expandPath(workspace.text, variables, dirname(valid.path)) : null),
  };
}

function troubleOf({ specStatus, foreign, unknown }: ObservedAgent): AgentFacts['trouble'] {
  if (specStatus.kind !== 'valid')
    return { state: specStatus.kind === 'missing' ? 'orphaned' : 'broken', note: specStatus.message };
  const doubt = foreign ?? unknown;
  return doubt === null ? null : { state: 'unknown', note: doubt };
}

/** Broken files that name no agent. */
export function factsOfNamelessFiles({ site, files, all }: Declarations): AgentFacts[] {
  const named = new Set(all.map(({ file }) => file));
  const nothing = { desiredState: null, reason: null, tasks: [], terminals: [], processes: [], folder: null };
  return files
    .filter((file) => !named.has(file))
    .flatMap((file) => {
      const note = issuesOfSpec(file.path, file).find(({ severity }) => severity === 'error')?.message;
      return note ? { ...nothing, id: file.relativePath, site, trouble: { state: 'broken', note } } : [];
    });
}

export function toRow(
  facts: AgentFacts,
  activityOf: (terminal: LiveTerminal) => Activity,
  isSupervised: boolean,
): Row {
  const urgent = mostUrgent(facts.terminals.map((terminal) => ({ terminal, ...activityOf(terminal) })));
  return { ...facts, terminal: urgent?.terminal, ...standingOf(facts, urgent, isSupervised) };
}

function standingOf(facts: AgentFacts, activity: Activity | undefined, isSupervised: boolean): Standing {
  const { tasks, trouble, desiredState } = facts;
  const taskIn = (state: string): TaskRow | undefined => tasks.find(({ runtime }) => runtime.state === state);
  if (activity?.state === 'blocked' || activity?.state === 'error')
    return { state: activity.state, since: activity.since, note: activity.message ?? activity.kind ?? '' };
  if (trouble) return trouble;
  const stray = taskIn('stray');
  if (stray) return { state: 'stray', note: `pid ${stray.runtime.pids.join(', ')} has no record` };
  const fault = tasks.map(({ hold }) => hold).find((hold) => hold && isFault(hold));
  if (fault) return { state: fault.code === 'parked' ? 'parked' : 'held', note: fault.message };
  const unknown = taskIn('unknown');
  if (unknown) return { state: 'unknown', note: unknown.runtime.error ?? '' };
  if (taskIn('stopping')) return { state: 'stopping', note: '' };

  const due = tasks.find(
    ({ desiredState, runtime, hold }) =>
      desiredState === 'running' &&
      !['running', 'starting'].includes(runtime.state) &&
      (hold === null || hold.code === 'restart-delay'),
  );
  const lastExit = due?.lastExit ? describeExit(due.lastExit) : '';
  if (due && !isSupervised)
    return { state: 'down', note: `${lastExit && `${lastExit}; `}no supervisor will launch it` };
  if (taskIn('running')) {
    const note = [
      desiredState !== 'running' && `${desiredState}, but still runs`,
      tasks.some(({ drift }) => drift) && 'drift',
      activity?.message,
      ...(facts.limitCodes ?? []),
    ]
      .filter(Boolean)
      .join('; ');
    return activity && activity.state !== 'unknown'
      ? { state: activity.state, since: activity.since, note }
      : { state: 'running', note };
  }
  if (due || taskIn('starting')) return { state: 'starting', note: lastExit };
  if (desiredState === 'suspended' || desiredState === 'retired')
    return { state: desiredState, note: facts.reason ?? '' };
  return { state: 'stopped', note: tasks.find(({ hold }) => hold)?.hold?.message ?? '' };
}

export function needsPerson({ state }: Row): boolean {
  return STATES.indexOf(state) <= STATES.indexOf('down');
}

const byName = new Intl.Collator('en', { numeric: true }).compare;

/** Of those that wait for a person, whoever has waited longest comes first. */
export function compareRows(a: Row, b: Row): number {
  return (
    STATES.indexOf(a.state) - STATES.indexOf(b.state) ||
    (needsPerson(a) && Date.parse(a.since ?? '') - Date.parse(b.since ?? '')) ||
    byName(a.id, b.id)
  );
}
