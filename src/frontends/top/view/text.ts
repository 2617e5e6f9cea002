import { escapeControls } from '../../../base/text.js';
import { columnsOf, startWithin } from '../../../runtime/screen/characters.js';

/** Colours are numbers in the terminal's palette of 256. */
export interface Style {
  color?: number;
  bgColor?: number;
  /** The parameters of SGR that set bold, underline and the like. */
  attributes?: number[];
}

export interface Span {
  text: string;
  style?: Style | undefined;
}

export type Line = Span[];

export const BOLD: Style = { attributes: [1] };
export const DIM: Style = { attributes: [2] };
export const INVERSE: Style = { attributes: [7] };
export const RED: Style = { color: 1, ...BOLD };
export const GREEN: Style = { color: 2 };
export const YELLOW: Style = { color: 3 };
export const CYAN: Style = { color: 6 };

/** Text with no control character, and none without a width, such as those that reverse the text's direction. */
export function printable(text: string): string {
  return text.normalize().replace(/[^ -~]/gu, (character) => {
    if (/[\p{Cc}\p{Zl}\p{Zp}]/u.test(character)) return ' ';
    return columnsOf(character) > 0 ? character : '';
  });
}

export function columnsIn(text: string): number {
  return columnsOf(printable(text));
}

/** Exactly so many columns: padded, or cut with an ellipsis. */
export function fit(text: string, columns: number, side: 'left' | 'right' = 'left'): string {
  if (columns <= 0) return '';
  const whole = printable(text);
  const kept = columnsOf(whole) <= columns ? whole : `${startWithin(whole, columns - 1)}…`;
  const padding = ' '.repeat(columns - columnsOf(kept));
  return side === 'left' ? kept + padding : padding + kept;
}

export function fitLine(line: Line, columns: number): Line {
  const fitted = line.map(({ text, style }) => {
    const taken = Math.min(columns, columnsIn(text));
    columns -= taken;
    return { text: fit(text, taken), style };
  });
  return [...fitted, { text: fit('', columns) }];
}

/** Breaks at spaces where it can. The last line is cut if there is more. */
export function wrap(text: string, columns: number, mostLines: number): string[] {
  const lines: string[] = [];
  let rest = printable(text);
  while (lines.length < mostLines - 1 && columnsOf(rest) > columns) {
    const start = startWithin(rest, columns);
    const end = start.lastIndexOf(' ') > start.length / 2 ? start.lastIndexOf(' ') : start.length;
    lines.push(rest.slice(0, end));
    rest = rest.slice(end).trimStart();
  }
  return rest === '' ? lines : [...lines, fit(rest, columns)];
}

/** Drops nothing: spaces stay, and a character that would not show is spelled out. */
export function wrapWhole(text: string, columns: number): string[] {
  const spelled = escapeControls(text.normalize()).replace(/[^ -~]/gu, (character) =>
    printable(character) === character ? character : `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
  const lines: string[] = [];
  let [line, used] = ['', 0];
  for (const character of spelled) {
    const width = columnsOf(character);
    if (used + width > columns) {
      lines.push(line);
      [line, used] = ['', 0];
    }
    line += character;
    used += width;
  }
  return [...lines, line];
}
