import { spawnSync } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { atMost } from '../../base/time.js';
import { type ColourPairs, colourPairsIn } from '../../runtime/screen/colours.js';
import type { Size } from '../../runtime/screen/grid.js';
import { KNOWN_MODES } from '../../runtime/screen/modes.js';
import { osc } from '../../runtime/screen/sequences.js';
import { type FoundState, TerminalChanges } from './changes.js';
import { KeyReader } from './key-reader.js';

const COLOUR_SLOTS = ['10', '11', '12', ...Array.from({ length: 16 }, (_, index) => `4;${index}`)];
const ASK_COLOURS = COLOUR_SLOTS.map((slot) => osc(`${slot};?`)).join('');
const ASK_MODES = KNOWN_MODES.map((mode) => `\x1b[${mode}$p`).join('');
// Every terminal answers this one, and answers come in order.
const LAST_QUESTION = '\x1b[c';
const SHORT_PATIENCE_MS = 200;
// Answers that came after the detach would be typed into the user's shell.
const LONG_PATIENCE_MS = 1500;

interface Events {
  keys: [Buffer];
  detach: [];
  focus: [isFocused: boolean];
  colours: [ColourPairs];
  resize: [];
}

interface Listeners {
  data: (bytes: Buffer) => void;
  resize: () => void;
  gone: () => void;
}

/** Listens to a terminal, in raw mode. Gives the function that undoes both. */
export function takeTerminal(
  input: NodeJS.ReadStream,
  output: NodeJS.WriteStream,
  { data, resize, gone }: Listeners,
): () => void {
  output.on('error', gone).on('resize', resize);
  if (input.isTTY) {
    input.on('error', gone).on('end', gone).setRawMode(true);
    // Node's raw mode still turns \n into \r\n, which misplaces the cursor of full-screen programs.
    spawnSync('stty', ['-opost'], { stdio: ['inherit', 'ignore', 'ignore'] });
    input.on('data', data).resume();
  }
  return () => {
    if (input.isTTY) input.setRawMode(false).pause().off('data', data).off('end', gone).off('error', gone);
    // A write that has failed says so only after its callback.
    output.off('resize', resize).write('', () => setImmediate(() => output.off('error', gone)));
  };
}

/** The terminal that `attach` runs in. `close` leaves it as it was found. */
export class UserTerminal extends EventEmitter<Events> {
  private readonly found: FoundState = { modes: new Map(), colours: new Map() };
  private readonly changes = new TerminalChanges(this.found);
  private questions: { answered: Promise<void>; finish: () => void; askedAtMs: number } | undefined;
  private isShowing = false;
  private release: (() => void) | undefined;

  constructor(
    private readonly input: NodeJS.ReadStream,
    private readonly output: NodeJS.WriteStream,
  ) {
    super();
  }

  get size(): Size | null {
    return this.output.isTTY ? { columns: this.output.columns, rows: this.output.rows } : null;
  }

  get colours(): ColourPairs {
    return [...this.found.colours];
  }

  async open(): Promise<void> {
    const { input, output } = this;
    const detach = (): boolean => this.emit('detach');
    const reader = new KeyReader({
      keys: (data) => this.emit('keys', data),
      detach,
      report: (sequence) => this.takeReport(sequence),
    });
    const release = takeTerminal(input, output, {
      data: (bytes) => reader.read(bytes),
      resize: () => this.emit('resize'),
      gone: detach,
    });
    this.release = () => (reader.close(), release());
    this.write('\x1b[22;0t');
    if (!input.isTTY || !output.isTTY) return;
    // A terminal that does not know a question may print a part of it.
    this.ask(ASK_COLOURS + ASK_MODES, '\r\x1b[K');
    await this.answers(SHORT_PATIENCE_MS);
  }

  /** False if the terminal is behind; `drain` on the output then says when it has caught up. */
  show(data: Buffer, isRepaint: boolean): boolean {
    const { output } = this;
    // What the user had on the screen goes into the scrollback, and not under the task's screen.
    const before = this.isShowing
      ? isRepaint
        ? this.changes.undo()
        : ''
      : '\n'.repeat(Math.max(0, (this.size?.rows ?? 0) - 1));
    this.isShowing = true;
    const hasRoom = output.write(before ? Buffer.concat([Buffer.from(before), data]) : data);
    this.changes.note(data);
    return hasRoom;
  }

  /** Puts the cursor on a new line below the task's screen. */
  stopShowing(): void {
    if (this.isShowing && this.output.isTTY)
      this.output.write(`${this.changes.undo()}${this.changes.undoNotices()}\x1b[999;1H\r\n`);
    this.isShowing = false;
  }

  write(text: string): void {
    if (this.output.isTTY) this.output.write(text);
  }

  async close(): Promise<void> {
    await this.answers(LONG_PATIENCE_MS);
    this.stopShowing();
    this.write('\x1b[23;0t');
    this.release?.();
  }

  private ask(questions: string, after = ''): void {
    let finish = (): void => undefined;
    const answered = new Promise<void>((resolve) => (finish = resolve));
    this.questions = { answered, finish, askedAtMs: performance.now() };
    this.output.write(questions + LAST_QUESTION + after);
  }

  private async answers(patienceMs: number): Promise<void> {
    const { questions } = this;
    if (questions) await atMost(questions.askedAtMs + patienceMs - performance.now(), questions.answered);
  }

  private takeReport(sequence: string): boolean {
    if (sequence === '\x1b[I' || sequence === '\x1b[O') return this.emit('focus', sequence === '\x1b[I');
    // The theme has changed. The keeper tells the program, once it knows the new colours.
    if (sequence.startsWith('\x1b[?997;') && this.listenerCount('colours') > 0) {
      if (!this.questions) this.ask(ASK_COLOURS);
      return true;
    }
    if (!this.questions) return false;

    const [, mode, state] = /^\x1b\[(\??\d+);(\d)\$y$/.exec(sequence) ?? [];
    const content = /^\x1b\]([ -~]*)/.exec(sequence)?.[1];
    if (mode !== undefined && state !== '0') this.found.modes.set(mode, state === '1' || state === '3');
    for (const [slot, value] of colourPairsIn(content ?? '')) this.found.colours.set(slot, value);
    if (!/^\x1b\[\?[\d;]*c$/.test(sequence)) return mode !== undefined || content !== undefined;
    this.questions.finish();
    this.questions = undefined;
    this.emit('colours', this.colours);
    return true;
  }
}
