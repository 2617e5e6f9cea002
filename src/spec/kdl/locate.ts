import type { Position } from '../types.js';

export type Locate = (offset: number) => Position;

/** Turns offsets into positions by bisection, so that one long line costs no more than many short ones. */
export function locator(text: string): Locate {
  const lineStarts = [0];
  const surrogates: number[] = [];
  for (let offset = 0; offset < text.length; offset++) {
    const unit = text.charCodeAt(offset);
    if (unit === 0x0a || (unit === 0x0d && text[offset + 1] !== '\n')) lineStarts.push(offset + 1);
    else if (unit >= 0xdc00 && unit <= 0xdfff) surrogates.push(offset);
  }
  return (offset) => {
    const line = countBelow(lineStarts, offset + 1);
    const lineStart = lineStarts[line - 1] ?? 0;
    const pairs = countBelow(surrogates, offset) - countBelow(surrogates, lineStart);
    return { line, column: offset - lineStart - pairs + 1 };
  };
}

function countBelow(sorted: number[], limit: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? limit) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}
