import { StringDecoder } from 'node:string_decoder';
import { Flood } from './flood.js';
import { Grid, type Size } from './grid.js';
import { Interpreter, type ProgramListener } from './interpreter.js';
import { MOST_SCROLLBACK_LINES } from './scrollback.js';
import { SequenceReader } from './sequences.js';
import type { TerminalState } from './state.js';
import { DIM } from './xterm-parts.js';

// One short sequence can touch every cell, so a larger screen reads fewer bytes between looks at the clock.
const BYTES_TIMES_CELLS = 2 ** 20;
const FEWEST_BYTES = 8;
const TURN_MS = 4;
// So much at once may be the start of a flood, which is drawn only this often unless someone looks.
const FLOOD_BYTES = 1024;
const DRAW_FLOOD_AFTER_MS = 200;

export interface ScreenListener extends ProgramListener {
  /** `output` brings a viewer up to date; if it is null, the viewer needs a repaint and the `notices`. */
  changed: (output: string | null, notices: string) => void;
  /** Whether bytes are waiting, so that no more should be written. */
  busy: (isBusy: boolean) => void;
  fault: (error: unknown) => void;
  /** Whether a viewer needs every byte as it comes. */
  isWatched: () => boolean;
}

/** What a terminal would show. It works in short turns, so that no output holds up the other terminals. */
export class Screen {
  private readonly grid: Grid;
  private readonly interpreter: Interpreter;
  private readonly reader: SequenceReader;
  private readonly decoder = new StringDecoder();
  private readonly waiting: (Buffer | (() => void))[] = [];
  private isWorking = false;
  private held: { flood: Flood; timer: NodeJS.Timeout } | undefined;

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
    return this.waiting.length === 0 && !this.held;
  }

  write(data: Buffer): void {
    if (this.hold(data)) return;
    this.release();
    this.enqueue(data);
  }

  /** Runs `read` when everything written so far is on the screen. */
  async whenCurrent<T>(read: () => T): Promise<T> {
    this.release();
    if (!this.isCurrent) await new Promise<void>((resolve) => this.waiting.push(resolve));
    return read();
  }

  resize(size: Size): void {
    this.state.cursor.resizeGrid(size);
  }

  /** `margin` is how many columns to leave out on the right. */
  lines(margin = 0): string[] {
    return this.grid
      .rowsOf()
      .map((line) =>
        line.translateToString(true, 0, margin ? Math.max(0, line.length - margin) : undefined).trimEnd(),
      );
  }

  isWrapped(row: number): boolean {
    return this.grid.rowsOf()[row]?.isWrapped ?? false;
  }

  isDim(row: number, column: number): boolean {
    return ((this.grid.buffer.lines.get(row)._data[column * 3 + 2] ?? 0) & DIM) !== 0;
  }

  dispose(): void {
    this.grid.dispose();
  }

  private hold(data: Buffer): boolean {
    if (this.held) return this.held.flood.add(data);
    if (data.length < FLOOD_BYTES || !this.isCurrent || this.listener.isWatched()) return false;
    const { buffer, size } = this.grid;
    if (!this.reader.isBetweenSequences || buffer.scrollTop > 0 || buffer.scrollBottom < size.rows - 1)
      return false;
    // One screenful takes the cursor to the last row, and another scrolls off what was there before.
    const flood = new Flood(MOST_SCROLLBACK_LINES + 2 * size.rows);
    if (!flood.add(data)) return false;
    this.held = { flood, timer: setTimeout(() => this.release(), DRAW_FLOOD_AFTER_MS) };
    return true;
  }

  /** Starts to draw what was held back. */
  private release(): void {
    const { held } = this;
    if (!held) return;
    this.held = undefined;
    clearTimeout(held.timer);
    this.enqueue(held.flood.toOutput());
  }

  private enqueue(data: Buffer): void {
    this.waiting.push(data);
    if (!this.isWorking) this.work();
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
