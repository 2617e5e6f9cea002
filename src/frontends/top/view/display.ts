import kit, { type ScreenBuffer, type Terminal } from 'terminal-kit';
import type { Size } from '../../../runtime/screen/grid.js';
import { BRACKETED_PASTE, setMode, SYNCHRONISED, AUTOWRAP } from '../../../runtime/screen/modes.js';
import { columnsIn, columnsOfCharacter, isAscii, type Line, printable, type Style } from './text.js';

// A serial line or a bare pty says 0 by 0.
const USUAL_SIZE: Size = { columns: 80, rows: 24 };

export interface Picture {
  /** One for each row, as wide as the display. */
  lines: Line[];
  cursor?: { column: number; row: number } | undefined;
}

/** The whole terminal, drawn through terminal-kit, which sends only the cells that have changed. */
export class Display {
  private readonly terminal: Terminal;
  private readonly hasColour = !process.env.NO_COLOR;
  private buffer: ScreenBuffer | undefined;
  private drawn: string[] = [];
  private drawnCursor = '';
  private isOpen = false;

  constructor(
    private readonly input: NodeJS.ReadStream,
    private readonly output: NodeJS.WriteStream,
  ) {
    this.terminal = kit.createTerminal({ stdin: input, stdout: output, generic: 'xterm-256color' });
    this.terminal.shutdown = true;
    output.on('resize', () => (this.buffer = undefined));
    process.on('exit', () => this.close());
  }

  get size(): Size {
    const { columns, rows } = this.output;
    return columns > 0 && rows > 0 ? { columns, rows } : USUAL_SIZE;
  }

  open(): void {
    // Off first, since Node skips a mode that it believes to be set, and a child may have changed it.
    this.input.setRawMode(false).setRawMode(true);
    this.isOpen = true;
    this.buffer = undefined;
    this.setModes(true);
  }

  /** Raw mode stays, so that a key which is meant for the next program cannot become a signal. */
  close(): void {
    if (this.isOpen) this.setModes(false);
    this.isOpen = false;
  }

  draw({ lines, cursor }: Picture): void {
    if (!this.isOpen) return;
    const isFirst = this.buffer === undefined;
    const buffer = (this.buffer ??= this.newBuffer());
    const keys = lines.map((line) => JSON.stringify(line));
    const changed = [...keys.keys()].filter((row) => isFirst || keys[row] !== this.drawn[row]);
    const cursorKey = JSON.stringify(cursor ?? null);
    if (changed.length === 0 && cursorKey === this.drawnCursor) return;
    [this.drawn, this.drawnCursor] = [keys, cursorKey];

    this.output.cork();
    this.output.write(setMode(SYNCHRONISED, true));
    for (const row of changed) this.put(buffer, row, lines[row] ?? []);
    if (isFirst) buffer.draw({ delta: true });
    else
      for (const y of changed)
        buffer.draw({ delta: true, srcClipRect: { x: 0, y, width: this.size.columns, height: 1 } });
    this.terminal.styleReset();
    if (cursor) this.terminal.moveTo(cursor.column + 1, cursor.row + 1);
    this.terminal.hideCursor(!cursor);
    this.output.write(setMode(SYNCHRONISED, false));
    this.output.uncork();
  }

  private setModes(isOn: boolean): void {
    this.terminal.styleReset();
    this.terminal.alternateScreenBuffer(isOn);
    this.terminal.hideCursor(isOn);
    // Without wrapping, a character that is wider than was thought cannot scroll the screen.
    this.output.write(setMode(BRACKETED_PASTE, isOn) + setMode(AUTOWRAP, !isOn));
  }

  private newBuffer(): ScreenBuffer {
    const size = { width: this.size.columns, height: this.size.rows };
    return new kit.ScreenBuffer({ dst: Object.assign(this.terminal, size), ...size });
  }

  private put(buffer: ScreenBuffer, y: number, line: Line): void {
    let x = 0;
    for (const { text, style = {} } of line) {
      buffer.put({ x, y, attr: this.attributesOf(style) }, withAgreedWidths(printable(text)));
      x += columnsIn(text);
    }
  }

  private attributesOf({ color, bgColor, ...rest }: Style): object {
    return {
      ...rest,
      ...(this.hasColour && color !== undefined ? { color } : { defaultColor: true }),
      ...(this.hasColour && bgColor !== undefined ? { bgColor } : { bgDefaultColor: true }),
    };
  }
}

/** terminal-kit has its own table of widths. A character on which it errs would shift the rest of its row. */
function withAgreedWidths(text: string): string {
  if (isAscii(text)) return text;
  return text.replace(/[^ -~]/gu, (character) => {
    const columns = columnsOfCharacter(character);
    return kit.stringWidth(character) === columns ? character : '\ufffd'.padEnd(columns);
  });
}
