import { TenureError } from './errors.js';

/** Node fires a timer at once if its delay is above this. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new TenureError('aborted', 'The wait was aborted; the call can be repeated.');
}

/** Stops waiting for `work`, which must change nothing, as soon as the signal aborts. */
export async function orAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  let abort = (): void => undefined;
  const aborted = new Promise<void>((resolve) => (abort = resolve));
  signal.addEventListener('abort', abort);
  try {
    await Promise.race([work, signal.aborted || aborted]);
    throwIfAborted(signal);
    return await work;
  } finally {
    signal.removeEventListener('abort', abort);
  }
}

export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  throwIfAborted(signal);
  await new Promise<void>((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', finish);
      resolve();
    };
    const timer = setTimeout(finish, Math.min(ms, LONGEST_TIMER_MS));
    signal?.addEventListener('abort', finish);
  });
  throwIfAborted(signal);
}

/** Waits for `promise`, but no longer than `ms`, and leaves no timer behind. */
export async function atMost(ms: number, promise: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((resolve) => (timer = setTimeout(resolve, Math.min(ms, LONGEST_TIMER_MS))));
  await Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

/** How long to wait before checking again: briefly at first, since most waits are short. */
export function pollDelayMs(waitedMs: number): number {
  return Math.min(250, Math.max(3, waitedMs / 4));
}
