import fs from 'node:fs';
import { type AgentCall, recognise } from '../../adapters/recognise.js';
import { SLICE_BYTES } from '../../adapters/transcript-file.js';
import { bestEffort, ifPresent } from '../../base/errors.js';
import type { Site } from '../../catalog/paths.js';
import { ownProcessId, type ProcessId } from '../../platform/proc.js';
import type { TaskKind } from '../../spec/types.js';
import type { Exit } from '../exit.js';
import type { LaunchOrder } from '../keeper/protocol.js';
import { beginLookout, endLookout } from './blind-spots.js';
import { CallWatch, JOB_STARTS_WITHIN_MS, SHORTEST_JOB_MS } from './calls.js';
import { catchUp, orGap } from './catch-up.js';
import { HolderFinder } from './holders.js';
import { appendEntries, type Gap, gap } from './ledger.js';
import { maySpend, whyUnrecorded } from './measurable.js';
import { LATE_LINES_MS, lostTranscript, READ_IN_PART } from './read-span.js';
import { hasEnded, sightingOf } from './sighting.js';
import { SpanKeeper } from './span-keeper.js';
import { readProgress, type Span } from './spans.js';

const UUID = /\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/;
const LOOK_IN_TURN_MS = 200;
// Any command may call a coding agent, also long after its turn.
const LOOK_AT_COMMANDS_MS = 100;
const PIDS_MAY_RETURN_MS = 1000;
// A job reports nothing, and may be over in a moment.
const LOOK_FOR_JOB_MS = { first: 15, later: 200 };
const LOOK_AFTER_KEYS_MS = 300;
// The report of a turn may come after its first response.
const REPORTED_WITHIN_MS = 100;

/** The keeper's part: it notes each conversation that a launch opens, and has the ledger catch up when work ends. */
export class UsageWatch {
  private readonly busId: string;
  private readonly startedAtMs = Date.now();
  private readonly spans: SpanKeeper;
  /** It has no screen, and so reports no turns. */
  private readonly isJob: boolean;
  private readonly calls = new CallWatch();
  private finder: HolderFinder | undefined;
  private state: string | undefined;
  private lookTimer: NodeJS.Timeout | undefined;
  private restTimer: NodeJS.Timeout | undefined;
  private nextSlice: NodeJS.Immediate | undefined;
  private lookedAtMs = Date.now();
  /** A whole job may have gone by between two looks. */
  private wasHeldUp = false;
  /** The turns that have been answered and not checked since: when each ended, and the spans that could have had it. */
  private answered: { atMs: number; spans: Span[] }[] = [];
  private unsavedGaps: Gap[] = [];

  /** Undefined if the launch runs no coding agent. It must be made before the spawn. */
  static of(site: Site, kind: TaskKind, order: LaunchOrder): UsageWatch | undefined {
    const call = recognise(
      { argv: order.argv },
      order.claim.adapter?.name ?? null,
      new Map(order.environment),
    );
    return call && maySpend(call) ? new UsageWatch(site, kind, order, call) : undefined;
  }

  private constructor(
    private readonly site: Site,
    kind: TaskKind,
    private readonly order: LaunchOrder,
    private readonly call: AgentCall,
  ) {
    this.busId = order.claim.agent;
    this.isJob = kind === 'exec' || call.adapter.arguments.isModelJob(call.args);
    const named = UUID.exec(call.args.join(' '))?.[0];
    this.spans = new SpanKeeper(site, {
      busId: this.busId,
      tag: order.tag,
      startedAtMs: this.startedAtMs,
      named,
    });
  }

  begin(program: ProcessId | undefined): void {
    const { site, busId, order } = this;
    this.finder = new HolderFinder(order.tag, program, new Map(order.environment));
    const lookout = {
      fromMs: this.startedAtMs,
      keeper: sightingOf(ownProcessId()),
      program: program ? sightingOf(program) : null,
    };
    if (this.isJob) this.attempt(() => beginLookout(site, busId, order.tag, lookout));
    // The launch before this one may have left its last lines unread.
    this.readSoon();
    if (this.isJob) this.lookIn(LOOK_FOR_JOB_MS.first);
  }

  /** `state` is what the program reports. */
  noteState(state: string): void {
    const previous = this.state;
    this.state = state;
    if (this.isJob || !this.finder || state === previous) return;
    const atMs = Date.now();
    this.look();
    const wasInTurn = previous === 'working' || previous === 'blocked';
    // A quick turn may be reported by its end alone.
    if (!wasInTurn && (state === 'working' || state === 'done'))
      this.spans.noteTurn(atMs - REPORTED_WITHIN_MS);
    // A dialog that closes may bring back the report of an earlier turn.
    if (state === 'done' && previous !== 'blocked') this.noteAnswer(atMs);
    this.save();
    if (state !== 'working') this.restSoon();
  }

  /** Keys may open another conversation. What that spent before them is not this agent's. */
  lookAgain(): void {
    if (!this.isJob && this.finder && this.lookTimer === undefined) this.look(LOOK_AFTER_KEYS_MS);
  }

  /** Before a caller hears that its turn is over, and perhaps deletes the transcript. */
  read(): void {
    if (this.finder) catchUp(this.site, this.busId);
  }

  end({ exitCode }: Exit): void {
    if (!this.finder) return;
    this.finder = undefined;
    clearTimeout(this.lookTimer);
    clearTimeout(this.restTimer);
    const { adapter, args } = this.call;
    const spans = [...this.spans.open];
    const mayBeMissed = exitCode === 0 || this.wasHeldUp || Date.now() - this.lookedAtMs > SHORTEST_JOB_MS;
    const unrecorded = whyUnrecorded(this.call, new Map(this.order.environment));
    if (unrecorded !== null) this.unsavedGaps.push(gap('unrecorded', unrecorded, this.startedAtMs));
    else if (
      adapter.arguments.isModelJob(args) &&
      (this.spans.hasHadAny ? exitCode === 0 && spans.length > 0 : mayBeMissed)
    )
      this.answered.push({ atMs: Date.now(), spans });
    // One that outlives the launch's first process is closed by whoever finds it gone.
    this.spans.end(spans.filter(({ process }) => !process || hasEnded(process)));
    this.rest();
    if (this.isJob && this.unsavedGaps.length === 0)
      this.attempt(() => endLookout(this.site, this.busId, this.order.tag));
  }

  /** Until its transcript has come, or has been given up, the figures are not whole. */
  private noteAnswer(atMs: number): void {
    const turn = { atMs, spans: [...this.spans.open] };
    this.answered.push(turn);
    const isUnread = (): boolean => orGap(atMs, () => this.gapsOf(turn)).length > 0;
    const [first] = turn.spans;
    if (!first || !isUnread()) return;
    this.save();
    this.read();
    if (isUnread()) this.spans.noteAwaited(first, true);
  }

  private look(againWithinMs = Infinity): void {
    if (Date.now() - this.lookedAtMs > PIDS_MAY_RETURN_MS) this.finder?.forgetStrangers();
    this.wasHeldUp ||= Date.now() - this.lookedAtMs > SHORTEST_JOB_MS;
    this.lookedAtMs = Date.now();
    const { hasHadAny } = this.spans;
    bestEffort(() => {
      const holders = this.finder?.find() ?? [];
      const ended = this.spans.update(holders, this.isJob || this.state === 'working');
      this.unsavedGaps.push(...this.calls.update(this.finder?.descendants ?? [], holders));
      // A loop of calls must not put off the check of a turn for ever.
      if (ended.length > 0 && this.answered.length === 0) this.restSoon();
    });
    const isSaved = this.save();
    if (this.isJob && !hasHadAny && this.spans.hasHadAny) this.readInSlices();
    const { adapter, args, isPlain } = this.call;
    // Whoever reads the ledger can follow its only conversation.
    if (
      this.isJob &&
      isSaved &&
      !hasHadAny &&
      this.spans.hasHadAny &&
      isPlain &&
      adapter.arguments.isOneShot(args)
    )
      this.attempt(() => endLookout(this.site, this.busId, this.order.tag));
    this.lookIn(Math.min(againWithinMs, this.nextLookMs()));
  }

  private nextLookMs(): number {
    if (this.calls.isOneStarting) return LOOK_FOR_JOB_MS.first;
    if (!this.isJob && this.finder?.hasCommands) return LOOK_AT_COMMANDS_MS;
    if (!this.isJob) return this.state === 'working' ? LOOK_IN_TURN_MS : Infinity;
    const isStarting = !this.spans.hasHadAny && Date.now() - this.startedAtMs < JOB_STARTS_WITHIN_MS;
    return isStarting ? LOOK_FOR_JOB_MS.first : LOOK_FOR_JOB_MS.later;
  }

  private lookIn(ms: number): void {
    clearTimeout(this.lookTimer);
    this.lookTimer = ms === Infinity ? undefined : setTimeout(() => this.look(), ms).unref();
  }

  /** Reads at once, and again when the program's last lines must be there. */
  private restSoon(): void {
    this.readSoon();
    clearTimeout(this.restTimer);
    const rest = (): void => (this.nextSlice ? this.restSoon() : this.rest());
    this.restTimer = setTimeout(rest, LATE_LINES_MS + 100).unref();
  }

  private readSoon(): void {
    this.nextSlice ??= setImmediate(() => {
      this.nextSlice = undefined;
      this.readInSlices();
    });
  }

  /** For when nobody waits for the figures. */
  private readInSlices(): void {
    if (this.finder && catchUp(this.site, this.busId, SLICE_BYTES).includes(READ_IN_PART)) this.readSoon();
  }

  private rest(): void {
    this.save();
    const doubts = catchUp(this.site, this.busId);
    const turns = this.answered.splice(0);
    for (const turn of turns) this.unsavedGaps.push(...orGap(turn.atMs, () => this.gapsOf(turn)));
    // The gap is in the ledger before the doubt is taken back.
    if (this.save())
      for (const span of turns.flatMap(({ spans }) => spans)) this.spans.noteAwaited(span, false);
    const isAtRest = !this.isJob && this.state !== 'working' && this.state !== 'blocked';
    if (isAtRest && doubts.length === 0) this.spans.noteRest(this.spans.open);
    this.save();
  }

  /** An answer must have left a transcript. */
  private gapsOf({ atMs, spans }: { atMs: number; spans: Span[] }): Gap[] {
    const [first] = spans;
    if (!first) {
      const message = `tenure could not find out in which conversation ${this.call.adapter.title} worked`;
      return [{ ...gap('unrecorded', message, this.startedAtMs, atMs), id: `${atMs} ${message}` }];
    }
    const wasRead = (span: Span): boolean => {
      const beganAtMs = span.turnsAtMs.findLast((turnAtMs) => turnAtMs <= atMs) ?? span.fromMs;
      const { latestMs = 0, cursors = [] } = readProgress(this.site, span) ?? {};
      return latestMs >= beganAtMs || cursors.some(({ path }) => ifPresent(() => fs.statSync(path)));
    };
    return spans.some(wasRead) ? [] : [lostTranscript(first, atMs)];
  }

  private save(): boolean {
    return this.attempt(() => {
      this.spans.save();
      appendEntries(this.site, this.busId, this.unsavedGaps);
      this.unsavedGaps = [];
    });
  }

  private attempt(write: () => void): boolean {
    return orGap(0, () => (write(), [])).length === 0;
  }
}
