import { drawCells, isEmpty, PLAIN, usedColumns, widthAt } from './cells.js';
import type { Grid, Size } from './grid.js';
import { END_OF_LINK } from './links.js';
import { DRAWING_MODES, INSERT, isOnByDefault, setMode, SYNCHRONISED } from './modes.js';
import type { TerminalState } from './state.js';
import type { Line } from './xterm-parts.js';

const CLEAR = '\x1b[H\x1b[2J';

/** Puts a terminal in any state into the one in which it can be drawn on. */
const BEGINNING = [
  '\x18\x1b[?1049l\x1b[r\x1b(B\x0f',
  ...DRAWING_MODES.map((mode) => setMode(mode, mode === SYNCHRONISED || isOnByDefault(mode))),
  PLAIN + END_OF_LINK + CLEAR,
].join('');

/** Output after which a terminal of the same size is as if it had been given everything. */
export function repaint(state: TerminalState, scrollbackSeen: number): string {
  const { grid, modes } = state;
  const { normal, alt } = grid.buffers;
  const older = grid.scrollback.drawSince(scrollbackSeen);
  return [
    BEGINNING,
    older && older + '\n'.repeat(grid.size.rows - 1),
    drawRows(grid, grid.rowsOf(normal)),
    grid.isAlternate ? `\x1b[?1049h${CLEAR}${drawRows(grid, grid.rowsOf(alt))}` : '',
    settings(state) + state.titles.replay(),
    grid.region,
    modes.replay('drawing'),
    placeCursor(state),
  ].join('');
}

function settings({ modes, keys, colours, cursor }: TerminalState): string {
  const shape = cursor.shape ? `\x1b[${cursor.shape} q` : '';
  return modes.replay('other') + keys.replay() + colours.replay() + shape;
}

function drawRows({ size, links }: Grid, rows: Line[]): string {
  const isWrapped = (row: number): boolean => row > 0 && (rows[row]?.isWrapped ?? false);
  // Only a real wrap tells a terminal that two rows are one line, which it needs for copying text.
  const wraps = rows.map((_, row) => (isWrapped(row) ? `\x1b[${row};${size.columns}H  ` : ''));
  const cells = rows.map((line, row) => {
    const to = isWrapped(row + 1) ? size.columns : Math.max(usedColumns(line), isWrapped(row) ? 1 : 0);
    return to === 0 ? '' : `\x1b[${row + 1}H${drawCells(line, links, { from: 0, to, form: 'placed' })}`;
  });
  return [...wraps, ...cells].join('');
}

/** A pending wrap, and a cell that the next mark will join, come about only by writing that cell. */
function placeCursor({ grid, cursor, modes }: TerminalState): string {
  const { x, y, lines } = grid.buffer;
  const pen = grid.style + grid.link;
  const { lastCell } = grid.printer;
  if (x === 0 || (x < grid.size.columns && !lastCell)) return cursor.moveTo(x, y) + pen;

  const line = lines.get(y);
  const from = x > 1 && isEmpty(line, x - 1) && widthAt(line, x - 2) === 2 ? x - 2 : x - 1;
  const room = modes.isOn(INSERT) ? `\x1b[${x - from}P` : '';
  const cell = drawCells(line, grid.links, { from, to: x, form: 'flowing', isOpenEnded: true });
  const text = cell.slice(cell.search(/(?<=^|[m\\])[^\x1b]+$/));
  return cursor.moveTo(from, y) + room + (lastCell && text === lastCell ? pen + lastCell : cell + pen);
}

/** The screen for a terminal of another size, on which the program's own output would wrap and scroll wrongly. */
export interface Frame {
  /** Clears the terminal, and sets all that is not in the cells. */
  setUp: string;
  title: string;
  rows: string[];
  cursor: string;
}

/** If the screen does not fit, it shows the part that has the cursor and the left edge. */
export function frame(state: TerminalState, size: Size): Frame {
  const { grid } = state;
  const { x, y } = grid.buffer;
  const top = Math.max(0, y - size.rows + 1);
  const rows = grid
    .rowsOf()
    .slice(top, top + size.rows)
    .map((line, row) => {
      const to = Math.min(usedColumns(line), size.columns);
      return `\x1b[${row + 1}H\x1b[2K${drawCells(line, grid.links, { from: 0, to, form: 'placed' })}`;
    });
  const screen = grid.isAlternate ? `\x1b[?1049h${CLEAR}` : '';
  return {
    setUp: BEGINNING + screen + settings(state),
    title: state.titles.replay(),
    rows,
    cursor: `\x1b[${y - top + 1};${Math.min(x + 1, grid.size.columns)}H`,
  };
}
