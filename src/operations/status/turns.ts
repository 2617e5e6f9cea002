import { listFolder } from '../../base/files.js';
import { compareText, plural } from '../../base/text.js';
import type { Declarations } from '../../catalog/declarations.js';
import { declaredTasks, type ObservedAgent } from '../../runtime/observe/observation.js';
import { describeWait } from '../../runtime/prompts/go-on.js';
import {
  excerptOf,
  type LastTurn,
  type QueueState,
  type Standing,
  standingOf,
  type UsageLimit,
} from '../../runtime/prompts/standing.js';
import { promptsFolder, PromptStore } from '../../runtime/prompts/store.js';
import { problemOf } from '../../runtime/prompts/transcripts.js';
import { clearSeat } from '../../supervisor/mail/succession.js';
import { type ScheduleRow, scheduleRows } from './schedules.js';

/** How the prompts of all of an agent's terminals stand. */
export interface Turns {
  lastTurn: LastTurn | null;
  /** The start of its last prompt, else of the first that waits. */
  prompt: string | null;
  /** Null if it cannot be told. */
  queue: QueueState | null;
  usageLimit: UsageLimit | null;
  /** Why a turn was cut short, until the agent is prompted again or its queue is resumed. */
  cutShort: string | null;
  /** The terminals for which `queue resume` would do something. */
  resumable: string[];
  /** Left out if they cannot be told. */
  schedules?: ScheduleRow[] | undefined;
  /** Why the records cannot be read. */
  problem: string | null;
}

export const UNKNOWN_TURNS: Turns = {
  lastTurn: null,
  prompt: null,
  queue: null,
  usageLimit: null,
  cutShort: null,
  resumable: [],
  problem: null,
};

export function turnsOf(declarations: Declarations, observed: ObservedAgent): Turns {
  const { site, busId, launches, specStatus } = observed;
  if (observed.foreign || specStatus.kind !== 'valid') return UNKNOWN_TURNS;
  const all: (Standing & { runtimeId: string })[] = [];
  const problem = problemOf(() => {
    const terminals = declaredTasks(observed).filter(({ kind }) => kind === 'pty');
    if (terminals.length === 0 || listFolder(promptsFolder(site, busId)).length === 0) return;
    // They may be those of an earlier agent of this name.
    clearSeat(declarations, specStatus.agent);
    for (const { name: task, runtimeId } of terminals)
      all.push({ runtimeId, ...standingOf(new PromptStore(site, { busId, task }), { runtimeId, launches }) });
  });
  let schedules: ScheduleRow[] | undefined;
  const scheduleProblem = problem ?? problemOf(() => (schedules = scheduleRows(site, specStatus.agent)));
  all.sort((a, b) => compareText(b.begunAt ?? '', a.begunAt ?? ''));
  const waiting = all.reduce((sum, { queue }) => sum + queue.waiting, 0);
  // One terminal's pause holds up no other's prompts.
  const pause = all.find(({ queue }) => queue.paused !== null && (queue.waiting > 0 || waiting === 0));
  const continuesAt = all.find(({ queue }) => queue.continuesAt)?.queue.continuesAt;
  return {
    usageLimit: all.find(({ usageLimit }) => usageLimit)?.usageLimit ?? null,
    lastTurn: all[0]?.lastTurn ?? null,
    prompt: all[0]?.lastTurn?.prompt ?? all.find(({ next }) => next !== null)?.next ?? null,
    queue:
      problem === null
        ? { waiting, paused: pause?.queue.paused ?? null, ...(continuesAt && { continuesAt }) }
        : null,
    cutShort: all.find(({ isCutShort }) => isCutShort)?.lastTurn?.cause ?? null,
    resumable: all.filter(({ unseen }) => unseen.length > 0).map(({ runtimeId }) => runtimeId),
    schedules,
    problem: scheduleProblem,
  };
}

/** What an agent was asked, as one line. */
export function askedOf(description: string | null | undefined, { prompt }: Turns): string | null {
  return (description && excerptOf(description)) || prompt || null;
}

export function wordForTurn({ outcome }: LastTurn): string {
  return outcome ?? 'open';
}

/** Empty if there is nothing to say. */
export function describeQueue({ waiting, paused, continuesAt }: QueueState): string {
  return [
    (waiting > 0 || paused !== null) && `${plural(waiting, 'prompt')} queued`,
    continuesAt && `goes on ${describeWait(continuesAt, Date.now())}`,
    paused !== null && `paused: ${paused}`,
  ]
    .filter(Boolean)
    .join('; ');
}

/** In the reader's time zone, with the day unless that is today. */
export function describeLimit({ resetsAt }: UsageLimit): string {
  if (resetsAt === null) return 'reset unknown';
  const reset = new Date(resetsAt);
  const time = reset.toTimeString().slice(0, 5);
  const day = reset.toDateString();
  return `until ${day === new Date().toDateString() ? time : `${day.slice(4, 10)} ${time}`}`;
}
