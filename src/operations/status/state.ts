import type { Activity } from '../../runtime/activity/activity.js';
import type { BudgetStanding } from '../../runtime/budget/standing.js';
import { describeExit } from '../../runtime/exit.js';
import { isFault } from '../../runtime/observe/hold.js';
import type { DesiredState } from '../../spec/types.js';
import { describeScheduleFaults } from './schedules.js';
import type { TaskRow } from './task-rows.js';
import { describeLimit, type Turns, UNKNOWN_TURNS } from './turns.js';

export const IN_NEED = [
  'blocked',
  'error',
  'over-budget',
  'interrupted',
  'paused',
  'parked',
  'held',
  'broken',
  'orphaned',
  'stray',
  'down',
] as const;
const UNDER_WAY = ['done', 'working', 'idle', 'running', 'setting-up', 'starting', 'stopping'] as const;
const AT_REST = ['asleep', 'stopped', 'suspended', 'retired'] as const;

export type State =
  (typeof IN_NEED)[number] | (typeof UNDER_WAY)[number] | 'unknown' | (typeof AT_REST)[number];
/** Those that most need a person come first. */
export const STATES: State[] = [...IN_NEED, ...UNDER_WAY, 'unknown', ...AT_REST];

export type ActualState = 'running' | 'partial' | 'asleep' | 'stopping' | 'stopped' | 'unknown';

export interface Problem {
  code: string;
  message: string;
}

/** What one read found of an agent. Its activity and its supervisor come and go apart from this. */
export interface Facts {
  desiredState: DesiredState | null;
  reason: string | null;
  /** What is wrong with its spec, or why a cluster has not placed it. */
  trouble: Problem | null;
  /** Why it cannot be told what it runs. */
  doubt: string | null;
  tasks: TaskRow[];
  limitProblems: Problem[];
  budget?: BudgetStanding | null;
  turns: Turns;
}

export const NO_FACTS: Facts = {
  desiredState: null,
  reason: null,
  trouble: null,
  doubt: null,
  tasks: [],
  limitProblems: [],
  turns: UNKNOWN_TURNS,
};

interface Verdict {
  state: State;
  /** What it asks, or what is wrong. */
  note: string;
  /** When its program came into this state. */
  since?: string | null;
}

export interface AgentState extends Verdict {
  /** The part of the state that concerns only its processes. */
  actualState: ActualState;
}

/** With any other trouble, it is `held`. */
const STATE_OF_TROUBLE: Record<string, State> = {
  broken: 'broken',
  duplicated: 'broken',
  orphaned: 'orphaned',
  starting: 'starting',
};

export function needsPerson({ state }: { state: State }): boolean {
  return IN_NEED.some((one) => one === state);
}

/** The state that `ls`, `top` and `agent show` give. `activity` is that of the terminal which most needs a person. */
export function stateOf(facts: Facts, activity?: Activity, isSupervised = false): AgentState {
  return { ...judge(facts, activity, isSupervised), actualState: actualStateOf(facts, activity) };
}

/** Its other tasks run on meanwhile. If one of them reports a state, that says more. */
function sleeps(tasks: TaskRow[], activity: Activity | undefined): boolean {
  return tasks.some(({ hold }) => hold?.code === 'asleep') && (activity?.state ?? 'unknown') === 'unknown';
}

function actualStateOf({ doubt, tasks }: Facts, activity: Activity | undefined): ActualState {
  const states = tasks.map(({ runtime }) => runtime.state);
  if (doubt !== null || states.includes('unknown')) return 'unknown';
  if (sleeps(tasks, activity)) return 'asleep';
  if (states.includes('running')) return states.every((state) => state === 'running') ? 'running' : 'partial';
  if (states.includes('stopping')) return 'stopping';
  return tasks.some(({ runtime }) => runtime.pids.length > 0) ? 'partial' : 'stopped';
}

function judge(facts: Facts, activity: Activity | undefined, isSupervised: boolean): Verdict {
  const { tasks, trouble, doubt, desiredState } = facts;
  const taskIn = (state: string): TaskRow | undefined => tasks.find(({ runtime }) => runtime.state === state);
  const spent = facts.limitProblems.find(({ code }) => code === 'over-budget');
  if (activity?.state === 'blocked' || (activity?.state === 'error' && !spent))
    return {
      state: activity.state,
      since: activity.since,
      note: [...notesOnWait(facts.turns), activity.message ?? activity.kind ?? []].flat().join('; '),
    };
  if (trouble) return { state: STATE_OF_TROUBLE[trouble.code] ?? 'held', note: trouble.message };
  if (doubt !== null) return { state: 'unknown', note: doubt };
  const stray = taskIn('stray');
  if (stray) return { state: 'stray', note: `pid ${stray.runtime.pids.join(', ')} has no record` };
  if (spent) return { state: 'over-budget', note: spent.message };
  const fault = tasks.map(({ hold }) => hold).find((hold) => hold && isFault(hold));
  if (fault) return { state: fault.code === 'parked' ? 'parked' : 'held', note: fault.message };
  const unmeasured = facts.limitProblems.find(({ code }) => code === 'unmeasurable-budget');
  if (unmeasured) return { state: 'held', note: unmeasured.message };
  const unknown = taskIn('unknown');
  if (unknown) return { state: 'unknown', note: unknown.runtime.error ?? '' };
  if (taskIn('stopping')) return { state: 'stopping', note: '' };
  const setup = tasks.find(({ hold }) => hold?.code === 'setting-up')?.hold;
  if (setup) return { state: 'setting-up', note: setup.message };

  const due = tasks.find(isDue);
  const lastExit = due?.lastExit ? describeExit(due.lastExit) : '';
  if (due && !isSupervised)
    return { state: 'down', note: `${lastExit && `${lastExit}; `}no supervisor will launch it` };
  if (taskIn('running') || sleeps(tasks, activity)) return judgeRunning(facts, activity);
  if (due || taskIn('starting')) return { state: 'starting', note: lastExit };
  const left = tasks.flatMap(({ runtime }) => runtime.pids);
  if (left.length > 0) return { state: 'running', note: `it has exited, but left pid ${left.join(', ')}` };
  if (desiredState === 'suspended' || desiredState === 'retired')
    return { state: desiredState, note: facts.reason ?? '' };
  return { state: 'stopped', note: tasks.find(({ hold }) => hold)?.hold?.message ?? '' };
}

/** Whether a supervisor would launch it, now or after a restart's delay. */
export function isDue({ desiredState, runtime, hold }: TaskRow): boolean {
  return (
    desiredState === 'running' &&
    ['absent', 'exited', 'vanished'].includes(runtime.state) &&
    (hold === null || hold.code === 'restart-delay')
  );
}

/** What a person must see to before the agent's work goes on. */
export function problemsOfTurns({ desiredState, turns }: Pick<Facts, 'desiredState' | 'turns'>): Problem[] {
  if (desiredState === 'retired') return [];
  const { cutShort, queue, problem } = turns;
  const problems = [
    ['interrupted', cutShort],
    [
      'paused',
      queue?.waiting && queue.paused !== null ? `${queue.waiting} queued, and paused: ${queue.paused}` : null,
    ],
    ['unreadable-prompts', problem],
    ['schedule-failed', describeScheduleFaults(turns.schedules)],
  ] as const;
  return problems.flatMap(([code, message]) => (message === null ? [] : { code, message }));
}

function notesOnWait({ usageLimit, queue }: Turns): string[] {
  return [
    usageLimit ? `usage limit ${describeLimit(usageLimit)}` : [],
    queue?.continuesAt ? 'will be told to go on' : [],
  ].flat();
}

function judgeRunning({ desiredState, tasks, limitProblems, turns }: Facts, activity?: Activity): Verdict {
  const [need] =
    desiredState === 'running' && activity?.state !== 'working'
      ? problemsOfTurns({ desiredState, turns })
      : [];
  if (need?.code === 'interrupted' || need?.code === 'paused')
    return { state: need.code, since: turns.lastTurn?.endedAt, note: need.message };
  const note = [
    desiredState !== 'running' && `${desiredState}, but still runs`,
    tasks.some(({ drift }) => drift) && 'drift',
    ...notesOnWait(turns),
    activity?.message,
    describeScheduleFaults(turns.schedules),
    activity?.background && `in the background: ${activity.background.join(', ')}`,
    ...new Set(limitProblems.map(({ code }) => code)),
  ]
    .filter(Boolean)
    .join('; ');
  return activity && activity.state !== 'unknown'
    ? { state: activity.state, since: activity.since, note }
    : { state: sleeps(tasks, activity) ? 'asleep' : 'running', note };
}
