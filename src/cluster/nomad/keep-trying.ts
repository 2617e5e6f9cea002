import { messageOf } from '../../base/errors.js';
import { sleep } from '../../base/time.js';
import { retryDelayMs } from './back-off.js';

const SLOWEST_RETRY_MS = 5000;

/** Repeats a long poll, from the index that it gave last, until `signal` aborts. A failure is told once, and slows it down. */
export async function keepTrying(
  signal: AbortSignal,
  poll: (after: number) => Promise<number>,
  onFailure: (message: string) => void,
): Promise<void> {
  let [index, said, failures] = [0, '', 0];
  while (!signal.aborted) {
    try {
      index = await poll(index);
      [said, failures] = ['', 0];
    } catch (error) {
      if (signal.aborted) return;
      // After a failure the servers may be others, with a lower index.
      index = 0;
      if (messageOf(error) !== said) onFailure((said = messageOf(error)));
      await Promise.allSettled([sleep(retryDelayMs(failures++, 250, SLOWEST_RETRY_MS), signal)]);
    }
  }
}
