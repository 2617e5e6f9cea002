import fs from 'node:fs';
import { monotonicMs } from '../../platform/clocks.js';
import { stopForBudget } from '../budget/stop.js';
import { logCrash } from '../keeper/crash-log.js';
import type { SpawnPlan } from '../keeper/launch.js';
import { problemOf } from '../prompts/transcripts.js';
import type { ConversationTracker } from './conversation-tracker.js';
import { interrupt } from './interrupter.js';
import { endlessJob } from './prompt-line.js';
import type { ActivityTracker } from './tracker.js';
import type { Turns } from './turns.js';
import type { Typist } from './typist.js';

// The response that spent the budget may be the turn's last, and its answer has been paid for.
const TURN_FINISHES_MS = 1000;
const INTERRUPT_TAKES_MS = 15_000;
// A response that was on its way at the interrupt has been recorded by then.
const LAST_RESPONSE_MS = 3000;
// Each costs a request before it can be interrupted, and a timer or a script may begin them for ever.
const MOST_INTERRUPTS = 4;

/** Ends what one launch spends past its budget: by an interrupt or, where that does not do it, by stopping the launch. */
export class BudgetBrake {
  private interrupts = 0;
  private isInterrupting = false;
  private isStopping = false;
  private busySinceMs: number | undefined;
  /** When it last began to brake. */
  private brakedAtMs: number | undefined;
  /** How things stood once the last response had had its time. */
  private settled: { spent: number; written: number } | undefined;

  constructor(
    private readonly plan: SpawnPlan,
    private readonly tracker: ActivityTracker,
    private readonly turns: Turns,
    private readonly conversations: ConversationTracker | undefined,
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
    this.interrupts = 0;
    this.busySinceMs = this.brakedAtMs = this.settled = undefined;
    if (!this.isInterrupting && !this.isStopping) this.turns.budgetCause = null;
  }

  /** Called again and again while the budget is spent. */
  apply(cause: string, spent: number | null): void {
    if (this.isStopping) return;
    const nowMs = performance.now();
    this.turns.budgetCause = cause;
    this.brakedAtMs ??= nowMs;
    this.turns.look();
    // No key reaches Codex's subagents.
    if (this.hasSubagentsApart || this.spendsOn(spent)) return this.stop();
    if (this.isInterrupting) return;
    if (!this.isBusy) return void (this.busySinceMs = undefined);
    this.busySinceMs ??= nowMs;
    if (this.interrupts === 0 && this.mayBeFinishing && nowMs - this.busySinceMs < TURN_FINISHES_MS) return;
    if ((this.interrupts += 1) > MOST_INTERRUPTS) return this.stop();
    this.brakedAtMs = nowMs;
    this.settled = undefined;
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
    const { workingParts } = this.tracker.records;
    return !!this.turns.transcripts?.logs.some(({ helpers }) =>
      [...helpers].some((id) => workingParts.has(id)),
    );
  }

  private get mayBeFinishing(): boolean {
    const logs = this.turns.transcripts?.logs ?? [];
    return !this.hasHelpers && logs.length > 0 && logs.every((log) => !log.open || log.endsInWords);
  }

  /** The ledger is of all the agent's tasks, so this launch's own transcripts must have grown too. */
  private spendsOn(spent: number | null): boolean {
    const { conversations, brakedAtMs = Infinity } = this;
    if (!conversations || spent === null || performance.now() - brakedAtMs < LAST_RESPONSE_MS) return false;
    let written = 0;
    const problem = problemOf(() => {
      const own = this.isInterrupting ? conversations.openTranscripts() : [];
      for (const path of [...own, ...conversations.helperTranscripts()])
        written += fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    });
    const before = this.settled;
    this.settled = { spent, written };
    return !!before && spent > before.spent && (problem !== null || written > before.written);
  }

  private async interrupt(): Promise<boolean> {
    const { tracker, turns, typist } = this;
    const job = { ...endlessJob(), deadlineMs: monotonicMs() + INTERRUPT_TAKES_MS };
    const stopHelpers = async (): Promise<void> => {
      const keys = tracker.adapter?.stopHelpersKeys;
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
