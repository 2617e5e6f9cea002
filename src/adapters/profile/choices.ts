import { matches, pattern } from '../../spec/profile/pattern.js';
import type { DialogRule } from '../../spec/profile/profile.js';
import type { Choice } from '../screen.js';

/** A dialog's options, which take up the lines from `row` to just before `end`. */
export interface ChoiceList {
  row: number;
  end: number;
  choices: Choice[];
  /** How many have scrolled off above these. */
  hidden?: number;
}

const USUAL_MARKS = '❯›';
// They stand before an option at the edge of a list that scrolls.
const SCROLL_MARKS = '↑↓';

/** The lowest list of the rule's form. What a model wrote can only be above it. */
export function readChoices(lines: string[], { list, options }: DialogRule): ChoiceList | undefined {
  const marks = list?.marks ?? USUAL_MARKS;
  const patterns = options.map((option) => option.pattern);
  if (list?.form === 'digits') return readDigits(lines);
  if (list?.form === 'row') return readRow(lines, patterns);
  if (list?.form === 'aligned') return readAligned(lines, marks);
  if (list?.form === 'field') return readField(lines, marks);
  return list?.form === 'lines'
    ? readLines(lines, marks, patterns, list.wraps)
    : readNumbered(lines, marks, list?.scrolls);
}

function withoutMarks(line: string, marks: string): { column: number; text: string; isSelected: boolean } {
  let column = 0;
  while (column < line.length && ` \u00a0${marks}${SCROLL_MARKS}`.includes(line.charAt(column))) column += 1;
  const isSelected = column > 0 && marks.includes(line.trimStart().charAt(0));
  return { column, text: line.slice(column), isSelected };
}

function readNumbered(lines: string[], marks: string, scrolls: string | undefined): ChoiceList | undefined {
  const items = lines.map((line) => {
    const item = withoutMarks(line, marks);
    const [, number, label = ''] = /^(\d+)\. (.*)$/.exec(item.text) ?? [];
    return { ...item, number: Number(number), label };
  });
  const selected = items.findLastIndex(({ isSelected, number }) => isSelected && number > 0);
  const column = items[selected]?.column ?? NaN;
  const numberAt = (row: number): number => (items[row]?.column === column ? items[row].number : NaN);
  const isFirst = (index: number): boolean =>
    numberAt(index) === 1 || (numberAt(index) > 1 && matches(scrolls, lines[index - 1]));
  const row = lines.findLastIndex((_, index) => index <= selected && isFirst(index));
  if (row < 0) return undefined;
  const hidden = numberAt(row) - 1;
  const choices: Choice[] = [];
  let end = row;
  for (; end < lines.length; end += 1) {
    const line = lines[end] ?? '';
    const last = choices.at(-1);
    if (numberAt(end) === hidden + choices.length + 1)
      choices.push({ label: items[end]?.label ?? '', description: '', isSelected: end === selected });
    else if (last && line.search(/\S/) > column)
      last.description = `${last.description} ${line.trim()}`.trim();
    else break;
  }
  return end > selected ? { row, end, choices, hidden } : undefined;
}

/** Nothing marks the selected option, so each is chosen by its digit. A blank line may stand for a description. */
function readDigits(lines: string[]): ChoiceList | undefined {
  const column = Math.min(...lines.flatMap((line) => /^( *)1\. /.exec(line)?.[1]?.length ?? []));
  if (column === Infinity) return undefined;
  const start = (number: number): string => `${' '.repeat(column)}${number}. `;
  const row = lines.findLastIndex((line) => line.startsWith(start(1)));
  const choices: Choice[] = [];
  let end = row;
  for (; end < lines.length; end += 1) {
    const line = lines[end] ?? '';
    const [last, number] = [choices.at(-1), choices.length + 1];
    if (line.startsWith(start(number))) {
      const digit = number <= 9 ? String(number) : undefined;
      choices.push({ label: line.slice(start(number).length), description: '', isSelected: false, digit });
    } else if (last && (line === '' || line.search(/\S/) > column))
      last.description = `${last.description} ${line.trim()}`.trim();
    else break;
  }
  return { row, end, choices };
}

/** Without numbers, only the rule's own options tell where the list begins and ends. */
function readLines(
  lines: string[],
  marks: string,
  patterns: string[],
  wraps = false,
): ChoiceList | undefined {
  const items = lines.map((line) => withoutMarks(line, marks));
  const isOption = items.map(({ text }) => text !== '' && patterns.some((source) => matches(source, text)));
  const selected = items.findLastIndex(({ isSelected }, index) => isSelected && isOption[index]);
  const row = isOption.lastIndexOf(false, selected) + 1;
  const end = [...isOption, false].indexOf(false, selected);
  if (selected < 0 || end - row < 2) return undefined;
  const choices: Choice[] = [];
  for (const { text, column, isSelected } of items.slice(row, end)) {
    const last = choices.at(-1);
    if (last && wraps && column < (items[selected]?.column ?? 0)) last.label += ` ${text}`;
    else choices.push({ label: text, description: '', isSelected });
  }
  return { row, end, choices };
}

/** Each option starts in the selected one's column, and a line that starts elsewhere goes on with the one above. */
function readAligned(lines: string[], marks: string): ChoiceList | undefined {
  const items = lines.map((line) => withoutMarks(line, marks));
  let lowest: ChoiceList | undefined;
  for (let top = 0, end = 0; top < items.length; top = end + 1) {
    for (end = top; items[end]?.text;) end += 1;
    const block = items.slice(top, end);
    const column = block.find(({ isSelected }) => isSelected)?.column;
    const first = block.findIndex((item) => item.column === column);
    const choices: Choice[] = [];
    for (const { text, column: own, isSelected } of first < 0 ? [] : block.slice(first)) {
      const last = choices.at(-1);
      if (last && own !== column) last.label += ` ${text}`;
      else choices.push({ label: text, description: '', isSelected });
    }
    if (choices.length > 1) lowest = { row: top + first, end, choices };
  }
  return lowest;
}

/** Its only option has what has been typed so far for a description. */
function readField(lines: string[], marks: string): ChoiceList | undefined {
  const row = lines.findLastIndex((line) => withoutMarks(line, marks).isSelected);
  const { text: description } = withoutMarks(lines[row] ?? '', marks);
  return row < 0
    ? undefined
    : { row, end: row + 1, choices: [{ label: 'Text', description, isSelected: true }] };
}

function readRow(lines: string[], patterns: string[]): ChoiceList | undefined {
  const labelsIn = (line: string): string[] =>
    patterns
      .flatMap((source) => {
        const found = pattern(source).exec(line);
        return found?.[0] ? [found] : [];
      })
      .sort((a, b) => a.index - b.index)
      .map(([label]) => label);
  const row = lines.findLastIndex((line) => labelsIn(line).length > 1);
  const choices = labelsIn(lines[row] ?? '').map((label) => ({ label, description: '', isSelected: false }));
  return row < 0 ? undefined : { row, end: row + 1, choices };
}
