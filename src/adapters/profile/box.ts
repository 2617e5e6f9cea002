import { matches, pattern, without } from '../../spec/profile/pattern.js';
import type { BoxRule } from '../../spec/profile/profile.js';
import type { InputBox, ScreenView } from '../screen.js';
import { holds } from './conditions.js';

const MOST_PADDING = 4;

/** Only the lowest line that looks like a box's first counts, since what a model wrote can only be above the box. */
export function findBox(rules: BoxRule[], screen: ScreenView): InputBox | undefined {
  const starts = rules.map((rule) => ({ rule, row: firstRow(rule, screen) }));
  const lowest = Math.max(0, ...starts.map(({ row }) => row));
  for (const { rule, row } of starts) {
    const box = row === lowest ? boxAt(rule, screen, row) : undefined;
    if (box && holds(rule, { screen, box })) return box;
  }
  return undefined;
}

function firstRow(
  { first, above = [], end, atTop, cursor: where }: BoxRule,
  { lines, cursor }: ScreenView,
): number {
  const lastPossible = atTop ? 0 : end && where !== 'inside' && where !== 'last' ? Infinity : cursor.row;
  return lines.findLastIndex(
    (line, row) =>
      row <= lastPossible &&
      matches(first, padded(first, line)) &&
      above.every((source, index) => matches(source, lines[row - 1 - index])),
  );
}

/** A line has lost the spaces at its end, and so an empty box the one after its sign. */
function padded(first: string, line: string): string {
  return first.endsWith(' ') ? `${line} ` : line;
}

function boxAt(rule: BoxRule, screen: ScreenView, row: number): InputBox | undefined {
  const { lines, cursor } = screen;
  const isEnd = (index: number): boolean =>
    index > (rule.cursor === 'last' ? cursor.row : row) &&
    !!rule.end?.every((source, offset) => matches(source, lines[index + offset]));
  const lastRow = rule.end ? lines.findIndex((_, index) => isEnd(index)) - 1 : cursor.row;
  const [line = '', ...rest] = lines.slice(row, Math.max(row, lastRow) + 1);
  const hasCursor = cursor.row >= row && cursor.row <= lastRow && !(rule.atTop && cursor.row === 0);
  const fitsCursor = {
    anywhere: true,
    drawn: true,
    inside: hasCursor,
    last: cursor.row === lastRow,
    visible: hasCursor && cursor.isVisible,
  };
  if (lastRow < row || !fitsCursor[rule.cursor ?? 'anywhere'] || (rule.bright && screen.isDim(row, 0)))
    return undefined;
  // Without an end, only its cursor says that the lines below the first are still the box's.
  const next = rule.next ?? (rule.end ? '' : '^(\\s|$)');
  // A program that only reads lines leaves a long one to the terminal, which goes on at the left edge.
  const isWrapped = (index: number): boolean =>
    !rule.end && rule.next === undefined && index > 0 && !!screen.isWrapped?.(row + index);
  if (!rest.every((one, index) => isWrapped(index + 1) || matches(next, one))) return undefined;

  const sign = pattern(rule.first).exec(padded(rule.first, line));
  const signEnd = (sign?.index ?? 0) + (sign?.[0].length ?? 0);
  // A line has lost the space after its sign while nothing follows that.
  const lacksSpace = signEnd === line.length && cursor.row === row && cursor.column === signEnd + 1;
  // Without a sign, only the cursor shows how far an empty box is padded.
  const isBare = line === '' && cursor.row === row && cursor.column <= MOST_PADDING;
  const column = rule.column ?? (isBare ? cursor.column : signEnd + (rule.gap ?? Number(lacksSpace)));
  const rows = [line, ...rest].map((one, index) =>
    without(rule.frame, isWrapped(index) ? one : one.slice(column)).trimEnd(),
  );
  const text = matches(rule.hint, rows.join(' ').trim()) ? [''] : rows;
  const last = Math.max(0, text.findLastIndex(Boolean));
  const drawn = { row: row + last, column: column + (text[last]?.length ?? 0) };
  return {
    at: rule.at,
    topRow: row - (rule.above?.length ?? 0),
    start: { row, column },
    lastRow,
    text,
    cursor: rule.cursor === 'drawn' ? drawn : cursor,
    isShell: matches(rule.shell, line),
  };
}
