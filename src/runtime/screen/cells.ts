import { END_OF_LINK, type Links } from './links.js';
import * as xterm from './xterm-parts.js';

/* Turns cells back into the output that draws them. */

export const PLAIN = '\x1b[0m';

/** `base` is 30 for text, 40 for its background and 50 for its underline. */
function colourOf(value: number, base: number): string {
  const index = value & 0xff;
  switch ((value & xterm.COLOUR) >> xterm.COLOUR_KIND_SHIFT) {
    case 0:
      return '';
    case 1:
      return `;${index < 8 ? base + index : base + 52 + index}`;
    case 2:
      return `;${base + 8};5;${index}`;
    default:
      return `;${base + 8};2;${(value >> 16) & 0xff};${(value >> 8) & 0xff};${index}`;
  }
}

function parametersOf(bits: number, flags: readonly (readonly [flag: number, parameter: number])[]): string {
  return flags.reduce((parameters, pair) => (bits & pair[0] ? `${parameters};${pair[1]}` : parameters), '');
}

/** The sequence that sets exactly this style. */
export function styleOf(fg: number, bg: number, underline: number): string {
  let style = '\x1b[0';
  if (fg & ~xterm.COLOUR) style += parametersOf(fg, xterm.FG_FLAGS);
  if (bg & ~xterm.COLOUR) style += parametersOf(bg, xterm.BG_FLAGS);
  const shape = (underline >> xterm.UNDERLINE_STYLE_SHIFT) & 0b111;
  if (fg & xterm.UNDERLINED) style += shape > 1 ? `;4:${shape}` : ';4';
  style += `${colourOf(fg, 30)}${colourOf(bg, 40)}m`;
  // All ones is xterm's default. Apart and with colons, so that a terminal without it skips only this.
  const colour = (underline & xterm.COLOUR) === xterm.COLOUR ? '' : colourOf(underline, 50);
  return colour ? `${style}\x1b[${colour.slice(1).replace(';2;', ';2;;').replaceAll(';', ':')}m` : style;
}

/** Terminals disagree on the width of emoji and of anything combined. */
function isDisputed(content: number): boolean {
  const code = content & xterm.CODE;
  const isEmoji = content >> xterm.WIDTH_SHIFT === 2 && (code < 0x2e80 || code >> 12 === 0x1f);
  return isEmoji || (content & xterm.IS_COMBINED) !== 0;
}

export function isEmpty(line: xterm.Line, column: number): boolean {
  return ((line._data[column * 3] ?? 0) & (xterm.CODE | xterm.IS_COMBINED)) === 0;
}

export function widthAt(line: xterm.Line, column: number): number {
  return (line._data[column * 3] ?? 0) >> xterm.WIDTH_SHIFT;
}

export interface Stretch {
  from: number;
  to: number;
  /**
   * `placed` is for a known place on the screen: it erases empty cells and names columns.
   * `flowing` has spaces for them, and so fits any width.
   */
  form: 'placed' | 'flowing';
  /** Whether to stay in the last cell's style and link. */
  isOpenEnded?: boolean;
}

/** Starts from the plain style. */
export function drawCells(line: xterm.Line, links: Links, { from, to, form, isOpenEnded }: Stretch): string {
  const data = line._data;
  const parts: string[] = [];
  let codes: number[] = [];
  const add = (part: string): void => {
    if (codes.length > 0) parts.push(String.fromCodePoint(...codes));
    codes = [];
    parts.push(part);
  };
  let [lastFg, lastBg, lastUnderline, lastLink] = [0, 0, 0, 0];

  for (let column = from; column < to;) {
    const content = data[column * 3] ?? 0;
    const width = content >> xterm.WIDTH_SHIFT || 1;
    const isBlank = (content & (xterm.CODE | xterm.IS_COMBINED)) === 0 || column + width > to;
    const fg = isBlank ? 0 : (data[column * 3 + 1] ?? 0);
    const bg = (data[column * 3 + 2] ?? 0) & (isBlank ? xterm.COLOUR : -1);
    const extras = bg & xterm.HAS_EXTRAS ? line._extendedAttrs[column] : undefined;
    const underline = extras?._ext ?? 0;
    const link = extras?._urlId ?? 0;
    if (fg !== lastFg || bg !== lastBg || underline !== lastUnderline) add(styleOf(fg, bg, underline));
    if (link !== lastLink) add(links.start(link));
    lastFg = fg;
    lastBg = bg;
    lastUnderline = underline;
    lastLink = link;

    if (isBlank && form === 'placed') {
      const start = column;
      do column += 1;
      while (column < to && isEmpty(line, column) && ((data[column * 3 + 2] ?? 0) & xterm.COLOUR) === bg);
      add(`\x1b[${column - start}X\x1b[${column + 1}G`);
      continue;
    }
    if (isBlank) codes.push(0x20);
    else if (content & xterm.IS_COMBINED) add(line._combined[column] ?? ' ');
    else codes.push(content & xterm.CODE);
    column += isBlank ? 1 : width;
    if (form === 'placed' && column < to && isDisputed(content)) add(`\x1b[${column + 1}G`);
  }
  add(isOpenEnded ? '' : (lastLink ? END_OF_LINK : '') + (lastFg || lastBg ? PLAIN : ''));
  return parts.join('');
}

/** The column after the last one that shows anything. */
export function usedColumns(line: xterm.Line): number {
  let end = line.length;
  while (end > 0 && isEmpty(line, end - 1) && ((line._data[end * 3 - 1] ?? 0) & xterm.COLOUR) === 0) end -= 1;
  return end > 0 && widthAt(line, end - 1) === 2 ? Math.min(end + 1, line.length) : end;
}
