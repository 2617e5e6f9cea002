import type { ScreenBuffer } from './xterm-parts.js';

export interface Point {
  x: number;
  y: number;
}

/** A place in the text, which stays the same when lines are wrapped anew. */
export interface Anchor {
  /** Counts lines, not the rows that they wrap into. */
  line: number;
  offset: number;
}

export function anchorOf({ lines }: ScreenBuffer, { x, y }: Point, columns: number): Anchor {
  const anchor = { line: 0, offset: x };
  for (let row = 1; row <= y; row += 1) {
    const { isWrapped } = lines.get(row);
    anchor.line += isWrapped ? 0 : 1;
    anchor.offset = isWrapped ? anchor.offset + columns : x;
  }
  return anchor;
}

/** The nearest place on the screen. */
export function pointOf({ lines, ybase }: ScreenBuffer, anchor: Anchor, columns: number): Point {
  let { line, offset } = anchor;
  let row = 0;
  for (; line > 0 && row + 1 < lines.length; row += 1) if (!lines.get(row + 1).isWrapped) line -= 1;
  for (; offset >= columns && row + 1 < lines.length && lines.get(row + 1).isWrapped; row += 1)
    offset -= columns;
  return { x: Math.min(offset, columns), y: Math.max(0, row - ybase) };
}
