import { widthOf } from '../../../runtime/screen/characters.js';

/** Colours are numbers in the terminal's palette of 256. */
export interface Style {
  color?: number;
  bgColor?: number;
  bold?: boolean;
  dim?: boolean;
  italic?: boolean;
  underline?: boolean;
  inverse?: boolean;
  strike?: boolean;
}

export interface Span {
  text: string;
  style?: Style | undefined;
}

export type Line = Span[];

export const RED: Style = { color: 1, bold: true };
export const GREEN: Style = { color: 2 };
export const YELLOW: Style = { color: 3 };
export const CYAN: Style = { color: 6 };
export const DIM: Style = { dim: true };
export const BOLD: Style = { bold: true };

export const isAscii = (text: string): boolean => /^[ -~]*$/.test(text);

export const columnsOfCharacter = (character: string): number => widthOf(character.codePointAt(0) ?? 0);

/** Text with no control character, and one character for each cell, which is all that the display can hold. */
export function printable(text: string): string {
  if (isAscii(text)) return text;
  const characters = [...text.normalize().replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, ' ')];
  return characters.filter((character) => columnsOfCharacter(character) > 0).join('');
}

export function columnsIn(text: string): number {
  if (isAscii(text)) return text.length;
  return [...printable(text)].reduce((sum, character) => sum + columnsOfCharacter(character), 0);
}

/** The longest start of printable text that fits. */
function startOf(text: string, columns: number): string {
  let start = '';
  for (const character of text) {
    columns -= columnsOfCharacter(character);
    if (columns < 0) break;
    start += character;
  }
  return start;
}

/** Exactly so many columns: padded, or cut with an ellipsis. */
export function fit(text: string, columns: number, side: 'left' | 'right' = 'left'): string {
  if (columns <= 0) return '';
  const whole = printable(text);
  const kept = columnsIn(whole) <= columns ? whole : `${startOf(whole, columns - 1)}…`;
  const padding = ' '.repeat(columns - columnsIn(kept));
  return side === 'left' ? kept + padding : padding + kept;
}

export function fitLine(line: Line, columns: number, padding?: Style): Line {
  const fitted = line.map(({ text, style }) => {
    const taken = Math.min(columns, columnsIn(text));
    columns -= taken;
    return { text: fit(text, taken), style };
  });
  return [...fitted, { text: fit('', columns), style: padding }];
}

/** Breaks at spaces where it can. The last line is cut if there is more. */
export function wrap(text: string, columns: number, mostLines: number): string[] {
  const lines: string[] = [];
  let rest = printable(text);
  while (lines.length < mostLines - 1 && columnsIn(rest) > columns) {
    const start = startOf(rest, columns);
    const end = start.lastIndexOf(' ') > start.length / 2 ? start.lastIndexOf(' ') : start.length;
    lines.push(rest.slice(0, end));
    rest = rest.slice(end).trimStart();
  }
  return rest === '' ? lines : [...lines, fit(rest, columns)];
}
