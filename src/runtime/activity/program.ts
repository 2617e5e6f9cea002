import type { ScreenView } from '../../adapters/screen.js';
import { toPlainLine } from '../../base/text.js';
import type { Exit } from '../exit.js';
import type { SpawnPlan } from '../keeper/launch.js';
import { Refused, type Reply, type RequestBody } from '../keeper/protocol.js';
import type { Client } from '../keeper/serve.js';
import type { Activity } from './activity.js';
import { Answerer } from './answerer.js';
import { BudgetBrake } from './budget-brake.js';
import { BudgetGuard } from './budget-guard.js';
import { Continuer } from './continuer.js';
import { ConversationTracker } from './conversation-tracker.js';
import { Dozing } from './dozing.js';
import { interrupt } from './interrupter.js';
import { keepBoxClear } from './own-text.js';
import { type Job, PromptLine } from './prompt-line.js';
import { Prompter } from './prompter.js';
import { QueueRunner } from './queue-runner.js';
import { CHECK_REPORTER_EVERY_MS, Reporter } from './reporter.js';
import { StuckWatch } from './stuck-watch.js';
import type { PromptTarget } from './submission.js';
import { ActivityTracker } from './tracker.js';
import { Turns } from './turns.js';
import { Typist } from './typist.js';

// A program that cannot resume says so at once.
const RESUME_FAILS_WITHIN_MS = 10_000;
const MAX_FOLLOWER_BACKLOG_BYTES = 1024 * 1024;
const MOST_FAILURE_CHARACTERS = 300;

/** The program on one terminal, as something that works in turns: its activity, conversation and prompts. */
export class WatchedProgram {
  readonly tracker: ActivityTracker;
  readonly dozing: Dozing;
  private readonly conversations: ConversationTracker | undefined;
  private readonly line = new PromptLine();
  private readonly turns: Turns;
  private readonly typist: Typist;
  private readonly prompter: Prompter;
  private readonly continuer: Continuer;
  private readonly queue: QueueRunner;
  private readonly stuck: StuckWatch;
  private readonly budget: BudgetGuard;
  private readonly followers = new Set<Client>();
  private followTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly plan: SpawnPlan,
    private readonly terminal: PromptTarget & {
      view(): ScreenView;
      pid(): number;
      lastViewedAtMs(): number | null;
    },
  ) {
    const { adapter } = plan;
    this.tracker = new ActivityTracker(
      plan,
      adapter,
      () => terminal.view(),
      new Reporter(() => terminal.pid()),
    );
    this.conversations =
      adapter && !(adapter.lacks.resume && adapter.lacks.transcript)
        ? new ConversationTracker(plan, adapter, this.tracker)
        : undefined;
    const { tracker, line } = this;
    this.turns = new Turns(plan, terminal, tracker, this.conversations);
    this.typist = new Typist(terminal, tracker, line);
    this.prompter = new Prompter(terminal, tracker, this.turns, line);
    this.dozing = new Dozing(plan, tracker, this.turns, this.prompter, this.conversations, () =>
      terminal.lastViewedAtMs(),
    );
    this.continuer = new Continuer(plan, tracker, this.turns, this.typist, this.conversations);
    this.queue = new QueueRunner(plan.runtimeId, tracker, this.turns, this.prompter, line, this.continuer);
    this.stuck = new StuckWatch(plan, tracker, this.turns, this.conversations);
    const brake = new BudgetBrake(plan, tracker, this.turns, this.typist);
    this.budget = new BudgetGuard(plan, tracker, this.turns, brake, () => this.queue.read());
    this.prompter.whyOverBudget = () => this.budget.whyHeld();
    keepBoxClear(terminal, tracker, this.turns, this.typist);
    this.turns.on('verdict', () => this.turns.latest?.verdict.state === 'running' || plan.usage?.read());
    this.turns.on('verdict', () => line.wake());
    tracker.on('change', (activity) => {
      plan.usage?.noteState(tracker.reportedState);
      line.wake();
      for (const client of this.followers) {
        // One that has stopped reading must not fill the keeper's memory. It connects again.
        if (client.socket.writableLength > MAX_FOLLOWER_BACKLOG_BYTES) client.socket.destroy();
        else client.send({ type: 'activity', activity });
      }
    });
  }

  currentActivity(): Activity {
    this.tracker.checkReporter();
    return this.tracker.activity;
  }

  describe(): Pick<Reply<'view'>, 'activity' | 'isReported' | 'reportedKind' | 'launchedWith'> {
    const { reportsItself: isReported, ownStatus } = this.tracker;
    return {
      activity: this.currentActivity(),
      isReported,
      reportedKind: ownStatus.kind,
      launchedWith: this.plan.claim.adapter,
    };
  }

  /** Throws if people and `send` may not type now. */
  admitKeys(): void {
    this.dozing.admit();
    if (this.prompter.isReservedForRestart)
      throw new Refused({ code: 'not-reading', message: 'it is being restarted or merged' });
  }

  noteKeys(data: Buffer): void {
    if (!this.tracker.noteKeys(data)) return;
    this.turns.noteKeys();
    this.dozing.changes.noteKeys(data);
    this.plan.usage?.lookAgain();
    const { lastInterruptAtMs, lastKeyAtMs } = this.tracker.keyboard;
    if (lastInterruptAtMs === lastKeyAtMs && this.continuer.noteInterruption()) this.queue.read();
    // A key may have opened another conversation.
    this.conversations?.checkSoon();
  }

  follow(client: Client): Reply<'follow'> {
    client.send({ type: 'activity', activity: this.currentActivity() });
    this.followers.add(client);
    this.followTimer ??= setInterval(() => this.tracker.checkReporter(), CHECK_REPORTER_EVERY_MS).unref();
    client.socket.once('close', () => {
      this.followers.delete(client);
      if (this.followers.size > 0) return;
      clearInterval(this.followTimer);
      this.followTimer = undefined;
    });
    return {};
  }

  prompt(client: Client, request: RequestBody<'prompt'>): Promise<Reply<'prompt'>> {
    return this.prompter.prompt(client, jobOf(client, request));
  }

  reserve(client: Client, request: RequestBody<'reserve'>): Promise<Reply<'reserve'>> {
    return this.prompter.reserve(client, jobOf(client, request), request);
  }

  doze(client: Client, request: RequestBody<'doze'>): Promise<Reply<'doze'>> {
    return this.dozing.doze(client, jobOf(client, request));
  }

  outcome(client: Client, request: RequestBody<'outcome'>): Promise<Reply<'outcome'>> {
    return this.queue.outcome(jobOf(client, request), request.promptId);
  }

  readQueue(): Reply<'queue'> {
    this.stuck.check();
    this.budget.checkAfter(0);
    this.queue.read();
    return { activity: this.currentActivity() };
  }

  answer(client: Client, request: RequestBody<'answer'>): Promise<Reply<'answer'>> {
    this.admitKeys();
    const { plan, tracker, turns, prompter, typist } = this;
    const { choice } = request;
    if (choice.kind === 'text' || (choice.kind === 'deny' && choice.reason !== null))
      prompter.refuseIfOverBudget();
    return new Answerer(plan, tracker, turns, prompter, typist).answer(jobOf(client, request));
  }

  interrupt(client: Client, request: RequestBody<'interrupt'>): Promise<Reply<'interrupt'>> {
    this.admitKeys();
    return interrupt(jobOf(client, request), this.tracker, this.turns, this.typist);
  }

  /** Called once the screen shows the last output. Gives what it said, if it gave up on resuming. */
  end(exit: Exit): string | undefined {
    const { tracker } = this;
    tracker.close();
    this.stuck.close();
    this.conversations?.close();
    this.budget.close();
    this.line.end(exit);
    this.turns.end(exit);
    this.queue.close();
    for (const client of this.followers)
      client.send({ type: 'ended', exitCode: exit.exitCode, signal: exit.signal });

    // A shell or a launcher reports a signal as 128 and its number, and that is a crash like any other.
    const hasGivenUp = exit.exitCode !== null && exit.exitCode > 0 && exit.exitCode < 128;
    const isEarly =
      tracker.readyAtMs === undefined || performance.now() - tracker.readyAtMs < RESUME_FAILS_WITHIN_MS;
    if (!this.plan.claim.adapter?.resumed || !hasGivenUp || !tracker.isUntouched || !isEarly)
      return undefined;
    return (
      toPlainLine(this.terminal.view().lines.filter(Boolean).slice(-4).join(' '), MOST_FAILURE_CHARACTERS) ||
      'it printed nothing'
    );
  }
}

/** A request lasts only as long as its sender. */
function jobOf<Request extends Pick<Job, 'deadlineMs'>>(client: Client, request: Request): Request & Job {
  const gone = new AbortController();
  client.socket.once('close', () => gone.abort());
  return { ...request, signal: gone.signal };
}
