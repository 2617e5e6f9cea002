import fs from 'node:fs';
import { expect } from 'vitest';
import { unlessGone, until } from './processes.js';

/** Every call that changes a file or a process, every scan, and every read of the agent's spec. */
export const stepsOf = (identity) =>
  `^(mkdir|rename|unlink|rmdir|rm|link|writeFile|fsync|kill) |^readdir /proc$|^open .*/${identity}/agent.kdl`;

/** Calls `attempt` with 1, 2, 3... until it says that there was no such step. */
export async function atEveryStep(fewest, attempt) {
  let nth = 1;
  while (await attempt(nth)) nth += 1;
  expect(nth - 1).toBeGreaterThanOrEqual(fewest);
}

/** The step that the program was caught at, or null if it ran to its end. */
export async function caught(handle) {
  await until(() => handle.trapped() || handle.hasEnded);
  return handle.trapped();
}

/** Ages the writer lock, as waiting would. */
export function expireLock(box) {
  unlessGone(() => fs.utimesSync(box.path(box.catalog, '.tenure/writer.lock'), 1, 1));
}
