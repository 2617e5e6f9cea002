import { Refused, type Reply, type RequestBody } from '../keeper/protocol.js';
import { newPromptId } from '../prompts/store.js';
import { PATIENCE_MS } from '../prompts/verdict.js';
import type { Job, Obstacle, PromptLine } from './prompt-line.js';
import { readiness } from './readiness.js';
import { CHECK_REPORTER_EVERY_MS } from './reporter.js';
import { DRAFT } from './shown-status.js';
import type { PromptTarget } from './submission.js';
import type { ActivityTracker } from './tracker.js';
import type { Turn } from './turn.js';
import type { Turns } from './turns.js';
import { CHECK_EVERY_MS } from './typist.js';

type PromptJob = Job & Omit<RequestBody<'prompt'>, 'tag' | 'wait'>;
type Result = Pick<Reply<'prompt'>, 'outcome'> & { message?: string | null };

// The screen may still show the last prompt, and a person may be about to press Enter.
const DRAFT_LASTS_MS = 1500;
// A person's turn has a record only once the transcript shows it, and a restart before that would lose the turn.
const TURN_IS_SAVED_MS = 2000;
// A sender that is paused must not keep prompts back for ever.
const RESERVATION_LASTS_MS = 60_000;

const UNREPORTED = { here: 'silent', away: 'blocked', gone: 'reserved' } as const;
const ABSENCES = {
  here: null,
  away: 'its program is suspended or in the background',
  gone: 'the program that reported its state has ended',
};

interface Manner {
  /** A person has asked for it, so it may serve as the answer to the model's question. */
  mayAnswer?: boolean;
  /** A draft that keeps it back needs a person. A notice of mail can wait. */
  isUrgent?: boolean;
  /** It types nothing, so a draft need not keep it back. */
  sparesDraft?: boolean;
  /** What it waits for besides. */
  isDue?: () => boolean;
  /** Once this is false, it stops waiting. */
  isWanted?: () => boolean;
}

/** Types prompts into one terminal: one at a time, in the order in which they came, and only between turns. */
export class Prompter {
  /** Why its budget lets no prompt be typed at this instant. */
  whyOverBudget = (): string | null => null;
  private lastTypedKey: string | undefined;
  private reservation:
    { sender: object; isForPrompt: boolean; release: () => void; timer: NodeJS.Timeout } | undefined;

  constructor(
    private readonly target: PromptTarget,
    private readonly tracker: ActivityTracker,
    private readonly turns: Turns,
    private readonly line: PromptLine,
  ) {}

  /** A key could begin a turn, which the restart would cut short. */
  get isReservedForRestart(): boolean {
    return this.reservation?.isForPrompt === false;
  }

  /** Returns once the program has taken the prompt. With `isWanted` false at the last instant, nothing is typed. */
  async prompt(sender: object, job: PromptJob, isWanted = (): boolean => true): Promise<Reply<'prompt'>> {
    const { tracker, turns } = this;
    const own = this.reservation?.sender === sender ? this.reservation : undefined;
    const { before, letNextIn } = own
      ? { before: Promise.resolve(), letNextIn: own.release }
      : this.line.join();
    let turn: Turn | undefined;
    const type = (): void => {
      this.refuseIfOverBudget();
      turn = turns.begin(
        turns.records.store.nextKey(job.promptId ?? newPromptId()),
        job.text,
        job.key === undefined ? 'prompt' : 'notice',
      );
      this.lastTypedKey = job.key ?? this.lastTypedKey;
    };
    const isAsked = job.key === undefined;
    // Mail would meet the same fault, or distract from the turn that is to go on. It is announced afterwards.
    const mayGo = (): boolean => isWanted() && (isAsked || !turns.records.continuation());
    let result: Result | undefined;
    try {
      this.refuseIfOverBudget();
      result =
        (await this.line.awaitPlace(job, before)) ??
        this.asRepeat(job) ??
        (await this.whenReady(job, type, { mayAnswer: isAsked, isUrgent: isAsked, isWanted: mayGo }));
    } finally {
      letNextIn();
    }
    const { outcome, message = null } =
      result ?? (turn ? await this.awaitTaken(job, turn) : { outcome: 'blocked' });
    return {
      outcome,
      message,
      activity: tracker.activity,
      typedAt: turn?.typed.at ?? null,
      hasAdapter: tracker.adapter !== undefined,
      promptId: turn?.key.id,
      ending: turn?.verdict.state === 'ended' ? turn.verdict.ending : undefined,
    };
  }

  refuseIfOverBudget(): void {
    const message = this.whyOverBudget();
    if (message !== null) throw new Refused({ code: 'over-budget', message });
  }

  /** Keeps the pause after the prompts that came earlier. Asking again checks that it still lasts, and renews it. */
  async reserve(
    sender: object,
    job: Job,
    { isForPrompt = false, sparesDraft = false }: Pick<RequestBody<'reserve'>, 'isForPrompt' | 'sparesDraft'>,
    mayRelease = (): boolean => true,
  ): Promise<Reply<'reserve'>> {
    const { tracker, turns } = this;
    const place = this.reservation?.sender === sender ? undefined : this.line.join();
    const keep = (): void => {
      if (!place) return void this.reservation?.timer.refresh();
      const release = (): void => {
        if (!mayRelease()) return;
        clearTimeout(timer);
        if (this.reservation?.sender === sender) this.reservation = undefined;
        place.letNextIn();
      };
      const timer = setTimeout(release, RESERVATION_LASTS_MS).unref();
      job.signal.addEventListener('abort', release);
      this.reservation = { sender, isForPrompt, release, timer };
    };
    // A subagent's work belongs to its turn.
    const isSaved = (): boolean =>
      turns.open.length === 0 &&
      (!tracker.adapter ||
        !tracker.hasBeenPrompted ||
        performance.now() - tracker.changedAtMs >= TURN_IS_SAVED_MS);
    const manner = isForPrompt ? { mayAnswer: true, isUrgent: true } : { isDue: isSaved, sparesDraft };
    const obstacle =
      (place && (await this.line.awaitPlace(job, place.before))) ?? (await this.whenReady(job, keep, manner));
    if (obstacle) place?.letNextIn();
    const { activity, adapter, reporter } = tracker;
    // A program that has ended is in no turn, and one that is suspended may be.
    const outcome =
      obstacle?.outcome === 'silent' ? UNREPORTED[reporter.presence] : (obstacle?.outcome ?? 'reserved');
    return { outcome, message: obstacle?.message ?? null, activity, hasAdapter: adapter !== undefined };
  }

  /** Calls `act` at an instant when a prompt may be typed. */
  async whenReady(job: Job, act: () => void, manner: Manner): Promise<Obstacle | undefined> {
    const { tracker, target, turns } = this;
    for (let draftSinceMs = Infinity; ;) {
      await target.catchUp();
      // Nothing may be awaited from this last check to the write.
      const interruption = this.line.interruption(job);
      if (interruption) return interruption;
      const presence = tracker.checkReporter();
      tracker.readScreen();
      if (manner.isWanted?.() === false) return undefined;
      const found = target.hasKeysWaiting() ? 'busy' : readiness(tracker);
      if (found === 'blocked' || found === 'silent') return { outcome: found, message: ABSENCES[presence] };
      if (tracker.facts.question && !manner.mayAnswer) return { outcome: 'blocked' };
      const state = turns.isBusy ? 'busy' : found === 'draft' && manner.sparesDraft ? 'ready' : found;
      if (state === 'ready' && (manner.isDue?.() ?? true)) return void act();
      draftSinceMs = state === 'draft' ? Math.min(draftSinceMs, performance.now()) : Infinity;
      if (performance.now() - draftSinceMs > DRAFT_LASTS_MS) {
        tracker.isHeldByDraft ||= manner.isUrgent ?? false;
        tracker.update();
        return { outcome: 'blocked', message: DRAFT };
      }
      const isLong =
        tracker.activity.state === 'working' ||
        tracker.activity.kind === 'stuck' ||
        turns.open.some(({ verdict }) => verdict.state === 'handed-off');
      await this.line.pause(
        job,
        isLong && !target.hasKeysWaiting() ? CHECK_REPORTER_EVERY_MS : CHECK_EVERY_MS,
      );
    }
  }

  /** A sender that was killed cannot know whether its prompt was typed, and so sends it again. */
  private asRepeat({ key }: PromptJob): Result | undefined {
    return key !== undefined && key === this.lastTypedKey ? { outcome: 'submitted' } : undefined;
  }

  private async awaitTaken(job: Job, turn: Turn): Promise<Result> {
    const { tracker } = this;
    for (; ; await this.line.pause(job, CHECK_EVERY_MS)) {
      const { verdict } = turn;
      if (turn.hasBegun) return { outcome: 'submitted' };
      if (tracker.dialogs.status && turn.enteredAtMs !== undefined) return { outcome: 'blocked' };
      if (verdict.state === 'ended') return { outcome: 'failed', message: verdict.ending.cause };
      // A hook may take long over it, or the transcript may never show it.
      const isLate = performance.now() - turn.openedAtMs > PATIENCE_MS.turnBegins;
      if (isLate && tracker.ownStatus.state === 'working') return { outcome: 'submitted' };
      const interruption = this.line.interruption(job);
      if (interruption) return interruption;
    }
  }
}
