import { createInterface } from 'node:readline';
import { setImmediate as nextTurn } from 'node:timers/promises';

/** A line from the person at the terminal. Empty if they end the input. */
export function readLine(question: string): Promise<string> {
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  return new Promise<string>((resolve) => reader.on('close', () => resolve('')).question(question, resolve))
    .then((line) => line.trim())
    .finally(() => reader.close());
}

/** Keys from before the request was shown must not answer it. Gives whether there were any. */
export async function dropTypedAhead(): Promise<boolean> {
  let chunks = 0;
  const count = (): void => void (chunks += 1);
  // In raw mode, a line that has no end yet can be read too.
  process.stdin.setRawMode(true).on('data', count).resume();
  // It takes two turns of the event loop to be sure of one poll.
  for (let before = -1; before !== chunks; await nextTurn().then(() => nextTurn())) before = chunks;
  process.stdin.off('data', count).pause().setRawMode(false);
  return chunks > 0;
}
