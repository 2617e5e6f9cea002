import type { Conversation } from '../../adapters/conversation.js';
import { TurnReader } from '../../adapters/turn-reader.js';
import { errnoOf, messageOf, TenureError } from '../../base/errors.js';
import { type Activity, type ActivityState, isBetweenTurns } from './activity.js';
import type { Ending } from './prompt-line.js';
import { ActivityTracker } from './tracker.js';

/** The turn that one prompt starts. It hears every change, since a quick turn begins and ends in one read. */
export class Turn {
  /** ISO 8601; null while nothing has been typed. */
  typedAt: string | null = null;
  /** Where the conversation's transcript ended before the prompt. */
  place: { id: string; offset: number } | undefined;
  hasBegun = false;
  /** The first activity that ended it, or that it is stuck on. */
  result: Activity | undefined;

  /** The text is on its way, and its Enter is still to come. */
  isBeingTyped = false;
  /** Why its Enter was never pressed. */
  failure: Ending | undefined;

  private openedAtMs = Infinity;
  private reportersBefore = 0;
  private stateBefore: ActivityState | undefined;
  private reader: TurnReader | 'unreadable' | undefined;

  constructor(private readonly tracker: ActivityTracker) {}

  open(typedAt: string, place: Turn['place'], entered: Promise<Ending | undefined>): void {
    this.typedAt = typedAt;
    this.place = place;
    this.openedAtMs = performance.now();
    this.reportersBefore = this.tracker.reporter.ended;
    this.stateBefore = this.tracker.activity.state;
    this.tracker.on('change', this.hear);
    this.isBeingTyped = true;
    void entered
      .catch((error): Ending => ({
        outcome: 'failed',
        message: `the prompt was not submitted: ${messageOf(error)}`,
      }))
      .then((failure) => Object.assign(this, { failure, isBeingTyped: false }));
  }

  /** Someone has pressed Esc or Ctrl-C since the prompt. */
  get mayBeInterrupted(): boolean {
    return this.tracker.keyboard.lastInterruptAtMs > this.openedAtMs;
  }

  /** Whether the program that got the prompt has ended, though its task goes on. */
  hasLostProgram(): boolean {
    this.tracker.checkReporter();
    return this.tracker.reporter.ended !== this.reportersBefore;
  }

  offsetIn(conversation: Conversation | undefined): number {
    return this.place && this.place.id === conversation?.id ? this.place.offset : 0;
  }

  /** Claude Code reports nothing of a turn that is over before its next redraw. The transcript shows it. */
  findUnreported(text: string, conversation: Conversation | undefined): void {
    const { typedAt, tracker } = this;
    if (!conversation || !typedAt || this.reader === 'unreadable') return;
    try {
      this.reader ??= new TurnReader({
        conversation,
        offset: this.offsetIn(conversation),
        text,
        typedAt,
        endedAt: null,
      });
      const found = this.reader.read();
      if (!found) return;
      tracker.report('state=working');
      tracker.report(
        found.error === null
          ? 'state=done'
          : `state=error:msg=${Buffer.from(found.error).toString('base64')}`,
      );
    } catch (error) {
      if (!(error instanceof TenureError) && errnoOf(error) === undefined) throw error;
      // The reports are then all there is to go by.
      this.reader = 'unreadable';
    }
  }

  close(): void {
    this.tracker.off('change', this.hear);
  }

  private readonly hear = (activity: Activity): void => {
    const { state } = activity;
    // A turn that is over at once may be reported by its end alone.
    this.hasBegun ||=
      state === 'working' || (state !== this.stateBefore && (state === 'done' || state === 'error'));
    // Codex goes from `done` to `idle` at the first key, and any program clears its state on its way out.
    const isOver = this.hasBegun && isBetweenTurns(state);
    if (isOver || state === 'blocked') this.result ??= activity;
  };
}
