import { EventEmitter } from 'node:events';
import type { Adapter, ScreenView } from '../../adapters/adapter.js';
import type { SpawnPlan } from '../keeper/launch.js';
import { ActivityJournal } from './activity-journal.js';
import { type Activity, type ActivityState, isBetweenTurns, unknownActivity } from './activity.js';
import { Keyboard } from './keyboard.js';
import { HELPER_ENDS_MS, type Presence, type Reporter } from './reporter.js';
import { isBoxEmpty, readDialog, showsDialog } from './screen-reading.js';
import { parseReport, type Status, StatusRecords } from './status-records.js';

// A program redraws in many writes, so its screen is read only this often, and a dialog must last.
const READ_SCREEN_EVERY_MS = 100;
const DIALOG_LASTS_MS = 700;
// A screen with neither the box nor a dialog's hints may be half drawn, for seconds on a busy machine.
const ODD_SCREEN_LASTS_MS = 5000;
const CHECK_REPORTER_AFTER_OUTPUT_MS = 200;

/**
 * What one launch's program is doing: its own reports and, for a coding agent, what its screen adds.
 * Neither agent reports its menus, nor all of its first-run dialogs.
 */
export class ActivityTracker extends EventEmitter<{ change: [Activity] }> {
  activity = unknownActivity();
  readonly keyboard = new Keyboard();
  readonly startedAtMs = performance.now();
  /** It has asked whether the terminal takes reports, or sent one. */
  knowsProtocol = false;
  /** When it first reported that it takes a prompt, or works on one. */
  readyAtMs: number | undefined;
  hasBeenPrompted = false;
  changedAtMs = -Infinity;
  lastOutputAtMs = -Infinity;

  private readonly records = new StatusRecords();
  private readonly journal: ActivityJournal;
  /** Reports have come since the reporter was last checked. */
  private hasNewReports = false;
  private reporterTimer: NodeJS.Timeout | undefined;
  private hasShownBox = false;
  private dialog: { sinceMs: number; hasHints: boolean; text: string | null; isSignIn: boolean } | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    plan: SpawnPlan,
    readonly adapter: Adapter | undefined,
    private readonly view: () => ScreenView,
    readonly reporter: Reporter,
  ) {
    super();
    this.setMaxListeners(0);
    this.journal = new ActivityJournal(plan);
  }

  /** The program's own word, whatever its screen shows. */
  get reportedState(): ActivityState {
    return this.records.current?.state ?? 'unknown';
  }

  /** Nobody has typed, and no turn has begun. */
  get isUntouched(): boolean {
    return !this.hasBeenPrompted && this.keyboard.lastKeyAtMs === -Infinity;
  }

  report(text: string): void {
    this.knowsProtocol = true;
    const parsed = parseReport(text);
    if (this.isClosed || !parsed) return;
    if (!this.hasNewReports && this.reporter.makeWayForNext()) this.reset();
    this.hasNewReports = true;
    const before = this.reportedState;
    this.records.apply(parsed);
    const state = this.reportedState;
    if (state !== 'blocked' && state !== 'unknown') this.readyAtMs ??= performance.now();
    this.hasBeenPrompted ||= state === 'working';
    if (state !== before) this.dialog = undefined;
    this.update();
  }

  /** The program reset its terminal. */
  reset(): void {
    this.records.clear();
    this.dialog = undefined;
    this.update();
  }

  /** A program that is killed takes nothing back, and the shell that started it would run the next prompt. */
  checkReporter(): Presence {
    const { reporter } = this;
    if (this.isClosed) return 'gone';
    clearTimeout(this.reporterTimer);
    this.reporterTimer = undefined;
    if (this.hasNewReports) reporter.noteReport(this.reportedState === 'working');
    this.hasNewReports = false;
    if (reporter.check() === 'gone') this.records.clear();
    if (reporter.isInDoubt) this.checkReporterAfter(HELPER_ENDS_MS);
    this.update();
    return reporter.presence;
  }

  noteOutput(): void {
    if (this.hasNewReports) this.checkReporter();
    else if (this.knowsProtocol) this.checkReporterAfter(CHECK_REPORTER_AFTER_OUTPUT_MS);
    this.lastOutputAtMs = performance.now();
    if (this.adapter && !this.isClosed && this.reportedState !== 'working') this.readScreenSoon();
  }

  /** Whether the next keys would go into an empty prompt. `hidden`: something else is where the box was. */
  inputState(): 'empty' | 'draft' | 'hidden' {
    const screen = this.adapter && this.view();
    const box = screen && this.adapter?.findInputBox(screen);
    if (screen && box) {
      this.hasShownBox ||= this.readyAtMs !== undefined;
      return isBoxEmpty(screen, box, this.keyboard.lastKeyAtMs > -Infinity) ? 'empty' : 'draft';
    }
    const isAtRest = isBetweenTurns(this.reportedState);
    if (screen && ((this.hasShownBox && isAtRest) || showsDialog(screen))) return 'hidden';
    return this.keyboard.hasUnsentText ? 'draft' : 'empty';
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    clearTimeout(this.reporterTimer);
    this.journal.flush();
  }

  private checkReporterAfter(ms: number): void {
    if (this.isClosed) return;
    this.reporterTimer ??= setTimeout(() => this.checkReporter(), ms);
  }

  private readScreenSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      const isShowing = this.reportedState !== 'working' && this.inputState() === 'hidden';
      const { sinceMs = performance.now(), hasHints = false } = this.dialog ?? {};
      const screen = isShowing ? this.view() : undefined;
      this.dialog = screen && { sinceMs, hasHints: hasHints || showsDialog(screen), ...readDialog(screen) };
      if (this.dialog && !this.hasDialogLasted) this.readScreenSoon();
      this.update();
    }, READ_SCREEN_EVERY_MS);
  }

  private get hasDialogLasted(): boolean {
    if (!this.dialog) return false;
    const { sinceMs, hasHints } = this.dialog;
    return performance.now() - sinceMs >= (hasHints ? DIALOG_LASTS_MS : ODD_SCREEN_LASTS_MS);
  }

  private status(): Status {
    if (this.reporter.presence !== 'here') return unknownActivity();
    const reported = this.records.current ?? unknownActivity();
    if (reported.state === 'blocked')
      return { ...reported, message: reported.message ?? this.dialog?.text ?? null };
    if (!this.hasDialogLasted) return reported;
    const message = this.dialog?.text ?? null;
    return {
      state: 'blocked',
      kind: this.dialog?.isSignIn ? 'auth' : 'question',
      message,
    };
  }

  private update(): void {
    const before = this.activity;
    const { state, kind, message } = this.status();
    const isSameState = state === before.state && kind === before.kind;
    if (this.isClosed || (isSameState && message === before.message)) return;
    const since = state === 'unknown' ? null : isSameState ? before.since : new Date().toISOString();
    if (!isSameState) this.changedAtMs = performance.now();
    this.activity = { state, kind, message, since };
    // Progress notes are no events, but what is being asked is.
    if (!isSameState || state === 'blocked') this.journal.note(this.activity);
    this.emit('change', this.activity);
  }
}
