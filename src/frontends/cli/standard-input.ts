import { readUpTo } from '../../base/files.js';

// A byte order mark is dropped, and that must not bring a text that was cut back under its limit.
const MARK_BYTES = 3;

/** It stops once the text is longer than `mostBytes`, since a pipe may have no end. The operation then refuses that. */
export async function readStandardInput(mostBytes: number): Promise<string> {
  return new TextDecoder().decode(await readUpTo(mostBytes + MARK_BYTES, process.stdin));
}
