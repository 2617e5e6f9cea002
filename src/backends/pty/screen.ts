import { SerializeAddon } from '@xterm/addon-serialize';
import { Terminal as Xterm } from '@xterm/headless';
import type { ScreenView } from '../../adapters/adapter.js';
import type { TerminalSize } from '../keeper/protocol.js';

// History is in the log; scrollback would multiply a keeper's memory.
const SCROLLBACK_LINES = 0;

const CURSOR_VISIBLE = 25;
const SGR_MOUSE = 1006;
const HYPERLINK = 8;
const PROGRAM_STATUS = 7501;

const DEFAULT_COLOURS = new Map([
  [10, 'rgb:e5e5/e5e5/e5e5'],
  [11, 'rgb:0000/0000/0000'],
]);

/** The parts of xterm that its public interface hides. Its version is pinned for their sake. */
interface XtermCore {
  buffer: { scrollTop: number; scrollBottom: number };
  registerCsiHandler(id: { final: string }, handler: (live: { params: Int32Array }) => boolean): void;
}

export interface ScreenListener {
  /** The terminal's reply to a query. */
  answer: (reply: string) => void;
  /** The text of an OSC 7501 sequence. */
  status: (report: string) => void;
  reset: () => void;
}

/** What a terminal would show, kept by a headless xterm that also answers the task's queries. */
export class Screen {
  private readonly xterm: Xterm;
  private readonly serializer = new SerializeAddon();
  /** State that the serializer leaves out. */
  private readonly privateModes = new Map<number, boolean>();

  constructor(size: TerminalSize, { answer, status, reset }: ScreenListener) {
    this.xterm = new Xterm({
      cols: size.columns,
      rows: size.rows,
      scrollback: SCROLLBACK_LINES,
      allowProposedApi: true,
      logLevel: 'off',
    });
    this.xterm.loadAddon(this.serializer);
    this.xterm.onData(answer);
    this.limitRepeatCounts();
    const { parser } = this.xterm;
    for (const final of ['h', 'l'])
      parser.registerCsiHandler({ prefix: '?', final }, (modes) => {
        for (const mode of [CURSOR_VISIBLE, SGR_MOUSE])
          if (modes.includes(mode)) this.privateModes.set(mode, final === 'h');
        return false;
      });
    parser.registerEscHandler({ final: 'c' }, () => (this.privateModes.clear(), reset(), false));
    parser.registerOscHandler(PROGRAM_STATUS, (data) => {
      // Claude Code reports only to a terminal that answers this.
      if (data === '?') answer(`\x1b]${PROGRAM_STATUS};?\x1b\\`);
      status(data);
      return true;
    });
    // xterm keeps every link until its line scrolls away, so one that is redrawn in place fills the memory.
    parser.registerOscHandler(HYPERLINK, () => true);
    // A headless xterm has no theme, and programs that ask for the colours would wait for an answer.
    for (const [code, colour] of DEFAULT_COLOURS)
      parser.registerOscHandler(code, (data) => {
        if (data === '?') answer(`\x1b]${code};${colour}\x1b\\`);
        return data === '?';
      });
  }

  /** xterm loops as often as a count says, so one huge count would freeze every terminal in the keeper. */
  private limitRepeatCounts(): void {
    for (const final of 'STLMIZb')
      this.core.registerCsiHandler({ final }, ({ params }) => {
        const { rows, cols } = this.xterm;
        params[0] = Math.min(
          params[0] ?? 0,
          'STLM'.includes(final) ? rows : final === 'b' ? rows * cols : cols,
        );
        return false;
      });
  }

  private get core(): XtermCore {
    return (this.xterm as unknown as { _core: XtermCore })._core;
  }

  get modes(): { bracketedPasteMode: boolean; applicationCursorKeysMode: boolean } {
    return this.xterm.modes;
  }

  /** `onParsed` is called once the screen shows `data`, and before it shows anything later. */
  write(data: Uint8Array, onParsed: () => void): void {
    this.xterm.write(data, onParsed);
  }

  /** Runs `read` when everything written so far is on the screen. */
  whenCurrent<T>(read: () => T): Promise<T> {
    return new Promise((resolve) => this.xterm.write(new Uint8Array(0), () => resolve(read())));
  }

  resize({ columns, rows }: TerminalSize): void {
    this.xterm.resize(columns, rows);
  }

  lines(): string[] {
    const buffer = this.xterm.buffer.active;
    return Array.from({ length: this.xterm.rows }, (_, row) =>
      (buffer.getLine(buffer.baseY + row)?.translateToString(true) ?? '').trimEnd(),
    );
  }

  view(): ScreenView {
    const buffer = this.xterm.buffer.active;
    return {
      lines: this.lines(),
      cursor: {
        row: buffer.cursorY,
        column: buffer.cursorX,
        isVisible: this.privateModes.get(CURSOR_VISIBLE) ?? true,
      },
      isDim: (row, column) =>
        Boolean(
          buffer
            .getLine(buffer.baseY + row)
            ?.getCell(column)
            ?.isDim(),
        ),
    };
  }

  /** Escape sequences that draw this screen on a terminal in any state. */
  repaint(): string {
    const modes = [...this.privateModes].map(([mode, isSet]) => `\x1b[?${mode}${isSet ? 'h' : 'l'}`);
    const clear = '\x18\x1b[?1049l\x1b[r\x1b[0m\x1b[H\x1b[2J';
    return `${clear}${this.serializer.serialize({ scrollback: 0 })}${this.scrollRegion()}${modes.join('')}`;
  }

  /** xterm has no public way to read the region, and full-screen programs scroll wrongly without it. */
  private scrollRegion(): string {
    const { scrollTop, scrollBottom } = this.core.buffer;
    if (scrollTop === 0 && scrollBottom === this.xterm.rows - 1) return '';
    const { cursorX, cursorY } = this.xterm.buffer.active;
    return `\x1b[${scrollTop + 1};${scrollBottom + 1}r\x1b[${cursorY + 1};${cursorX + 1}H`;
  }

  dispose(): void {
    this.xterm.dispose();
  }
}
