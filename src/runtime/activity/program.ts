import type { ScreenView } from '../../adapters/adapter.js';
import { ADAPTERS } from '../../adapters/adapters.js';
import { toPlainLine } from '../../base/text.js';
import type { Exit } from '../exit.js';
import type { SpawnPlan } from '../keeper/launch.js';
import { Refused, type Reply, type RequestBody } from '../keeper/protocol.js';
import type { Client } from '../keeper/serve.js';
import type { Activity } from './activity.js';
import { ConversationTracker } from './conversation-tracker.js';
import { Prompter } from './prompter.js';
import { CHECK_REPORTER_EVERY_MS, Reporter } from './reporter.js';
import type { PromptTarget } from './submission.js';
import { ActivityTracker } from './tracker.js';

// A program that cannot resume says so at once.
const RESUME_FAILS_WITHIN_MS = 10_000;
const MAX_FOLLOWER_BACKLOG_BYTES = 1024 * 1024;
const MOST_FAILURE_CHARACTERS = 300;

/** The program on one terminal, as something that works in turns: its activity, conversation and prompts. */
export class WatchedProgram {
  readonly tracker: ActivityTracker;
  private readonly conversations: ConversationTracker | undefined;
  private readonly prompter: Prompter;
  private readonly followers = new Set<Client>();
  private followTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly plan: SpawnPlan,
    private readonly terminal: PromptTarget & { view(): ScreenView; pid(): number },
  ) {
    const adapter = plan.claim.adapter ? ADAPTERS[plan.claim.adapter.name] : undefined;
    this.tracker = new ActivityTracker(
      plan,
      adapter,
      () => terminal.view(),
      new Reporter(() => terminal.pid()),
    );
    this.conversations = adapter && new ConversationTracker(plan, adapter, this.tracker);
    this.prompter = new Prompter(terminal, this.tracker, this.conversations);
    this.tracker.on('change', (activity) => {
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

  /** Throws if people and `send` may not type now. */
  admitKeys(): void {
    if (this.prompter.isReservedForRestart)
      throw new Refused({ code: 'not-reading', message: 'it is being restarted' });
  }

  noteKeys(data: Buffer): void {
    // A key may have opened another conversation.
    if (this.tracker.keyboard.note(data, this.tracker.reportedState === 'blocked'))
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

  async prompt(client: Client, request: RequestBody<'prompt'>): Promise<Reply<'prompt'>> {
    const gone = new AbortController();
    const abort = (): void => gone.abort();
    client.socket.once('close', abort);
    return this.prompter
      .prompt(client, { ...request, signal: gone.signal })
      .finally(() => client.socket.off('close', abort));
  }

  reserve(
    client: Client,
    { deadlineMs, isForPrompt = false }: RequestBody<'reserve'>,
  ): Promise<Reply<'reserve'>> {
    const gone = new AbortController();
    client.socket.once('close', () => gone.abort());
    return this.prompter.reserve(client, { deadlineMs, signal: gone.signal }, isForPrompt);
  }

  /** Called once the screen shows the last output. Gives what it said, if it gave up on resuming. */
  end(exit: Exit): string | undefined {
    const { tracker } = this;
    tracker.close();
    this.conversations?.close();
    this.prompter.end(exit);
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
