import { LONGEST_TIMER_MS } from '../../base/time.js';
import { monotonicMs } from '../../platform/clocks.js';
import { describeExit, type Exit } from '../exit.js';

export interface Job {
  /** On the monotonic clock, which the sender shares. */
  deadlineMs: number | null;
  /** The sender has gone. */
  signal: AbortSignal;
}

/** What keeps a job from going on. `silent`: the program reports no state. `ended`: it has exited. */
export interface Obstacle {
  outcome: 'blocked' | 'silent' | 'ended' | 'timeout';
  message?: string | null;
}

/** For work that no sender waits for. */
export function endlessJob(): Job {
  return { deadlineMs: null, signal: new AbortController().signal };
}

/** The jobs that wait for one terminal, in the order in which they came, and what ends their wait early. */
export class PromptLine {
  private last: Promise<unknown> = Promise.resolve();
  private exit: Exit | undefined;
  private readonly sleepers = new Set<() => void>();

  get hasEnded(): boolean {
    return this.exit !== undefined;
  }

  end(exit: Exit): void {
    this.exit = exit;
    this.wake();
  }

  join(): { before: Promise<unknown>; letNextIn: () => void } {
    const before = this.last;
    let letNextIn = (): void => undefined;
    this.last = Promise.all([before, new Promise<void>((resolve) => (letNextIn = resolve))]).then(
      () => undefined,
    );
    return { before, letNextIn };
  }

  async awaitPlace(job: Job, before: Promise<unknown>): Promise<Obstacle | undefined> {
    let isNext = false;
    void before.then(() => ((isNext = true), this.wake()));
    while (!isNext && !this.interruption(job)) await this.pause(job, Infinity);
    return this.interruption(job);
  }

  interruption({ signal, deadlineMs }: Job): Obstacle | undefined {
    if (this.exit) return { outcome: 'ended', message: describeExit(this.exit) };
    return signal.aborted || monotonicMs() >= (deadlineMs ?? Infinity) ? { outcome: 'timeout' } : undefined;
  }

  /** Until something changes, `ms` have passed, or the job is over. */
  pause({ signal, deadlineMs }: Job, ms: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', wake);
        this.sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(
        wake,
        Math.min(ms, (deadlineMs ?? Infinity) - monotonicMs(), LONGEST_TIMER_MS),
      );
      signal.addEventListener('abort', wake);
      this.sleepers.add(wake);
    });
  }

  wake(): void {
    for (const wake of [...this.sleepers]) wake();
  }
}
