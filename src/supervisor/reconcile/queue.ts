import { LONGEST_TIMER_MS } from '../../base/time.js';

/** Names of agents to check. Duplicates merge, and no agent is worked on twice at once. */
export class AgentQueue {
  private readonly queued = new Set<string>();
  private readonly working = new Map<string, Promise<void>>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private pass: Promise<void> | undefined;
  private isWoken = false;
  private isClosed = false;

  constructor(
    private readonly runPass: (batch: string[]) => Promise<void>,
    private readonly onIdle: () => void,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  add(busId: string): void {
    this.queued.add(busId);
    if (!this.working.has(busId)) this.wake();
  }

  /** Asks for a pass, even if no name is queued. */
  wake(): void {
    this.isWoken = true;
    this.pass ??= this.run();
  }

  busyNow(): Set<string> {
    return new Set(this.working.keys());
  }

  /** `job` gives the milliseconds until the agent is due again, if it is. */
  work(busId: string, job: Promise<number | null>): void {
    clearTimeout(this.timers.get(busId));
    this.timers.delete(busId);
    const finish = (dueInMs: number | null): void => {
      this.working.delete(busId);
      if (this.isClosed) return;
      if (this.queued.has(busId)) this.wake();
      else if (dueInMs !== null) this.addLater(busId, dueInMs);
      this.tellIfIdle();
    };
    // A fault in one agent's work must not end the supervision of the others.
    this.working.set(
      busId,
      job.then(finish, (error) => (this.onFailure(error), finish(null))),
    );
  }

  /** Resolves when the work in hand is done. */
  async close(): Promise<void> {
    this.isClosed = true;
    await this.pass;
    for (const timer of this.timers.values()) clearTimeout(timer);
    await Promise.all(this.working.values());
  }

  private addLater(busId: string, dueInMs: number): void {
    const timer = setTimeout(
      () => {
        this.timers.delete(busId);
        this.add(busId);
      },
      Math.min(dueInMs, LONGEST_TIMER_MS),
    );
    this.timers.set(busId, timer);
  }

  private async run(): Promise<void> {
    do {
      // Events that arrive together share one pass, and with it one scan.
      await new Promise(setImmediate);
      if (this.isClosed) break;
      this.isWoken = false;
      const batch = [...this.queued].filter((busId) => !this.working.has(busId));
      for (const busId of batch) this.queued.delete(busId);
      await this.runPass(batch);
    } while (this.isWoken);
    this.pass = undefined;
    this.tellIfIdle();
  }

  private tellIfIdle(): void {
    if (!this.pass && this.working.size + this.timers.size + this.queued.size === 0) this.onIdle();
  }
}
