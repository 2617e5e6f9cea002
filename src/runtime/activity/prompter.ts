import type { Exit } from '../exit.js';
import type { Reply, RequestBody } from '../keeper/protocol.js';
import { isBetweenTurns } from './activity.js';
import { ConversationTracker } from './conversation-tracker.js';
import { type Ending, type Job, PromptLine } from './prompt-line.js';
import { encodePrompt, isSlashCommand } from './prompt-text.js';
import { readiness } from './readiness.js';
import { CHECK_REPORTER_EVERY_MS } from './reporter.js';
import { isTurnSaved } from './saved-turn.js';
import { type PromptTarget, submit } from './submission.js';
import { ActivityTracker } from './tracker.js';
import { Turn } from './turn.js';

type PromptJob = Job & RequestBody<'prompt'>;
type Answer = Reply<'prompt'>;

// Keys and the screen raise no event, so whoever is next in line checks them this often.
const CHECK_EVERY_MS = 25;
// The screen may still show the last prompt, and a person may be about to press Enter.
const DRAFT_LASTS_MS = 1500;
// Codex says that it is blocked up to a second before it shows why.
const QUESTION_SHOWS_MS = 3000;
const REPORT_COMES_MS = 150;
const ENTER_AGAIN_AFTER_MS = 3000;
const COMMAND_SETTLES_MS = 1200;
const TURN_BEGINS_MS = 30_000;
// Claude Code writes its transcript after it reports a turn's end. A restart before that would lose the turn.
const TURN_IS_SAVED_MS = { least: 2000, most: 30_000, checkEvery: 250 };
// A wrapper that only waits for its program ends soon after it.
const TASK_FOLLOWS_MS = 1000;
// A sender that is paused must not keep prompts back for ever.
const RESERVATION_LASTS_MS = 60_000;

const UNREPORTED = { here: 'silent', away: 'blocked', gone: 'reserved' };
const ABSENCES = {
  here: null,
  away: 'its program is suspended or in the background',
  gone: 'the program that reported its state has ended',
};

/** Types prompts into one terminal: one at a time, in the order in which they came, and only between turns. */
export class Prompter {
  private readonly line = new PromptLine();
  private lastTypedKey: string | undefined;
  private reservation: { sender: object; isForPrompt: boolean; release: () => void } | undefined;

  constructor(
    private readonly target: PromptTarget,
    private readonly tracker: ActivityTracker,
    private readonly conversations: ConversationTracker | undefined,
  ) {
    tracker.on('change', () => this.line.wake());
  }

  end(exit: Exit): void {
    this.line.end(exit);
  }

  /** A key could begin a turn, which the restart would cut short. */
  get isReservedForRestart(): boolean {
    return this.reservation?.isForPrompt === false;
  }

  async prompt(sender: object, job: PromptJob): Promise<Answer> {
    const own = this.reservation?.sender === sender ? this.reservation : undefined;
    const { before, letNextIn } = own
      ? { before: Promise.resolve(), letNextIn: own.release }
      : this.line.join();
    const turn = new Turn(this.tracker);
    let settling: Promise<unknown> = Promise.resolve();
    try {
      const ending =
        (await this.line.awaitPlace(job, before)) ??
        this.asRepeat(job) ??
        (await this.whenReady(job, (place) => this.begin(job, turn, place)));
      // The sender has given up, but what was typed may yet open a dialog, which the next Enter would answer.
      if (ending?.outcome === 'timeout' && turn.typedAt !== null)
        settling = this.awaitBeginning(
          { ...job, deadlineMs: null, signal: new AbortController().signal },
          turn,
        );
      else letNextIn();
      const last = ending ?? (job.wait ? await this.awaitEnd(job, turn) : { outcome: 'submitted' as const });
      return await this.toAnswer(job, turn, last);
    } finally {
      void settling.finally(() => (turn.close(), letNextIn()));
    }
  }

  /** Keeps the pause after the prompts that came earlier. Asking again only checks that it still lasts. */
  async reserve(sender: object, job: Job, isForPrompt: boolean): Promise<Reply<'reserve'>> {
    const place = this.reservation?.sender === sender ? undefined : this.line.join();
    const keep = (): undefined => {
      if (!place) return;
      const release = (): void => {
        clearTimeout(timer);
        if (this.reservation?.sender === sender) this.reservation = undefined;
        place.letNextIn();
      };
      const timer = setTimeout(release, RESERVATION_LASTS_MS).unref();
      job.signal.addEventListener('abort', release);
      this.reservation = { sender, isForPrompt, release };
    };
    const ending =
      (place && (await this.line.awaitPlace(job, place.before))) ??
      (await (isForPrompt ? this.whenReady(job, keep) : this.whenTurnIsSaved(job, keep)));
    if (ending) place?.letNextIn();
    const { activity, adapter, reporter } = this.tracker;
    // A program that has ended is in no turn, and one that is suspended may be.
    const outcome =
      ending?.outcome === 'silent' ? UNREPORTED[reporter.presence] : (ending?.outcome ?? 'reserved');
    return {
      outcome: outcome as Reply<'reserve'>['outcome'],
      message: ending?.message ?? null,
      activity,
      hasAdapter: adapter !== undefined,
    };
  }

  /** A sender that was killed cannot know whether its prompt was typed, and so sends it again. */
  private asRepeat({ key }: PromptJob): Ending | undefined {
    return key !== undefined && key === this.lastTypedKey ? { outcome: 'submitted' } : undefined;
  }

  private whenTurnIsSaved(job: Job, act: () => undefined): Promise<Ending | undefined> {
    const { tracker, conversations } = this;
    const { least, most, checkEvery } = TURN_IS_SAVED_MS;
    return this.whenReady(job, () => {
      const restedMs = performance.now() - tracker.changedAtMs;
      const isSaved = (): boolean =>
        restedMs > most || (restedMs >= least && isTurnSaved(conversations?.check(), tracker.activity));
      if (!conversations || !tracker.hasBeenPrompted || isSaved()) return act();
      const leftMs = restedMs < least ? least - restedMs : checkEvery;
      return this.line.pause(job, leftMs).then(() => this.whenTurnIsSaved(job, act));
    });
  }

  /** Calls `act` at an instant when a prompt may be typed. */
  private async whenReady(
    job: Job,
    act: (place: Turn['place']) => Promise<Ending | undefined> | undefined,
  ): Promise<Ending | undefined> {
    const { tracker, target } = this;
    for (let draftSinceMs = Infinity; ;) {
      const place = isBetweenTurns(tracker.activity.state) ? this.conversations?.place() : undefined;
      await target.catchUp();
      // Nothing may be awaited from this last check to the write.
      const interruption = this.line.interruption(job);
      if (interruption) return interruption;
      const presence = tracker.checkReporter();
      const state = target.hasKeysWaiting() ? 'busy' : readiness(tracker);
      if (state === 'ready') return act(place);
      if (state === 'blocked' || state === 'silent') return { outcome: state, message: ABSENCES[presence] };
      draftSinceMs = state === 'draft' ? Math.min(draftSinceMs, performance.now()) : Infinity;
      if (performance.now() - draftSinceMs > DRAFT_LASTS_MS)
        return { outcome: 'blocked', message: "someone's unsent text is in its input box" };
      await this.line.pause(
        job,
        tracker.activity.state === 'working' ? CHECK_REPORTER_EVERY_MS : CHECK_EVERY_MS,
      );
    }
  }

  /** Undefined once a turn has begun. */
  private async begin(job: PromptJob, turn: Turn, place: Turn['place']): Promise<Ending | undefined> {
    const { tracker, target } = this;
    const typedAt = new Date().toISOString();
    const entered = submit(target, tracker, encodePrompt(job.text, tracker.adapter, target));
    turn.open(typedAt, place, entered);
    this.lastTypedKey = job.key ?? this.lastTypedKey;
    tracker.hasBeenPrompted = true;
    return this.awaitBeginning(job, turn);
  }

  private async awaitBeginning(job: PromptJob, turn: Turn): Promise<Ending | undefined> {
    const { tracker } = this;
    let typedAtMs = performance.now();
    for (let mayPressAgain = tracker.adapter !== undefined; !turn.hasBegun;) {
      const interruption = this.line.interruption(job);
      if (interruption) return interruption;
      if (turn.failure) return turn.failure;
      if (turn.result) return { outcome: 'blocked', activity: turn.result };
      if (!turn.isBeingTyped && turn.hasLostProgram()) return this.awaitExit(job);
      if (turn.isBeingTyped) typedAtMs = performance.now();
      const waitedMs = performance.now() - typedAtMs;
      const isQuiet =
        tracker.lastOutputAtMs > typedAtMs &&
        performance.now() - tracker.lastOutputAtMs > COMMAND_SETTLES_MS / 4;
      const isTaken = isQuiet && waitedMs > COMMAND_SETTLES_MS && readiness(tracker) === 'ready';
      if (isTaken && isSlashCommand(job.text)) return { outcome: job.wait ? 'done' : 'submitted' };
      if (waitedMs > TURN_BEGINS_MS)
        return { outcome: 'failed', message: 'the text was typed, but no turn began' };
      // If the box still holds the text, and only that, a list of completions may have taken the Enter.
      const isOnlyOurs = tracker.keyboard.lastKeyAtMs < typedAtMs;
      if (
        mayPressAgain &&
        isQuiet &&
        waitedMs > ENTER_AGAIN_AFTER_MS &&
        isOnlyOurs &&
        readiness(tracker) === 'draft'
      ) {
        void this.target.type('\r');
        mayPressAgain = false;
      }
      await this.line.pause(job, CHECK_EVERY_MS);
      // Output that waits to be drawn would pass for quiet.
      await this.target.catchUp();
      if (!turn.hasBegun && waitedMs > REPORT_COMES_MS)
        turn.findUnreported(job.text, this.conversations?.check());
    }
    return undefined;
  }

  private async awaitEnd(job: PromptJob, turn: Turn): Promise<Ending> {
    while (!turn.result) {
      const interruption = this.line.interruption(job);
      if (interruption) return interruption;
      if (turn.hasLostProgram()) return this.awaitExit(job);
      await this.line.pause(job, CHECK_REPORTER_EVERY_MS);
    }
    const { state } = turn.result;
    if (state === 'done' || state === 'blocked') return { outcome: state, activity: turn.result };
    if (state === 'error') return { outcome: 'failed', activity: turn.result };
    // Only the two coding agents are known to end every whole turn with `done`, and not every command.
    const mayEndIdle = !this.tracker.adapter || isSlashCommand(job.text);
    if (mayEndIdle && !turn.mayBeInterrupted) return { outcome: 'done', activity: turn.result };
    return { outcome: 'failed', activity: turn.result, message: 'the turn was interrupted' };
  }

  /** The program has ended. If its task ends with it, the exit tells the cause. */
  private async awaitExit(job: PromptJob): Promise<Ending> {
    const untilMs = performance.now() + TASK_FOLLOWS_MS;
    const mayEnd = (): boolean => performance.now() < untilMs || this.tracker.reporter.hasTaskEnded();
    while (!this.line.interruption(job) && mayEnd()) await this.line.pause(job, CHECK_EVERY_MS);
    const interruption = this.line.interruption(job);
    if (interruption?.outcome === 'ended') return interruption;
    return { outcome: 'failed', message: 'its program ended before the turn did' };
  }

  private async toAnswer(job: PromptJob, turn: Turn, ending: Ending): Promise<Answer> {
    const { tracker } = this;
    let { activity = tracker.activity } = ending;
    const untilMs = performance.now() + QUESTION_SHOWS_MS;
    const isUntold = (): boolean => tracker.activity.state === 'blocked' && tracker.activity.message === null;
    if (ending.outcome === 'blocked' && tracker.adapter) {
      while (isUntold() && performance.now() < untilMs && !this.line.interruption(job))
        await this.line.pause(job, CHECK_EVERY_MS);
      if (tracker.activity.state === 'blocked') activity = tracker.activity;
    }
    const conversation = turn.typedAt === null ? undefined : this.conversations?.check();
    return {
      outcome: ending.outcome,
      message: ending.message ?? null,
      activity,
      typedAt: turn.typedAt,
      hasBegun: turn.hasBegun,
      hasAdapter: tracker.adapter !== undefined,
      conversation: conversation ?? null,
      offset: turn.offsetIn(conversation),
    };
  }
}
