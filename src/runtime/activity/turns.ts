import { EventEmitter } from 'node:events';
import { SLICE_BYTES } from '../../adapters/transcript-file.js';
import type { RecordedTurn } from '../../adapters/turn-log.js';
import { messageOf } from '../../base/errors.js';
import { describeExit, type Exit } from '../exit.js';
import type { SpawnPlan } from '../keeper/launch.js';
import { newPromptId, type PromptKey, type Typed } from '../prompts/store.js';
import { problemOf } from '../prompts/transcripts.js';
import { type Evidence, INTERRUPTED, judge, pastBudget, type Verdict } from '../prompts/verdict.js';
import { readRecord } from '../record-store.js';
import { type ActivityState, isBetweenTurns } from './activity.js';
import type { ConversationTracker } from './conversation-tracker.js';
import { LiveTranscripts } from './live-transcripts.js';
import { encodePrompt } from './prompt-text.js';
import { CHECK_REPORTER_EVERY_MS } from './reporter.js';
import { type PromptTarget, submit } from './submission.js';
import type { ActivityTracker } from './tracker.js';
import { backgroundOf, isUnderWay, lastOf, questionOf } from './turn-facts.js';
import { TurnRecords } from './turn-records.js';
import { Turn } from './turn.js';
import { Unprompted } from './unprompted.js';

// A transcript raises no event. It is read often just after a report or a key, and then less and less.
const QUICKEST_LOOK_MS = 10;
const NEWS_LASTS_MS = 3000;
const TURN_IS_REPORTED_MS = 150;
const END_IS_REPORTED_MS = 2000;
// A wrapper that only waits for its program ends soon after it, and its exit tells the cause.
const TASK_FOLLOWS_MS = 1000;
const QUITS_WITHIN_MS = 60_000;

/** The turns of one launch, whoever began them. It gathers the evidence for each until that gives an outcome. */
export class Turns extends EventEmitter<{ look: []; verdict: [] }> {
  open: Turn[] = [];
  /** The one that began last, whether or not it has ended. */
  latest: Turn | undefined;
  /** Set while the agent may spend no more. */
  budgetCause: string | null = null;
  readonly records: TurnRecords;
  readonly transcripts: LiveTranscripts | undefined;
  private readonly unprompted = new Unprompted();
  private lastSeenIn: ActivityState | undefined;
  private newsAtMs = -Infinity;
  private lostAtMs: number | undefined;
  private exit: string | null = null;
  private hasQuit = false;
  private timer: NodeJS.Timeout | undefined;
  private isLooking = false;

  constructor(
    private readonly plan: SpawnPlan,
    private readonly target: PromptTarget,
    private readonly tracker: ActivityTracker,
    conversations: ConversationTracker | undefined,
  ) {
    super();
    this.records = new TurnRecords(plan);
    const { adapter } = tracker;
    this.transcripts =
      adapter && !adapter.lacks.transcript
        ? new LiveTranscripts(adapter, Date.now(), conversations)
        : undefined;
    tracker.dialogs.calls = () => this.transcripts?.undecidedCalls(tracker.workingParts.size > 0) ?? [];
    tracker.on('output', () => this.open.forEach((turn) => turn.noteOutput()));
    tracker.on('news', (kind) => {
      if (kind === 'report') this.newsAtMs = performance.now();
      this.look();
    });
  }

  /** The next prompt must wait. */
  get isBusy(): boolean {
    return this.open.some((turn) => turn.verdict.state === 'typed' || isUnderWay(turn, this.tracker));
  }

  /** Records a prompt and types it. Undefined if it has been taken out of the queue. */
  begin(key: PromptKey, text: string, source: Typed['source']): Turn | undefined {
    const { tracker, target } = this;
    const keys = encodePrompt(text, tracker.adapter, target);
    this.transcripts?.readOpen(0);
    const turn = this.record(key, { source, text, at: new Date().toISOString() });
    if (!turn) return undefined;
    tracker.hasBeenPrompted = true;
    tracker.box.noteRest();
    tracker.box.own = { text, sinceMs: turn.openedAtMs };
    void (async () => submit(target, tracker, keys))()
      .catch((error) => ({ cause: `the prompt was not submitted: ${messageOf(error)}`, mayRepeat: false }))
      .then((withheld) => {
        Object.assign(turn, { withheld, enteredAtMs: performance.now() });
        this.newsAtMs = performance.now();
        this.look();
      });
    return turn;
  }

  noteKeys(): void {
    for (const turn of this.open) turn.noteKeys();
    this.newsAtMs = performance.now();
  }

  end(exit: Exit): void {
    this.exit = describeExit(exit);
    this.hasQuit = exit.exitCode === 0;
    const { site, runtimeId, tag } = this.plan;
    const [stop] = (this.open.length > 0 && readRecord(site, runtimeId, tag)?.stopping) || [];
    // A program may also exit with 0 at a shutdown, but then nobody has just typed.
    const isQuit = this.hasQuit && performance.now() - this.tracker.keyboard.lastKeyAtMs < QUITS_WITHIN_MS;
    if (isQuit || stop?.reason === 'ordered') for (const turn of this.open) this.records.callOff(turn);
    for (const turn of this.open.filter(({ enteredAtMs }) => enteredAtMs === undefined))
      turn.withheld = { cause: `${this.exit}, so the prompt was not submitted`, mayRepeat: true };
    this.look();
  }

  /** Judges each open turn by all that is known now. */
  look(): void {
    if (this.isLooking) return;
    const { tracker, transcripts } = this;
    const statesOf = (): string => this.open.map(({ key, verdict }) => key.id + verdict.state).join();
    const before = statesOf();
    this.isLooking = true;
    try {
      this.readTranscripts();
      if (transcripts?.isBehind) return;
      tracker.facts.helpers = transcripts?.logs.flatMap(({ helpers }) => [...helpers]) ?? [];
      Object.assign(tracker.facts, backgroundOf(tracker, transcripts?.logs ?? []));
      this.forgetOutdatedEnd();
      this.open.forEach((turn) => this.judge(turn));
      this.adoptUnprompted();
      if (this.records.isBehind) this.records.retry();
      transcripts?.forgetBefore(
        Math.min(this.unprompted.newestAtMs, ...this.open.map(({ typed }) => Date.parse(typed.at))),
      );
      tracker.facts.isInTurn = !!transcripts && this.open.some((turn) => isUnderWay(turn, tracker));
      tracker.facts.question = this.open.map(questionOf).findLast(Boolean);
      tracker.update();
    } finally {
      this.isLooking = false;
      this.lookAgain();
    }
    if (statesOf() !== before) this.emit('verdict');
    this.emit('look');
  }

  private lookAgain(): void {
    clearTimeout(this.timer);
    if (this.transcripts?.isBehind) return void (this.timer = setTimeout(() => this.look()).unref());
    const quietMs = performance.now() - this.newsAtMs;
    const mayChange = this.transcripts ? quietMs < NEWS_LASTS_MS : false;
    const isWorking = this.tracker.reportedState === 'working';
    if (this.exit !== null || !(mayChange || isWorking || this.open.length > 0 || this.records.isBehind))
      return;
    const isUrgent = this.transcripts && (this.open.length > 0 || isWorking);
    const pauseMs = isUrgent ? Math.max(QUICKEST_LOOK_MS, quietMs / 4) : 250 + quietMs / 4;
    // Output that waits to be drawn may hold a report, or a complaint.
    const look = (): void =>
      void this.target.catchUp().then(() => (this.tracker.checkReporter(), this.look()));
    this.timer = setTimeout(look, Math.min(pauseMs, CHECK_REPORTER_EVERY_MS)).unref();
  }

  private readTranscripts(): void {
    // A prompt that has not turned up may have gone to a new file.
    const isSought = this.open.some(({ verdict, enteredAtMs }) => verdict.state === 'typed' && enteredAtMs);
    const everyMs = this.tracker.reportedState === 'working' ? CHECK_REPORTER_EVERY_MS : undefined;
    const mostBytes = this.exit === null ? SLICE_BYTES : Infinity;
    this.transcripts?.readOpen(isSought ? 2 * QUICKEST_LOOK_MS : everyMs, mostBytes);
  }

  private record(
    key: PromptKey,
    facts: Pick<Typed, 'source' | 'text' | 'at' | 'isAfterLimit'>,
  ): Turn | undefined {
    const { tracker, transcripts } = this;
    const isSeenLate = facts.source === 'terminal';
    const places = transcripts?.places(transcripts.openPaths, isSeenLate) ?? [];
    const typed = {
      ...facts,
      tag: this.plan.tag,
      adapter: (transcripts && tracker.adapter?.name) ?? null,
      places,
    };
    if (!this.records.begin(key, typed)) return undefined;
    const turn = new Turn(key, typed, tracker);
    this.open = [...this.open, turn];
    this.latest = turn;
    // A profile's rules may have taken the last turn for `done` though it failed, and that must not show now.
    if (tracker.reportsItself || isSeenLate) tracker.facts.last = undefined;
    return turn;
  }

  private judge(turn: Turn): void {
    const { transcripts } = this;
    if (turn.enteredAtMs === undefined && !turn.withheld) return;
    turn.observe();
    if (!turn.isCalledOff && this.tracker.keyboard.lastInterruptAtMs > turn.openedAtMs)
      this.records.callOff(turn);
    const transcript: Evidence['transcript'] = transcripts
      ? { turns: transcripts.turns, problem: transcripts.problem }
      : null;
    let verdict = judge({
      ...turn.evidence(transcript, this.exit ?? this.lossOf(turn)),
      hasQuit: this.hasQuit,
    });
    if (
      verdict.state === 'ended'
        ? turn.wasStoppedAtDialog && verdict.ending.outcome === 'done'
        : turn.isGivenUp
    )
      verdict = { state: 'ended', ending: INTERRUPTED, turns: verdict.turns };
    if (verdict.state === 'ended' && this.budgetCause !== null)
      verdict = { ...verdict, ending: pastBudget(verdict.ending, this.budgetCause) };
    for (const recorded of verdict.turns) this.unprompted.own(recorded);
    const isTaken = verdict.turns.some(
      ({ prompts, hasOutput, isCommand }) => !isCommand && (prompts.length > 0 || hasOutput),
    );
    const isGood =
      verdict.state === 'ended' && (verdict.ending.outcome === 'done' || verdict.ending.isUnrecorded);
    if (!transcripts && !turn.hasBegun && verdict.state === 'running') this.records.noteBegun(turn);
    turn.hasBegun ||= isTaken || isGood || verdict.state === 'running' || (!transcripts && turn.hasWorked);
    if (verdict.state !== 'ended') turn.verdict = verdict;
    else if (!this.awaitsReport(turn, verdict.turns)) this.close(turn, verdict);
  }

  /** The transcript may be ahead of the reports. Whoever hears of the outcome expects the activity to agree. */
  private awaitsReport(turn: Turn, recorded: RecordedTurn[]): boolean {
    if (this.exit !== null || recorded.length === 0) return false;
    const waitedMs = performance.now() - (turn.recordedAtMs ??= performance.now());
    const isNextOpen = this.transcripts?.logs.some(({ open }) => open && !recorded.includes(open));
    if (this.tracker.ownStatus.state === 'working') return !isNextOpen && waitedMs < END_IS_REPORTED_MS;
    return !turn.hasWorked && performance.now() - (turn.enteredAtMs ?? 0) < TURN_IS_REPORTED_MS;
  }

  private close(turn: Turn, verdict: Extract<Verdict, { state: 'ended' }>): void {
    const { tracker, transcripts } = this;
    // Claude Code reports nothing of a turn that is over before its next redraw.
    if (
      verdict.turns.some(({ hasOutput, error, end }) => hasOutput || (error !== null && end !== 'refused'))
    ) {
      Object.assign(tracker.facts, { isInTurn: true, question: undefined });
      tracker.update();
    }
    turn.verdict = verdict;
    this.open = this.open.filter((other) => other !== turn);
    // Else what it does next without a prompt would count as a part of this turn.
    for (const log of transcripts?.logs ?? [])
      if (log.open && verdict.turns.includes(log.open)) log.close('left');
    for (const recorded of verdict.turns) recorded.isProvisional = false;
    this.records.end(turn, verdict.ending);
    if (verdict.ending.outcome === 'done' && tracker.box.own?.sinceMs === turn.openedAtMs)
      tracker.box.own = undefined;
    tracker.facts.last = transcripts && lastOf(turn, tracker);
    this.lastSeenIn = undefined;
    this.forgetOutdatedEnd();
  }

  private lossOf({ hasLostProgram }: Turn): string | null {
    if (!hasLostProgram) return ((this.lostAtMs = undefined), null);
    this.lostAtMs ??= performance.now();
    const mayExit =
      performance.now() - this.lostAtMs < TASK_FOLLOWS_MS || this.tracker.reporter.hasTaskEnded();
    return mayExit ? null : 'its program ended before the turn did';
  }

  /** How a turn ended stands for the program's state only until that changes again. */
  private forgetOutdatedEnd(): void {
    const { facts, ownStatus, reportedState } = this.tracker;
    const isResting = isBetweenTurns(ownStatus.state);
    if (isResting) this.lastSeenIn ??= reportedState;
    if (this.lastSeenIn !== undefined && (!isResting || reportedState !== this.lastSeenIn))
      facts.last = undefined;
  }

  /** Gives a record to each turn that a person, or the program itself, has begun. */
  private adoptUnprompted(): void {
    const { transcripts, unprompted, records } = this;
    if (this.open.some(({ verdict }) => verdict.state === 'typed')) return;
    const isRecorded = transcripts?.problem === null;
    if (!isRecorded && (this.open.length > 0 || this.exit)) return;
    const found = isRecorded
      ? unprompted.inTranscript(transcripts.turns)
      : unprompted.inReports(this.tracker);
    for (const { text, atMs, isAfterLimit } of found)
      // On a full disk the turn goes unrecorded.
      problemOf(() => {
        const facts = { source: 'terminal', text, at: new Date(atMs).toISOString() } as const;
        const waiting = isAfterLimit ? records.continuation() : undefined;
        const turn = waiting
          ? this.record(waiting, { ...facts, isAfterLimit })
          : this.record(records.store.nextKey(newPromptId()), facts);
        if (turn) this.judge(turn);
      });
  }
}
