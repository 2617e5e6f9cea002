import type { JournalEvent } from '../../catalog/journal.js';

/** Later releases may add some. */
export type Occasion = 'blocked' | 'done' | 'failed' | 'parked';

export interface News extends Pick<JournalEvent, 'message' | 'details'> {
  occasion: Occasion;
}

/** Gives what there is to tell of an event. Events that have been taken since may change that. */
export type Judge = () => News | undefined;

// A keeper writes both at once, but may hold an activity back when there are many.
const ERROR_AND_TURN_WITHIN_MS = 5000;
const TRANSCRIPT_FOLLOWS_MS = 2000;

/** One failure, which may leave two kinds of event: a turn's outcome, and an error or an exit. It is told once. */
interface Failure {
  turn?: JournalEvent;
  other?: JournalEvent;
  isTold?: boolean;
}

/** A `done` that names no turn. If the program began that itself, another comes once the transcript shows it. */
interface BareDone {
  atMs: number;
  isTold?: boolean;
  isRepeated?: boolean;
}

/** What the journal has said of one launch so far. */
interface LaunchStory {
  stopReason?: unknown;
  activity?: JournalEvent;
  /** The state that it was in before it was blocked. */
  beforeBlocked?: unknown;
  /** Since it last began to work. */
  error?: Failure | undefined;
  crash?: Failure | undefined;
  done?: BareDone | undefined;
  /** The error of the last turn, if that was a usage limit. */
  limit?: string | undefined;
}

const NOTHING: Judge = () => undefined;

/**
 * Whether to ask its judge a little later. A stop writes its line just after it has sent the signal, a turn's outcome
 * comes just before the error or exit that caused it, and the words of a question or an answer often come a moment after
 * the state.
 */
export function needsSettling({ type, details }: JournalEvent): boolean {
  if (details.state === 'done') return details.promptId === undefined;
  return type === 'exit' || type === 'turn' || (details.state === 'blocked' && details.message === null);
}

/** Picks from the journal what a person wants to hear of. It must be given every event, in order. */
export class Occasions {
  private readonly stories = new Map<string | null, LaunchStory>();
  /** Blocked states whose words came in the next event. */
  private readonly superseded = new WeakSet<JournalEvent>();

  take(event: JournalEvent): Judge {
    const { type, runtimeId, details } = event;
    const story = (type !== 'launch' && this.stories.get(runtimeId)) || {};
    this.stories.set(runtimeId, story);
    if (type === 'signal') story.stopReason ??= details.reason;
    if (type === 'exit') return takeExit(story, event);
    if (type === 'turn') return details.isCutShort ? takeCutShort(story, event) : takeTurn(story, event);
    // Whoever called it off knows, but maybe not that the queue has stopped.
    if (type === 'discontinue')
      return details.isAsked && !details.waiting ? NOTHING : () => newsOf('failed', event);
    if (type === 'activity') return this.takeActivity(story, event);
    if (type === 'schedule' && (details.outcome === 'failed' || details.outcome === 'delayed'))
      return () => newsOf('failed', event);
    if (type === 'budget') return () => newsOf('blocked', event);
    return type === 'park' ? () => newsOf('parked', event) : NOTHING;
  }

  private takeActivity(story: LaunchStory, event: JournalEvent): Judge {
    const [before, now] = [story.activity, event.details];
    story.activity = event;
    if (now.state !== 'unknown') story.crash = undefined;
    if (now.state === 'working') story.error = undefined;
    if (now.state !== 'working' && now.state !== 'done') story.done = undefined;
    const wasBlocked = before?.details.state === 'blocked';
    if (now.state === 'blocked') {
      if (!wasBlocked) story.beforeBlocked = before?.details.state;
      else if (isSameDialog(before.details, now)) return NOTHING;
      else if (before.details.kind === now.kind && before.details.message === null)
        this.superseded.add(before);
      return () => (this.superseded.has(event) ? undefined : newsOfBlock(event));
    }
    // A menu that was opened and closed again is no turn.
    if (wasBlocked && story.beforeBlocked === now.state) return NOTHING;
    if (now.state === 'error') {
      // A program says it again when its menu at the limit closes.
      if (story.limit === event.message) return NOTHING;
      const failure = joinError(story, 'other', event);
      story.limit = failure.turn?.details.limit ? event.message : undefined;
      return () => tellOnce(failure, event);
    }
    // The program says `done` also of a turn that its transcript does not show.
    const isDoubted = story.error?.turn?.details.outcome === 'unknown' && !now.answer;
    return now.state === 'done' && !isDoubted ? takeDone(story, event) : NOTHING;
  }
}

function newsOf(occasion: Occasion, { message, details }: JournalEvent): News {
  return { occasion, message, details };
}

function takeDone(story: LaunchStory, event: JournalEvent): Judge {
  const [{ done: earlier }, { promptId }, atMs] = [story, event.details, Date.parse(event.at)];
  const bare: BareDone | undefined = (story.done = promptId === undefined ? { atMs } : undefined);
  if (bare) return () => (bare.isRepeated ? undefined : ((bare.isTold = true), newsOf('done', event)));
  if (promptId !== null || !earlier || atMs - earlier.atMs > TRANSCRIPT_FOLLOWS_MS)
    return () => newsOf('done', event);
  earlier.isRepeated = true;
  return () => (earlier.isTold ? undefined : newsOf('done', event));
}

function isSameDialog(before: JournalEvent['details'], now: JournalEvent['details']): boolean {
  return now.dialogId !== undefined && now.dialogId === before.dialogId && now.request === before.request;
}

function newsOfBlock(event: JournalEvent): News {
  const { kind, request, dialogId } = event.details;
  if (typeof dialogId !== 'string' || typeof request !== 'string') return newsOf('blocked', event);
  const state = typeof kind === 'string' ? `blocked (${kind})` : 'blocked';
  return {
    ...newsOf('blocked', event),
    message: `${state}${request && `: ${request}`} (dialog ${dialogId})`,
  };
}

function joinError(story: LaunchStory, part: 'turn' | 'other', event: JournalEvent): Failure {
  const open = story.error ?? {};
  const partner = open[part] ? undefined : (open.turn ?? open.other);
  const isSame = partner && Date.parse(event.at) - Date.parse(partner.at) < ERROR_AND_TURN_WITHIN_MS;
  return (story.error = Object.assign(isSame ? open : {}, { [part]: event }));
}

function takeTurn(story: LaunchStory, event: JournalEvent): Judge {
  const { outcome, waiting } = event.details;
  story.limit = undefined;
  // The budget has been told of.
  if (outcome === 'interrupted' && event.details.isOverBudget) return NOTHING;
  // Whoever interrupted it knows, but maybe not that the queue has stopped.
  if (outcome === 'interrupted') return waiting ? () => newsOf('failed', event) : NOTHING;
  const failure = joinError(story, 'turn', event);
  return () => (failure.other ? undefined : tellOnce(failure, event));
}

function takeCutShort(story: LaunchStory, event: JournalEvent): Judge {
  const failure = (story.crash ??= {});
  failure.turn = event;
  return () => {
    if (failure.other && hasFailed(story, failure.other.details)) return undefined;
    if (event.details.continuedBy) return undefined;
    return story.stopReason === 'ordered' && !event.details.waiting ? undefined : tellOnce(failure, event);
  };
}

function takeExit(story: LaunchStory, event: JournalEvent): Judge {
  // A spawn that fails has no launch event, so the story is still that of the launch before.
  const isAnother = story.crash?.other !== undefined || typeof event.details.error === 'string';
  const failure: Failure = (story.crash = (!isAnother && story.crash) || {});
  failure.other = event;
  return () => (hasFailed(story, event.details) ? tellOnce(failure, event) : undefined);
}

function hasFailed(
  { stopReason }: LaunchStory,
  { exitCode, error, cause }: JournalEvent['details'],
): boolean {
  if (stopReason === 'over-budget') return false;
  if (typeof error === 'string' || cause !== undefined) return true;
  return stopReason !== 'ordered' && stopReason !== 'sleep' && exitCode !== 0;
}

/** An error or an exit is told with what it did to the turn. */
function tellOnce(failure: Failure, event: JournalEvent): News | undefined {
  if (failure.isTold) return undefined;
  failure.isTold = true;
  const { turn } = failure;
  // An error that is tried again needs nobody. A limit stops the work for hours, and a crash is a fault of its own.
  if (turn?.details.continuedBy && !turn.details.limit && event.type !== 'exit') return undefined;
  if (!turn || event.type === 'turn') return newsOf('failed', event);
  const { isCutShort, waiting, continuedBy, notContinued } = turn.details;
  const parts = [
    event.message,
    isCutShort && 'its turn was cut short',
    notContinued,
    continuedBy ? 'it will be told to go on' : waiting && `${Number(waiting)} queued, and paused`,
  ];
  // An exit's `cause` is a code that names a limit, which a turn's words must not pass for.
  const { cause, ...ofTurn } = turn.details;
  const details = { ...ofTurn, ...(event.type !== 'exit' && { cause }), ...event.details };
  return { occasion: 'failed', message: parts.filter(Boolean).join('; '), details };
}
