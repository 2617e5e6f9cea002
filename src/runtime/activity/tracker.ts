import { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { Adapter } from '../../adapters/adapter.js';
import type { ScreenView } from '../../adapters/screen.js';
import type { SpawnPlan } from '../keeper/launch.js';
import { ActivityJournal } from './activity-journal.js';
import { type ActivityState, type Activity, isBetweenTurns, unknownActivity } from './activity.js';
import { DialogWatch } from './dialog-watch.js';
import { HandChoices } from './hand-choices.js';
import { BoxWatch } from './input-box.js';
import { Keyboard } from './keyboard.js';
import { HELPER_ENDS_MS, type Presence, type Reporter } from './reporter.js';
import { shownStatus, type TurnFacts } from './shown-status.js';
import { StateReader } from './state-reader.js';
import { parseReport, type Report, type Status, StatusRecords } from './status-records.js';

// A program redraws in many writes, so its screen is read only this often.
const READ_SCREEN_EVERY_MS = 100;
const CHECK_REPORTER_AFTER_OUTPUT_MS = 200;

const IDLE: Status = { state: 'idle', kind: null, message: null };

interface Events {
  change: [Activity];
  /** Something has been reported or shown, and the activity is about to be worked out. */
  news: ['report' | 'screen'];
  output: [];
}

/**
 * What one launch's program is doing: its own reports, and what its screen and its transcript add.
 * No coding agent reports its menus, nor all of its first-run dialogs.
 */
export class ActivityTracker extends EventEmitter<Events> {
  activity = unknownActivity();
  facts: TurnFacts = {
    restsInBackground: false,
    background: [],
    helpers: [],
    isInTurn: false,
    question: undefined,
    last: undefined,
  };
  readonly keyboard = new Keyboard();
  readonly records = new StatusRecords();
  readonly box: BoxWatch;
  readonly dialogs: DialogWatch;
  readonly startedAtMs = performance.now();
  /** It has asked whether the terminal takes reports, or sent one. */
  knowsProtocol = false;
  /** When it first reported that it takes a prompt, or works on one. */
  readyAtMs: number | undefined;
  readonly mayHaveFirstPrompt: boolean;
  private readonly isFirstPromptDue: boolean;
  hasBeenPrompted = false;
  /** Someone's draft has kept a prompt back. */
  isHeldByDraft = false;
  /** Why the prompts that wait on the disk cannot be typed. */
  queueProblem: string | null = null;
  /** Each may put a need of its own in place of what the program is doing. */
  readonly overrides: ((status: Status) => Status)[] = [];
  changedAtMs = -Infinity;
  lastOutputAtMs = -Infinity;

  private readonly journal: ActivityJournal;
  /** Only while the program has not reported by itself. */
  private states: StateReader | undefined;
  /** An `idle` that came before the program showed that it has started. */
  private early: Report | undefined;
  private readonly byHand: HandChoices;
  private reportersEnded = 0;
  /** Reports have come since the reporter was last checked. */
  private hasNewReports = false;
  private reporterTimer: NodeJS.Timeout | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    plan: SpawnPlan,
    readonly adapter: Adapter | undefined,
    readonly view: () => ScreenView,
    readonly reporter: Reporter,
  ) {
    super();
    this.setMaxListeners(0);
    this.isFirstPromptDue = !!plan.claim.adapter?.terms?.duePrompt;
    this.mayHaveFirstPrompt = !plan.claim.wokenFrom || plan.claim.adapter?.terms?.duePrompt !== null;
    this.journal = new ActivityJournal(plan);
    this.box = new BoxWatch(adapter?.screen, this.keyboard, view);
    this.dialogs = new DialogWatch(adapter?.screen, this.box, view);
    this.states = adapter?.screen.tellsState
      ? new StateReader(adapter.screen, this.keyboard, !adapter.lacks.transcript)
      : undefined;
    this.byHand = new HandChoices(adapter?.profile.keys);
  }

  /** The program's own word, whatever its screen shows. */
  get reportedState(): ActivityState {
    return this.records.current?.state ?? 'unknown';
  }

  /** The same, but `idle` if all its work is in the background. */
  get ownStatus(): Status {
    const reported = this.records.current ?? { ...IDLE, state: 'unknown' };
    return reported.state === 'working' && this.facts.restsInBackground ? IDLE : reported;
  }

  get reportsItself(): boolean {
    return this.knowsProtocol && !this.states;
  }

  get awaitsFirstPrompt(): boolean {
    return this.isFirstPromptDue && !this.hasBeenPrompted && !!this.adapter?.screen.knows('started');
  }

  /** By their ids, the titles of its work in the background. A screen does not name the parts that keep it at work. */
  get workingParts(): Map<string, string> {
    const isUnnamed =
      this.states && this.adapter?.screen.knows('turn') && !isBetweenTurns(this.reportedState);
    return isUnnamed
      ? new Map(this.facts.helpers.map((id) => [id, 'a subagent']))
      : this.records.workingParts;
  }

  /** Nobody has typed, and no turn has begun. */
  get isUntouched(): boolean {
    return !this.hasBeenPrompted && this.keyboard.lastKeyAtMs === -Infinity;
  }

  report(text: string): void {
    this.knowsProtocol = true;
    const parsed = parseReport(text);
    if (!parsed) return;
    this.states = undefined;
    this.early = parsed.status?.state === 'idle' && !this.hasStarted ? parsed : undefined;
    if (!this.early) this.apply(parsed);
  }

  noteSignal(region: 'title' | 'progress', text: string): void {
    this.reportFor(this.states?.noteSignal(region, text));
  }

  /** The program reset its terminal. */
  reset(): void {
    this.states?.forget(false);
    this.forgetReports();
  }

  private apply(parsed: Report): void {
    if (this.isClosed) return;
    this.knowsProtocol = true;
    if (!this.hasNewReports && this.reporter.makeWayForNext()) this.forgetReports();
    this.hasNewReports = true;
    const before = this.reportedState;
    this.records.apply(parsed);
    const state = this.reportedState;
    if (state !== 'blocked' && state !== 'unknown') this.readyAtMs ??= performance.now();
    this.hasBeenPrompted ||= state === 'working';
    if (state === 'working' && isBetweenTurns(before)) this.box.noteTurn();
    // Codex goes from `done` to `idle` at any key, also at one in a dialog.
    if (state !== before && !(isBetweenTurns(state) && isBetweenTurns(before))) this.dialogs.clear();
    // All that is known of such a program's dialog is in the report.
    if (state === 'blocked' && !this.adapter) this.dialogs.look(this.ownStatus);
    if (state !== before || this.adapter) this.emit('news', 'report');
    this.update();
  }

  private forgetReports(): void {
    this.records.clear();
    this.dialogs.clear();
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
    if (reporter.ended !== this.reportersEnded) this.states?.forget(true);
    this.reportersEnded = reporter.ended;
    if (reporter.isInDoubt) this.checkReporterAfter(HELPER_ENDS_MS);
    this.update();
    return reporter.presence;
  }

  noteOutput(): void {
    if (this.hasNewReports) this.checkReporter();
    else if (this.knowsProtocol) this.checkReporterAfter(CHECK_REPORTER_AFTER_OUTPUT_MS);
    this.lastOutputAtMs = performance.now();
    this.emit('output');
    if (this.states || this.ownStatus.state !== 'working') this.readScreenSoon();
  }

  /** For the keys of people and `send`. False if no key is among them. */
  noteKeys(data: Buffer): boolean {
    const { keyboard } = this;
    const lastChoiceAtMs = keyboard.lastChoiceAtMs;
    if (isBetweenTurns(this.reportedState)) this.box.noteRest();
    if (!keyboard.note(data, this.reportedState === 'blocked')) return false;
    const { chosen, endsTurn } = this.byHand.follow(data, this.dialogs.known?.shown);
    for (const { label } of chosen) this.dialogs.noteChoice(label);
    // A transcript would tell whether the turn went on.
    if (endsTurn && this.adapter?.lacks.transcript) keyboard.lastInterruptAtMs = keyboard.lastKeyAtMs;
    if (keyboard.lastChoiceAtMs !== lastChoiceAtMs) this.dialogs.renewId();
    this.readScreenSoon();
    this.update();
    return true;
  }

  readScreen(): void {
    if (this.isClosed) return;
    this.readState();
    this.emit('news', 'screen');
    const own = this.ownStatus;
    if (own.state === 'working' || (!this.adapter && own.state === 'unknown')) this.dialogs.clear();
    else this.dialogs.look(own, this.knowsProtocol);
    if (this.isHeldByDraft && this.box.state() !== 'draft') this.isHeldByDraft = false;
    if (this.dialogs.isUnsettled || this.states?.isUnsettled || this.adapter?.screen.isTooSlow)
      this.readScreenSoon();
    this.update();
  }

  update(): void {
    const before = this.activity;
    const status = this.overrides.reduce((found, override) => override(found), shownStatus(this));
    const { state, kind, message } = status;
    const isSameState = state === before.state && kind === before.kind;
    const since = state === 'unknown' ? null : isSameState ? before.since : new Date().toISOString();
    const activity = { ...status, since };
    if (this.isClosed || isDeepStrictEqual(activity, before)) return;
    if (!isSameState) this.changedAtMs = performance.now();
    this.activity = activity;
    // Progress notes are no events, but what is being asked is.
    if (!isSameState || (state === 'blocked' && kind !== 'screen' && message !== before.message))
      this.journal.note(activity, isBetweenTurns(state) ? this.facts.last?.note : undefined);
    this.emit('change', activity);
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    clearTimeout(this.reporterTimer);
    this.journal.flush();
    this.activity = unknownActivity();
  }

  private get hasStarted(): boolean {
    const rules = this.adapter?.screen;
    return (
      this.readyAtMs !== undefined || !rules?.knows('started') || !!rules.readSign('started', this.view())
    );
  }

  private readState(): void {
    if (this.early && this.hasStarted) {
      this.apply(this.early);
      this.early = undefined;
      this.checkReporter();
    }
    this.reportFor(this.states?.look(this.view()));
  }

  /** A screen may be read after its program has ended or been suspended, and then says nothing of who has the terminal. */
  private reportFor(status: Status | undefined): void {
    if (!status) return;
    const { reportersEnded } = this;
    const isAway = this.checkReporter() === 'away';
    if (isAway) this.states?.forget(false);
    if (isAway || reportersEnded !== this.reportersEnded) return;
    this.apply({ id: '', status });
    this.checkReporter();
  }

  private checkReporterAfter(ms: number): void {
    if (this.isClosed) return;
    this.reporterTimer ??= setTimeout(() => this.checkReporter(), ms);
  }

  private readScreenSoon(): void {
    const isWorthReading =
      this.adapter || (this.knowsProtocol && (this.box.mayBeInMenu || this.isHeldByDraft));
    if (this.isClosed || !isWorthReading) return;
    this.timer ??= setTimeout(() => ((this.timer = undefined), this.readScreen()), READ_SCREEN_EVERY_MS);
  }
}
