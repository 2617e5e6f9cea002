import { formatDuration } from '../../../base/units.js';
import { describeNext, firstScheduledAt } from '../../../operations/status/schedules.js';
import { needsPerson, type State } from '../../../operations/status/state.js';
import { restartsOf, startOf } from '../../../operations/status/task-rows.js';
import { wordForTurn } from '../../../operations/status/turns.js';
import { describeChange } from '../../../operations/status/work.js';
import type { Row } from '../../../operations/watch/row.js';
import type { Today } from '../../../operations/usage/today.js';
import type { Change } from '../../../operations/work/size/refresh.js';
import {
  BOLD,
  columnsIn,
  CYAN,
  DIM,
  fit,
  fitLine,
  GREEN,
  INVERSE,
  type Line,
  RED,
  type Style,
  YELLOW,
} from './text.js';

const LEAST_NOTE_COLUMNS = 16;
const LEAST_TASK_COLUMNS = 26;
const MINUTE_MS = 60_000;
const MEBIBYTE = 2 ** 20;

const STYLES: Partial<Record<State, Style>> = {
  done: CYAN,
  working: GREEN,
  starting: YELLOW,
  stopping: YELLOW,
  unknown: YELLOW,
  stopped: DIM,
  asleep: DIM,
  suspended: DIM,
  retired: DIM,
};

/** A row with what is looked up only for those on the screen. */
export interface ShownRow {
  row: Row;
  name: string;
  branch: string | null;
  change: Change | null;
  memory: number | 'unknown' | undefined;
  today?: Today | undefined;
  isSelected: boolean;
}

interface Column {
  heading: string;
  text: (shown: ShownRow) => string;
  least?: number;
  most?: number;
  side?: 'right';
  style?: (row: Row) => Style | undefined;
}

const NODE_COLUMN: Column = { heading: 'NODE', text: ({ row }) => row.elsewhere?.node ?? '', most: 16 };
const TURN_COLUMN: Column = {
  heading: 'TURN',
  text: ({ row }) => (row.turns.lastTurn ? wordForTurn(row.turns.lastTurn) : ''),
};
const CHANGE_COLUMN: Column = { heading: 'CHANGE', text: ({ change }) => describeChange(change) };
const NEXT_COLUMN: Column = {
  heading: 'NEXT',
  text: ({ row }) => describeNext(firstScheduledAt(row.turns.schedules)),
};
const TODAY_COLUMN: Column = { heading: 'TODAY', text: todayText, side: 'right' };
const QUEUE_COLUMN: Column = {
  heading: 'QUEUE',
  text: ({ row }) => String(row.turns.queue?.waiting ?? '?'),
  side: 'right',
};

function tellsOfTurn({ turns: { lastTurn }, state }: Row): boolean {
  return !!lastTurn && ![null, 'done', state].includes(lastTurn.outcome);
}

export function styleOfState(row: Row): Style | undefined {
  return needsPerson(row) ? RED : STYLES[row.state];
}

/** In whole minutes, so that a screen at rest need not be drawn every second. */
export function ageOf(at: string | null | undefined): string {
  if (!at) return '';
  const minutes = Math.floor((Date.now() - Date.parse(at)) / MINUTE_MS);
  return minutes < 1 ? '<1m' : minutes === 1 ? '1m' : formatDuration(minutes * MINUTE_MS);
}

function memoryText({ memory }: ShownRow): string {
  if (typeof memory !== 'number') return memory ? '?' : '';
  if (memory === 0) return '';
  const mebibytes = Math.ceil(memory / MEBIBYTE);
  return mebibytes < 1000 ? `${mebibytes}M` : `${(mebibytes / 1024).toFixed(1)}G`;
}

function todayText({ today }: ShownRow): string {
  if (!today) return '';
  const { tokens, isWhole } = today;
  const [unit, size] =
    tokens < 10_000 ? ['', 1] : tokens < 1e6 ? ['k', 1e3] : tokens < 1e9 ? ['M', 1e6] : ['G', 1e9];
  // Rounded down, so that a lower bound stays one.
  const figure = `${size < 1e6 ? Math.floor(tokens / size) : Math.floor((tokens * 10) / size) / 10}${unit}`;
  return isWhole ? figure : tokens === 0 ? '?' : `${figure}+?`;
}

/** The table's heading and rows, each exactly `width` wide. */
export function tableLines(rows: ShownRow[], width: number): Line[] {
  const columns: Column[] = [
    { heading: 'AGENT', text: ({ name }) => name, most: Math.floor(width / 4) },
    {
      heading: 'STATE',
      text: ({ row }) => `${row.state} ${ageOf(row.since)}`,
      least: 12,
      style: styleOfState,
    },
    ...(rows.some(({ row }) => row.elsewhere) ? [NODE_COLUMN] : []),
    ...(rows.some(({ row }) => tellsOfTurn(row)) ? [TURN_COLUMN] : []),
    ...(rows.some(({ row }) => row.turns.queue?.waiting) ? [QUEUE_COLUMN] : []),
    ...(rows.some(({ row }) => firstScheduledAt(row.turns.schedules)) ? [NEXT_COLUMN] : []),
    ...(rows.some(({ change }) => change) ? [CHANGE_COLUMN] : []),
    ...(rows.some(({ today }) => today) ? [TODAY_COLUMN] : []),
    { heading: 'AGE', text: ({ row }) => ageOf(startOf(row.tasks)), least: 4, side: 'right' },
    { heading: 'BRANCH', text: ({ branch }) => branch ?? '', most: Math.floor(width / 6) },
    { heading: 'MEM', text: memoryText, least: 4, side: 'right' },
    { heading: 'RST', text: ({ row }) => String(restartsOf(row.tasks)), side: 'right' },
  ];
  const sized = columns.map((column) => {
    const { heading, text, least = 0, most = Infinity } = column;
    const widest = Math.min(most, Math.max(least, ...rows.map((shown) => columnsIn(text(shown)))));
    return { ...column, width: Math.max(heading.length, widest) };
  });
  // On a narrow terminal, what is asked matters more than the last columns.
  const used = (): number => sized.reduce((sum, column) => sum + column.width + 1, 3);
  const hasTasks = rows.some(({ row }) => row.asked);
  const leastNote = hasTasks ? LEAST_TASK_COLUMNS : LEAST_NOTE_COLUMNS;
  while (sized.length > 2 && width - used() < leastNote) sized.pop();

  const headings = sized.map((column) => `${fit(column.heading, column.width, column.side)} `).join('');
  const body = rows.map((shown) => {
    const { row, isSelected } = shown;
    const line: Line = [
      { text: isSelected ? '> ' : '  ' },
      ...sized.map((column) => ({
        text: `${fit(column.text(shown), column.width, column.side)} `,
        style: column.style?.(row),
      })),
      { text: ` ${row.note || (row.asked ?? '')}`, style: needsPerson(row) ? YELLOW : DIM },
    ];
    const fitted = fitLine(line, width);
    return isSelected ? fitted.map(({ text }) => ({ text, style: INVERSE })) : fitted;
  });
  return [
    fitLine([{ text: `  ${headings} ${hasTasks ? 'NEEDS, OR TASK' : 'NEEDS'}`, style: BOLD }], width),
    ...body,
  ];
}
