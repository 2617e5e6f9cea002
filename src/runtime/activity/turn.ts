import type { PromptKey, Typed } from '../prompts/store.js';
import type { Evidence, Verdict } from '../prompts/verdict.js';
import { type ActivityState, isBetweenTurns } from './activity.js';
import { newDialogId } from './dialog-watch.js';
import type { Withheld } from './submission.js';
import type { ActivityTracker } from './tracker.js';
import { ComplaintWatch } from './complaint-watch.js';

/** One prompt that has no outcome yet. It gathers the evidence that only a live terminal gives. */
export class Turn {
  verdict: Verdict = { state: 'typed', turns: [] };
  /** The program has been seen to take it. */
  hasBegun = false;
  /** On the clock of `performance.now()`. Undefined while its text is on its way. */
  enteredAtMs: number | undefined;
  withheld: Withheld | undefined;
  /** When the transcript was first seen to have its end. */
  recordedAtMs: number | undefined;
  hasWorked = false;
  hasPressedAgain = false;
  wasErased = false;
  /** Its question is to be left unanswered. */
  isGivenUp = false;
  /** `interrupt` has closed the dialog at which it waited. A quick model may still answer before the program stops. */
  wasStoppedAtDialog = false;
  /** Someone has ended it on purpose, or tried to. */
  isCalledOff = false;
  readonly openedAtMs: number;

  private question = { words: '', id: '' };
  private ending: Evidence['reports']['ending'] = null;
  private restingSinceMs: number | undefined;
  private othersTypedAtMs = Infinity;
  private hasShownMenu = false;
  private readonly stateBefore: ActivityState;
  private readonly complaints: ComplaintWatch;
  private readonly reportersBefore: number;

  constructor(
    readonly key: PromptKey,
    readonly typed: Typed,
    private readonly tracker: ActivityTracker,
  ) {
    const isSeenLate = typed.source === 'terminal';
    this.openedAtMs = performance.now() - (isSeenLate ? Date.now() - Date.parse(typed.at) : 0);
    if (isSeenLate) Object.assign(this, { enteredAtMs: this.openedAtMs, hasWorked: true });
    this.stateBefore = tracker.ownStatus.state;
    this.complaints = new ComplaintWatch(tracker.box, typed.text ?? '');
    this.reportersBefore = tracker.reporter.ended;
  }

  get promptId(): string | null {
    return this.typed.source === 'terminal' ? null : this.key.id;
  }

  /** For how long the program has been between turns since the prompt's Enter. */
  get restedMs(): number | null {
    return this.restingSinceMs === undefined ? null : performance.now() - this.restingSinceMs;
  }

  /** Whether the program that got the prompt has ended, though its task may go on. */
  get hasLostProgram(): boolean {
    return this.tracker.reporter.ended !== this.reportersBefore;
  }

  /** What the screen has come to say against the prompt. */
  get complaint(): string | null {
    return this.complaints.read(this.wasErased);
  }

  /** Called at each change of the screen, which is otherwise read only now and then. */
  noteOutput(): void {
    if (this.enteredAtMs !== undefined && !this.hasWorked) this.complaints.keepIfCommand(this.wasErased);
  }

  questionId(words: string): string {
    if (words !== this.question.words) this.question = { words, id: newDialogId() };
    return this.question.id;
  }

  noteKeys(): void {
    if (this.tracker.keyboard.lastEditAtMs > this.openedAtMs)
      this.othersTypedAtMs = Math.min(this.othersTypedAtMs, Date.now());
  }

  /** Called at each report, since a quick turn begins and ends in one read. */
  observe(): void {
    const { ownStatus, dialogs } = this.tracker;
    const { state, message } = ownStatus;
    if (this.enteredAtMs === undefined) return;
    this.noteOutput();
    // A turn that is over at once may be reported by its end alone.
    this.hasWorked ||=
      state === 'working' || (state !== this.stateBefore && (state === 'done' || state === 'error'));
    if (state === 'working') this.ending = null;
    else if (this.hasWorked && isBetweenTurns(state)) this.ending ??= { state, message };
    this.hasShownMenu ||= dialogs.status !== undefined && state !== 'blocked';
    // An empty box shows that the program has read all keys, the Enter too. Only from then on can its rest tell.
    const isBeingErased = this.wasErased && this.tracker.box.state() === 'own';
    const isResting = (isBetweenTurns(state) || state === 'unknown') && !dialogs.status && !isBeingErased;
    this.restingSinceMs = isResting ? (this.restingSinceMs ?? performance.now()) : undefined;
  }

  noteErased(): void {
    this.wasErased = true;
  }

  evidence(transcript: Evidence['transcript'], exit: string | null): Evidence {
    const { typed, tracker, hasWorked, ending, restedMs, wasErased, hasShownMenu } = this;
    const isResting = restedMs !== null && tracker.adapter !== undefined;
    return {
      text: typed.source === 'terminal' ? null : typed.text,
      typedAtMs: Date.parse(typed.at),
      othersTypedAtMs: this.othersTypedAtMs,
      withheld: this.withheld?.cause ?? null,
      transcript,
      reports: { hasWorked, ending, restedMs, parts: [...tracker.workingParts.keys()] },
      screen: {
        wasInterrupted: tracker.keyboard.lastInterruptAtMs > this.openedAtMs,
        isBoxEmpty: isResting && tracker.box.state() === 'empty',
        wasErased,
        hasShownMenu,
        complaint: isResting ? this.complaint : null,
      },
      exit,
    };
  }
}
