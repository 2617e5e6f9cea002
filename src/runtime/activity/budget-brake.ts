import { monotonicMs } from '../../platform/clocks.js';
import { stopForBudget } from '../budget/stop.js';
import { logCrash } from '../keeper/crash-log.js';
import type { SpawnPlan } from '../keeper/launch.js';
import { interrupt } from './interrupter.js';
import { endlessJob } from './prompt-line.js';
import type { ActivityTracker } from './tracker.js';
import type { Turn } from './turn.js';
import type { Turns } from './turns.js';
import type { Typist } from './typist.js';

// The response that spent the budget may be the turn's last, and its answer has been paid for.
const TURN_FINISHES_MS = 1000;
const INTERRUPT_TAKES_MS = 15_000;
// A response that was on its way at the interrupt has been recorded by then.
const LAST_RESPONSE_MS = 3000;
// Each costs a request before it can be interrupted, and a timer or a script may begin them for ever.
const MOST_LATER_TURNS = 2;
const MOST_INTERRUPTS = 4;

/** Ends what one launch spends past its budget: by an interrupt or, where that does not do it, by stopping the launch. */
export class BudgetBrake {
  private interrupts = 0;
  private isInterrupting = false;
  private isStopping = false;
  private busySinceMs: number | undefined;
  /** When it last began to brake, on the transcripts' clock. */
  private brakedAtMs: number | undefined;
  private latestTurn: Turn | undefined;
  /** Those that have begun since the budget was spent. A quick one is over before any key. */
  private laterTurns = 0;

  constructor(
    private readonly plan: SpawnPlan,
    private readonly tracker: ActivityTracker,
    private readonly turns: Turns,
    private readonly typist: Typist,
  ) {}

  /** The program is in a turn, or has subagents at work. A command's menu and a question spend nothing. */
  get isBusy(): boolean {
    const { ownStatus, hasBeenPrompted } = this.tracker;
    return (
      ownStatus.state === 'working' ||
      (ownStatus.state === 'blocked' && hasBeenPrompted) ||
      this.turns.open.some(({ verdict }) => verdict.state === 'running' || verdict.state === 'handed-off') ||
      this.hasSubagentsApart ||
      this.hasHelpers
    );
  }

  release(): void {
    this.interrupts = this.laterTurns = 0;
    this.busySinceMs = this.brakedAtMs = undefined;
    if (!this.isInterrupting && !this.isStopping) this.turns.budgetCause = null;
  }

  /** Called again and again while the budget is spent. */
  apply(cause: string, lastSpentAt: string | null): void {
    if (this.isStopping) return;
    const nowMs = performance.now();
    this.turns.budgetCause = cause;
    this.turns.look();
    const isLaterTurn = this.brakedAtMs !== undefined && this.turns.latest !== this.latestTurn;
    this.latestTurn = this.turns.latest;
    if (isLaterTurn) this.laterTurns += 1;
    if (isLaterTurn || this.brakedAtMs === undefined) this.brakedAtMs = Date.now();
    // Whatever spends, such as a command in the background that calls a coding agent.
    const spendsOn = Date.parse(lastSpentAt ?? '') > this.brakedAtMs + LAST_RESPONSE_MS;
    if (spendsOn || this.laterTurns > MOST_LATER_TURNS) return this.stop();
    // No key reaches Codex's subagents.
    if (this.hasSubagentsApart) return this.stop();
    if (this.isInterrupting) return;
    // At a usage limit, Claude Code would take the turn up again by itself.
    const waitsToGoOn = this.tracker.adapter?.screen.atLimit(this.tracker.view()) === 'goes-on';
    if (!this.isBusy && !waitsToGoOn) return void (this.busySinceMs = undefined);
    this.busySinceMs ??= nowMs;
    const isFirst = this.interrupts === 0 && this.laterTurns === 0 && !waitsToGoOn;
    if (isFirst && this.mayBeFinishing && nowMs - this.busySinceMs < TURN_FINISHES_MS) return;
    if ((this.interrupts += 1) > MOST_INTERRUPTS) return this.stop();
    this.brakedAtMs = Date.now();
    this.isInterrupting = true;
    this.interrupt()
      .catch((error) => (logCrash('pty', error), false))
      .then((hasTaken) => {
        this.isInterrupting = false;
        if (!hasTaken && this.interrupts > 0 && !this.typist.hasProgramEnded) this.stop();
      }, this.stop.bind(this));
  }

  /** Those that no turn waits for. */
  private get hasSubagentsApart(): boolean {
    return !!this.turns.transcripts?.logs.some(({ subagents }) => subagents.size > 0);
  }

  /** Subagents in the background, which may outlast an interrupted turn. */
  private get hasHelpers(): boolean {
    const { workingParts } = this.tracker;
    return !!this.turns.transcripts?.logs.some(({ helpers }) =>
      [...helpers].some((id) => workingParts.has(id)),
    );
  }

  private get mayBeFinishing(): boolean {
    const logs = this.turns.transcripts?.logs ?? [];
    return !this.hasHelpers && logs.length > 0 && logs.every((log) => !log.open || log.endsInWords);
  }

  private async interrupt(): Promise<boolean> {
    const { tracker, turns, typist } = this;
    const job = { ...endlessJob(), deadlineMs: monotonicMs() + INTERRUPT_TAKES_MS };
    const stopHelpers = async (): Promise<void> => {
      const keys = tracker.adapter?.profile.keys?.['stop-subagents'];
      if (keys && this.hasHelpers && tracker.box.state() !== 'hidden')
        await typist.alone(job, () => typist.press(...keys));
    };
    // First, since the turn's end takes a while to show, and they spend meanwhile.
    await stopHelpers();
    const { outcome } = await interrupt(job, tracker, turns, typist);
    if (outcome === 'timeout' || outcome === 'silent') return false;
    await stopHelpers();
    return typist.until(job, Infinity, () => !this.hasHelpers);
  }

  private stop(): void {
    if (this.isStopping) return;
    this.isStopping = true;
    stopForBudget(this.plan).catch((error) => {
      logCrash('pty', error);
      this.isStopping = false;
    });
  }
}
