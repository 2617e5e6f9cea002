import { eastAsianWidth } from 'get-east-asian-width';

/* How many columns a character takes, and which ones share a cell, as today's terminals have it. */

// The longest emoji has ten.
const MOST_PER_CELL = 12;

const JOINER = 0x200d;
const AS_EMOJI = 0xfe0f;
// A soft hyphen is a format character that is shown.
const NO_WIDTH = /(?!\xad)[\p{Mn}\p{Me}\p{Cf}\u1160-\u11ff]/u;

const WIDTH = 0b11;
const PICTURE = 0b100;
const SKIN_TONE = 0b1000;
const KEYCAP = 0b1_0000;
const KNOWN = 0b10_0000;
const kinds = new Uint8Array(0x110000);

function kindOf(code: number): number {
  if (kinds[code]) return kinds[code];
  const character = String.fromCodePoint(code);
  return (kinds[code] =
    KNOWN |
    (NO_WIDTH.test(character) ? 0 : eastAsianWidth(code)) |
    (/\p{Extended_Pictographic}/u.test(character) ? PICTURE : 0) |
    (/\p{Emoji_Modifier}/u.test(character) ? SKIN_TONE : 0) |
    (/[#*\d]/.test(character) ? KEYCAP : 0));
}

// xterm's form for the state of a cell: whether the last character joined it, its width, and bits of our own.
const JOINED = 1;
const WIDTH_SHIFT = 1;
const IS_PICTURE = 1 << 3;
const IS_KEYCAP = 1 << 4;
const ENDS_IN_JOINER = 1 << 5;
const COUNT_SHIFT = 6;

export function widthOf(code: number): 0 | 1 | 2 {
  return (kindOf(code) & WIDTH) as 0 | 1 | 2;
}

/** The state of the cell that `code` goes into. `before` is that of the last one, or 0 after a control. */
export function cellAfter(code: number, before: number): number {
  const kind = kindOf(code);
  const joins =
    (kind & WIDTH) === 0 ||
    (before & IS_PICTURE && (kind & SKIN_TONE || (kind & PICTURE && before & ENDS_IN_JOINER)));
  if (!joins || before === 0)
    return (
      ((kind & WIDTH) << WIDTH_SHIFT) | (kind & PICTURE ? IS_PICTURE : 0) | (kind & KEYCAP ? IS_KEYCAP : 0)
    );
  const widens = code === AS_EMOJI ? before & (IS_PICTURE | IS_KEYCAP) : kind & WIDTH;
  return (
    JOINED |
    (widens ? 2 << WIDTH_SHIFT : before & (WIDTH << WIDTH_SHIFT)) |
    (before & IS_PICTURE) |
    (code === JOINER ? ENDS_IN_JOINER : 0) |
    (((before >> COUNT_SHIFT) + 1) << COUNT_SHIFT)
  );
}

/** The columns that a cell in this state takes beyond what it took before. */
export function addedColumns(state: number, before: number): number {
  return ((state >> WIDTH_SHIFT) & WIDTH) - (hasJoined(state) ? (before >> WIDTH_SHIFT) & WIDTH : 0);
}

export function hasJoined(state: number): boolean {
  return (state & JOINED) !== 0;
}

export function isOverfull(state: number): boolean {
  return state >> COUNT_SHIFT >= MOST_PER_CELL;
}

/** The columns that text without controls takes. */
export function columnsOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  let columns = 0;
  let before = 0;
  for (const character of text) {
    const state = cellAfter(character.codePointAt(0) ?? 0, before);
    columns += addedColumns(state, before);
    before = state;
  }
  return columns;
}

/** The longest start of text without controls that fits in so many columns. */
export function startWithin(text: string, columns: number): string {
  let start = '';
  let before = 0;
  for (const character of text) {
    const state = cellAfter(character.codePointAt(0) ?? 0, before);
    columns -= addedColumns(state, before);
    if (columns < 0) break;
    start += character;
    before = state;
  }
  return start;
}

// What DEC's line drawing set shows for the characters from ` to ~.
const LINE_DRAWING = '◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·';

export function toLineDrawing(text: string): string {
  return text.replace(/[`-~]/g, (letter) => LINE_DRAWING.charAt(letter.charCodeAt(0) - 0x60));
}
