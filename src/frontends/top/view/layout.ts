import type { Size } from '../../../runtime/screen/grid.js';
import { DIM, fitLine, type Line } from './text.js';

/** A task's terminal has this many columns until someone attaches. */
const PREVIEW_COLUMNS = 80;
const BESIDE_FROM_COLUMNS = 2 * PREVIEW_COLUMNS;
const LIST_SHARE_OF_ROWS = 0.4;
const LEAST_ROWS_FOR_PREVIEW = 10;

/** Between a line at the top and one at the foot, the preview is beside the list, or else below it. */
export interface Layout {
  size: Size;
  list: Size;
  preview: Size;
  isBeside: boolean;
}

export function layOut(size: Size, agentCount: number): Layout {
  const { columns } = size;
  const rows = Math.max(0, size.rows - 2);
  if (columns >= BESIDE_FROM_COLUMNS) {
    const preview = { columns: Math.max(PREVIEW_COLUMNS, Math.floor(columns / 2) - 10), rows };
    return { size, list: { columns: columns - preview.columns - 1, rows }, preview, isBeside: true };
  }
  const listRows =
    rows < LEAST_ROWS_FOR_PREVIEW
      ? rows
      : Math.min(Math.max(1, agentCount) + 1, Math.ceil(rows * LIST_SHARE_OF_ROWS));
  return {
    size,
    list: { columns, rows: listRows },
    preview: { columns, rows: rows - listRows },
    isBeside: false,
  };
}

function fill(lines: Line[], { columns, rows }: Size): Line[] {
  return Array.from({ length: rows }, (_, row) => fitLine(lines[row] ?? [], columns));
}

/** The foot may take several lines, and then covers what is above it. */
export function compose(layout: Layout, parts: Record<'head' | 'list' | 'preview' | 'foot', Line[]>): Line[] {
  const { columns, rows } = layout.size;
  const [list, preview] = [fill(parts.list, layout.list), fill(parts.preview, layout.preview)];
  const body = layout.isBeside
    ? list.map((line, row) => [...line, { text: '│', style: DIM }, ...(preview[row] ?? [])])
    : [...list, ...preview];
  const foot = fill(parts.foot, { columns, rows: Math.min(rows, parts.foot.length) });
  return [...[...fill(parts.head, { columns, rows: 1 }), ...body].slice(0, rows - foot.length), ...foot];
}
