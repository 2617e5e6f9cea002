import { TenureError } from '../base/errors.js';
import { asResult, type Failure } from '../base/result.js';
import { pollDelayMs, sleep } from '../base/time.js';
import { formatDuration } from '../base/units.js';
import type { SiteOptions } from '../catalog/site.js';
import { DEFAULT_WAIT_MS } from '../lifecycle/drain.js';
import { ANSWER_PATIENCE_MS, findTerminal, withTerminal } from './link.js';

// Even the shortest timeout leaves the keeper time for one answer.
const LEAST_PATIENCE_MS = 3000;

export interface PeekOptions extends SiteOptions {
  task: string;
  waitFor?: string | undefined;
  timeoutMs?: number | undefined;
}

export interface Peeked {
  schema: 'tenure.peek.v1';
  status: 'ok';
  runtimeId: string;
  columns: number;
  rows: number;
  /** The screen as plain text, without the blank lines at its foot. */
  text: string;
}

export type PeekResult = Peeked | Failure<'tenure.peek.v1'>;

/** A task's screen. With `waitFor`, it waits for the text, and for the task to run if it does not. */
export function peek(options: PeekOptions): Promise<PeekResult> {
  return asResult('tenure.peek.v1', async () => {
    const { waitFor, timeoutMs = DEFAULT_WAIT_MS } = options;
    const address = await findTerminal(options, options.task);
    const { runtimeId } = address;
    const startMs = performance.now();
    let text: string | null = null;
    for (;;) {
      const isLastTry = performance.now() - startMs >= timeoutMs;
      try {
        const { columns, rows, lines } = await withTerminal(address, (link) =>
          link.ask('peek', {}, Math.min(Math.max(timeoutMs, LEAST_PATIENCE_MS), ANSWER_PATIENCE_MS)),
        );
        text = lines.join('\n').trimEnd();
        // Padded, since a prompt may end in a space and a long line runs on into the next row.
        const unbroken = lines.map((line) => line.padEnd(columns)).join('');
        if (waitFor === undefined || text.includes(waitFor) || unbroken.includes(waitFor))
          return { status: 'ok', runtimeId, columns, rows, text };
      } catch (error) {
        const mayStartYet = error instanceof TenureError && error.code === 'not-running';
        if (!mayStartYet || waitFor === undefined || isLastTry) throw error;
      }
      if (isLastTry) {
        const message = `${JSON.stringify(waitFor)} did not appear on ${runtimeId} within ${formatDuration(timeoutMs)}.`;
        throw new TenureError('timeout', message, { runtimeId, text });
      }
      await sleep(Math.min(100, pollDelayMs(performance.now() - startMs)));
    }
  });
}
