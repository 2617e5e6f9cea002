import { PLAIN } from '../../../runtime/screen/cells.js';
import type { Size } from '../../../runtime/screen/grid.js';
import {
  AUTOWRAP,
  BRACKETED_PASTE,
  CURSOR_VISIBLE,
  setMode,
  SYNCHRONISED,
} from '../../../runtime/screen/modes.js';
import { columnsIn, type Line, printable, type Style } from './text.js';

// A serial line or a bare pty says 0 by 0.
const USUAL_SIZE: Size = { columns: 80, rows: 24 };
const ALTERNATE_SCREEN = '?1049';
const ERASE_ROW = '\x1b[2K';

export interface Picture {
  /** One for each row, as wide as the display. */
  lines: Line[];
  cursor?: { column: number; row: number } | undefined;
}

const moveTo = (column: number, row: number): string => `\x1b[${row + 1};${column + 1}H`;

/** The whole terminal. Only the rows that have changed are sent. */
export class Display {
  private drawn: string[] = [];
  private drawnCursor = '';
  private isOpen = false;

  constructor(
    private readonly input: NodeJS.ReadStream,
    private readonly output: NodeJS.WriteStream,
    private readonly hasColour: boolean,
  ) {}

  get size(): Size {
    const { columns, rows } = this.output;
    return columns > 0 && rows > 0 ? { columns, rows } : USUAL_SIZE;
  }

  open(): void {
    // Off first, since Node skips a mode that it believes to be set, and a child may have changed it.
    this.input.setRawMode(false).setRawMode(true);
    this.isOpen = true;
    this.forget();
    this.setModes(true);
  }

  /** Raw mode stays, so that a key which is meant for the next program cannot become a signal. */
  close(): void {
    if (this.isOpen) this.setModes(false);
    this.isOpen = false;
  }

  /** The next picture is drawn whole. */
  forget(): void {
    this.drawn = [];
  }

  draw({ lines, cursor }: Picture): void {
    if (!this.isOpen) return;
    const rows = lines.map((line, row) => this.drawRow(line, row));
    const changes = rows.filter((text, row) => text !== this.drawn[row]).join('');
    const placing = (cursor ? moveTo(cursor.column, cursor.row) : '') + setMode(CURSOR_VISIBLE, !!cursor);
    if (changes === '' && placing === this.drawnCursor) return;
    [this.drawn, this.drawnCursor] = [rows, placing];
    this.output.write(setMode(SYNCHRONISED, true) + changes + placing + setMode(SYNCHRONISED, false));
  }

  private setModes(isOn: boolean): void {
    const screen = PLAIN + setMode(ALTERNATE_SCREEN, isOn) + setMode(CURSOR_VISIBLE, !isOn);
    // Without wrapping, a character that is wider than was thought cannot scroll the screen.
    this.output.write(screen + setMode(BRACKETED_PASTE, isOn) + setMode(AUTOWRAP, !isOn));
  }

  /** Each span is placed, so a terminal that disagrees on a character's width shifts only the rest of that span. */
  private drawRow(line: Line, row: number): string {
    let drawn = moveTo(0, row) + ERASE_ROW;
    let column = 0;
    for (const { text, style = {} } of line) {
      if (text !== '') drawn += moveTo(column, row) + this.setStyle(style) + printable(text);
      column += columnsIn(text);
    }
    return drawn + PLAIN;
  }

  private setStyle({ attributes = [], color, bgColor }: Style): string {
    const colour = (base: number, index: number | undefined): number[] =>
      this.hasColour && index !== undefined ? [base, 5, index] : [];
    return `\x1b[${[0, ...attributes, ...colour(38, color), ...colour(48, bgColor)].join(';')}m`;
  }
}
