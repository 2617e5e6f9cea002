import { StringDecoder } from 'node:string_decoder';
import { Grid, type Size } from './grid.js';
import { Interpreter, type ProgramListener } from './interpreter.js';
import { SequenceReader } from './sequences.js';
import type { TerminalState } from './state.js';
import { DIM } from './xterm-parts.js';

// One short sequence can touch every cell, so a larger screen reads fewer bytes between looks at the clock.
const BYTES_TIMES_CELLS = 2 ** 20;
const FEWEST_BYTES = 8;
const TURN_MS = 4;

export interface ScreenListener extends ProgramListener {
  /** `output` brings a viewer up to date; if it is null, the viewer needs a repaint and the `notices`. */
  changed: (output: string | null, notices: string) => void;
  /** Whether bytes are waiting, so that no more should be written. */
  busy: (isBusy: boolean) => void;
  fault: (error: unknown) => void;
}

/** What a terminal would show. It works in short turns, so that no output holds up the other terminals. */
export class Screen {
  private readonly grid: Grid;
  private readonly interpreter: Interpreter;
  private readonly reader: SequenceReader;
  private readonly decoder = new StringDecoder();
  private readonly waiting: (Buffer | (() => void))[] = [];
  private isWorking = false;

  constructor(
    size: Size,
    private readonly listener: ScreenListener,
  ) {
    this.grid = new Grid(size, listener.fault);
    this.interpreter = new Interpreter(this.grid, listener);
    this.reader = new SequenceReader(this.interpreter);
  }

  get state(): TerminalState {
    return this.interpreter.state;
  }

  get isCurrent(): boolean {
    return this.waiting.length === 0;
  }

  write(data: Buffer): void {
    this.waiting.push(data);
    if (!this.isWorking) this.work();
  }

  /** Runs `read` when everything written so far is on the screen. */
  async whenCurrent<T>(read: () => T): Promise<T> {
    if (!this.isCurrent) await new Promise<void>((resolve) => this.waiting.push(resolve));
    return read();
  }

  resize(size: Size): void {
    this.state.cursor.resizeGrid(size);
  }

  lines(): string[] {
    return this.grid.rowsOf().map((line) => line.translateToString(true).trimEnd());
  }

  isDim(row: number, column: number): boolean {
    return ((this.grid.buffer.lines.get(row)._data[column * 3 + 2] ?? 0) & DIM) !== 0;
  }

  dispose(): void {
    this.grid.dispose();
  }

  private work(): void {
    const { grid, interpreter, waiting } = this;
    const untilMs = performance.now() + TURN_MS;
    const bytes = Math.max(
      FEWEST_BYTES,
      Math.floor(BYTES_TIMES_CELLS / (grid.size.columns * grid.size.rows)),
    );
    this.isWorking = true;
    try {
      for (
        let next = waiting.shift();
        next;
        next = performance.now() < untilMs ? waiting.shift() : undefined
      ) {
        if (typeof next === 'function') next();
        else {
          if (next.length > bytes) waiting.unshift(next.subarray(bytes));
          this.reader.read(this.decoder.write(next.subarray(0, bytes)));
          grid.parse();
        }
      }
      const { notices } = interpreter;
      interpreter.notices = '';
      this.listener.changed(grid.takeOutput(), notices);
    } catch (error) {
      this.listener.fault(error);
    }
    // Even with nothing left, a long turn is followed by a break: the next read may come before any other work.
    this.isWorking = waiting.length > 0 || performance.now() > untilMs;
    this.listener.busy(this.isWorking);
    if (this.isWorking) setImmediate(() => this.work());
  }
}
