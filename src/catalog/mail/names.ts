import { randomInt } from 'node:crypto';
import { TenureError } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import { TIMED_NAME } from '../departures.js';

/* A message, a link or a decision is a file named by its time and six random characters. */

// Without the letters that are easily misread. Readers accept those too.
const ALPHABET = '0123456789abcdefghjkmnpqrstvwxyz';

let lastMs = 0;

export function isFileName(name: string): boolean {
  return TIMED_NAME.test(name);
}

export function checkFileName(name: unknown): asserts name is string {
  if (typeof name === 'string' && isFileName(name)) return;
  throw new TenureError(
    'usage',
    `${JSON.stringify(name)} is not a file name such as 1767225600000-k3x9ab.md, which ls gives.`,
  );
}

function toName(timeMs: number, randomByte: (index: number) => number): string {
  const id = Array.from({ length: 6 }, (_, index) => ALPHABET[randomByte(index) % ALPHABET.length]);
  return `${String(timeMs).padStart(13, '0')}-${id.join('')}.md`;
}

/** What one process writes within a millisecond still sorts in order. */
export function newFileName(): string {
  const nowMs = Date.now();
  // A clock that was set back is followed.
  lastMs = nowMs > lastMs || nowMs < lastMs - 1000 ? nowMs : lastMs + 1;
  return toName(lastMs, () => randomInt(256));
}

/** The same name each time, so that a writer who was killed can repeat the write. */
export function fileNameFor(timeMs: number, occasion: string): string {
  const bytes = Buffer.from(sha256(occasion), 'hex');
  return toName(timeMs, (index) => bytes[index] ?? 0);
}

export function timeOf(name: string): number {
  return Number(name.slice(0, 13));
}

export function idOf(name: string): string {
  return name.slice(14, 20);
}
