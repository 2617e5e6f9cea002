import { noteOverBudget, noteRoom } from '../budget/notice.js';
import {
  type BudgetStanding,
  budgetsOf,
  budgetStanding,
  cannotMeasure,
  unmeasured,
} from '../budget/standing.js';
import type { SpawnPlan } from '../keeper/launch.js';
import { dropContinuation } from '../prompts/continuations.js';
import { problemOf } from '../prompts/transcripts.js';
import { readRules, type Rules } from '../rules.js';
import type { UsageMeter } from '../usage/meter.js';
import type { BudgetBrake } from './budget-brake.js';
import type { ActivityTracker } from './tracker.js';
import type { Turns } from './turns.js';

const CHECK_EVERY_MS = { spending: 50, background: 500, resting: 5000 };
// A long ledger must not take more than this share of the keeper's time.
const MOST_SHARE = 0.05;
// Work that the program does not report shows only in the ledger.
const SPENDING_LASTS_MS = 5000;
// A read may fail for a moment, as when the keeper is out of descriptors.
const DOUBT_LASTS_MS = 2000;
const TRANSCRIPT_COMES_MS = 20_000;

/** Holds one launch to its agent's budget. Without one, it reads the rules only in turns. */
export class BudgetGuard {
  /** As they were last read. */
  private rules: Rules | undefined;
  private readonly meters = new Map<string, UsageMeter>();
  private standing: BudgetStanding | undefined;
  /** Why this launch's spending does not reach the ledger. */
  private blindness: string | null = null;
  /** What the journal was last told. Undefined before the first check. */
  private isOver: boolean | undefined;
  private spentAtMs = -Infinity;
  private doubtSinceMs: number | undefined;
  private unseenSinceMs: number | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    private readonly plan: SpawnPlan,
    private readonly tracker: ActivityTracker,
    private readonly turns: Turns,
    private readonly brake: BudgetBrake,
    private readonly onRoom: () => void,
  ) {
    let before = '';
    const checkAtChange = (): void => {
      // Whoever gave it a budget in this turn may have been killed before it told the keeper.
      const period = brake.isBusy && Math.floor(performance.now() / CHECK_EVERY_MS.resting);
      const now = `${period} ${tracker.facts.background.length} ${tracker.knowsProtocol} ${turns.latest?.key.id}`;
      if (now !== before) this.checkAfter(0);
      before = now;
    };
    turns.on('look', checkAtChange);
    // Nothing on the disk tells of it, so its activity must.
    tracker.overrides.push((status) =>
      this.blindness === null || status.state === 'blocked'
        ? status
        : { state: 'blocked', kind: 'budget', message: cannotMeasure(this.blindness) },
    );
    this.checkAfter(0);
  }

  /** Why no prompt may be typed at this instant. */
  whyHeld(): string | null {
    const message = this.measure()?.message ?? null;
    if (message !== null || this.isOver) this.checkAfter(0);
    return message;
  }

  /** Also for when the rules have changed. */
  checkAfter(ms: number): void {
    clearTimeout(this.timer);
    if (!this.isClosed) this.timer = setTimeout(() => this.check(), ms).unref();
  }

  /** Its last response may have spent the budget. */
  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    const standing = this.measure();
    if (!standing?.isOver || standing.spent === null) return;
    this.turns.budgetCause = standing.message;
    this.tell(standing);
  }

  private check(): void {
    const startMs = performance.now();
    const wasHeld = this.standing?.isOver;
    const standing = this.measure();
    const costMs = performance.now() - startMs;
    const isInDoubt = standing?.spent === null && this.blindness === null;
    this.doubtSinceMs = isInDoubt ? (this.doubtSinceMs ?? startMs) : undefined;
    const isFresh = startMs - (this.doubtSinceMs ?? -Infinity) < DOUBT_LASTS_MS;

    if (!standing?.message) {
      this.brake.release();
      if (this.isOver !== false) noteRoom(this.plan.site, this.plan.claim.agent);
      if (this.isOver || wasHeld) this.onRoom();
      this.isOver = false;
    } else if (!isFresh) {
      this.tell(standing);
      if (this.tracker.adapter || this.blindness !== null)
        this.brake.apply(standing.message, standing.lastSpentAt);
    }
    this.tracker.update();
    if (!standing) return;
    // A command that outlasts its turn may call a coding agent.
    if (this.tracker.facts.background.length > 0) this.plan.usage?.lookAgain();
    const isSpending = isFresh || this.brake.isBusy || startMs - this.spentAtMs < SPENDING_LASTS_MS;
    const roomInMs = standing.roomAt === null ? Infinity : Date.parse(standing.roomAt) - Date.now();
    const everyMs = isSpending
      ? costMs / MOST_SHARE
      : Math.min(roomInMs, this.tracker.facts.background.length > 0 ? CHECK_EVERY_MS.background : Infinity);
    this.checkAfter(Math.min(CHECK_EVERY_MS.resting, Math.max(CHECK_EVERY_MS.spending, everyMs)));
  }

  private tell(standing: BudgetStanding): void {
    const { site, claim, runtimeId } = this.plan;
    if (!this.isOver && this.blindness === null) noteOverBudget(site, claim.agent, runtimeId, standing);
    if (standing.spent !== null)
      problemOf(
        () =>
          this.isOver || dropContinuation(this.turns.records.store, runtimeId, 'its budget is spent', true),
      );
    this.isOver = true;
  }

  /** Undefined if it has no budget. */
  private measure(): BudgetStanding | undefined {
    const { site, claim } = this.plan;
    const before = this.standing;
    const problem = problemOf(() => (this.rules = readRules(site, claim.agent)));
    const [budget] = budgetsOf(this.rules ?? {});
    // Rules that have never been read may hold a budget.
    this.blindness = budget ? this.whyBlind() : this.rules ? null : problem;
    if (this.blindness !== null)
      return (this.standing = unmeasured(budget ?? { tokens: 0, perMs: null }, this.blindness));
    if (!budget) this.meters.clear();
    this.standing = budgetStanding(site, claim.agent, this.rules ?? {}, this.meters) ?? undefined;
    if ((this.standing?.spent ?? 0) > (before?.spent ?? Infinity)) this.spentAtMs = performance.now();
    return this.standing;
  }

  private whyBlind(): string | null {
    const { transcripts, latest } = this.turns;
    // A program that reports turns is an agent, and no service.
    if (!transcripts) return this.tracker.knowsProtocol ? 'tenure has no adapter for its program' : null;
    const isUnseen = transcripts.problem !== null || transcripts.paths.length === 0;
    const isWorking = this.tracker.ownStatus.state === 'working';
    this.unseenSinceMs = isUnseen && isWorking ? (this.unseenSinceMs ?? performance.now()) : undefined;
    const ending = latest?.verdict.state === 'ended' ? latest.verdict.ending : undefined;
    const hasSpentUnseen =
      ending?.isUnrecorded ||
      performance.now() - (this.unseenSinceMs ?? Infinity) > TRANSCRIPT_COMES_MS ||
      this.blindness !== null;
    return isUnseen && hasSpentUnseen ? (transcripts.problem ?? 'its program writes no transcript') : null;
  }
}
