import { TenureError } from '../../base/errors.js';
import type { OnNode } from '../../base/result.js';
import { pollDelayMs, sleep } from '../../base/time.js';
import { formatDuration } from '../../base/units.js';
import { ANSWER_PATIENCE_MS, findTerminal, isSleepError, withTerminal } from '../../runtime/link.js';
import { columnsOf } from '../../runtime/screen/characters.js';
import { readLastLook } from '../../runtime/sleep/last-look.js';
import { DEFAULT_WAIT_MS } from '../lifecycle/drain.js';
import { TASK, TIMEOUT } from '../table/common-fields.js';
import { count, text } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';

// Even the shortest timeout leaves the keeper time for one answer.
const LEAST_PATIENCE_MS = 3000;

export interface Peeked extends OnNode {
  status: 'ok';
  runtimeId: string;
  columns: number;
  rows: number;
  /** The screen, or the lines asked for, as plain text, without the blank lines at its foot. */
  text: string;
}

export default defineOperation({
  summary: "Print an agent's screen as plain text",
  effect: 'reads',
  onCluster: { nodeOf: 'task' },
  input: {
    task: TASK,
    lines: count('Print the last N lines, with those that have scrolled off', { alias: 'n' }),
    waitFor: text('TEXT', 'First wait until the screen shows this', { flag: 'wait' }),
    timeoutMs: TIMEOUT,
  },

  /** A task's screen. With `waitFor`, it waits for the text, and for the task to run if it does not. */
  async run({ task, lines: count, waitFor, timeoutMs = DEFAULT_WAIT_MS }, { site, signal }): Promise<Peeked> {
    const address = await findTerminal(site, task);
    const { runtimeId } = address;
    const startMs = performance.now();
    let text: string | null = null;
    for (;;) {
      const isLastTry = performance.now() - startMs >= timeoutMs;
      try {
        const patienceMs = Math.min(Math.max(timeoutMs, LEAST_PATIENCE_MS), ANSWER_PATIENCE_MS);
        const { columns, rows, ...shown } =
          readLastLook(address)?.screen ??
          (await withTerminal(
            address,
            (link) =>
              link.ask('peek', { scrollback: count && Math.min(count, Number.MAX_SAFE_INTEGER) }, patienceMs),
            signal,
          ));
        const all = [...(count === undefined ? [] : shown.scrollback), ...shown.lines];
        const used = all.slice(0, all.findLastIndex(Boolean) + 1);
        const lines = used.slice(count === undefined ? 0 : Math.max(0, used.length - count));
        text = lines.join('\n');
        // Padded, since a prompt may end in a space and a long line runs on into the next row.
        const unbroken = lines
          .map((line) => line + ' '.repeat(Math.max(0, columns - columnsOf(line))))
          .join('');
        if (waitFor === undefined || text.includes(waitFor) || unbroken.includes(waitFor))
          return { status: 'ok', runtimeId, columns, rows, text };
      } catch (error) {
        const mayStartYet = error instanceof TenureError && error.code === 'not-running';
        if (isSleepError(error)) continue;
        if (!mayStartYet || waitFor === undefined || isLastTry) throw error;
      }
      if (isLastTry) {
        const message = `${JSON.stringify(waitFor)} did not appear on ${runtimeId} within ${formatDuration(timeoutMs)}.`;
        throw new TenureError('timeout', message, { runtimeId, text });
      }
      await sleep(Math.min(100, pollDelayMs(performance.now() - startMs)), signal);
    }
  },
});
