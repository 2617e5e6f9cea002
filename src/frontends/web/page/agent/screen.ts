// Loaded only when a terminal is shown, since xterm.js is most of the page's code.
import { FitAddon } from '@xterm/addon-fit';
import { Terminal } from '@xterm/xterm';
import type { Size } from '../../../../runtime/screen/grid.js';

const FONT = { family: 'ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace', least: 7, most: 14 };
// The width of a cell, as a part of the font's size.
const CELL_WIDTH = 0.61;
const SCROLLBAR_PX = 16;

export interface Keyboard {
  keys: (base64: string) => void;
  resized: (size: Size) => void;
  /** The user wants the focus back for the page. */
  leave: () => void;
}

const toBase64 = (bytes: string): string => btoa(bytes);
const utf8Of = (text: string): string =>
  Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join('');

/** An xterm.js terminal in an element. */
export class Screen {
  private readonly terminal = new Terminal({
    fontFamily: FONT.family,
    theme: { background: '#101114', foreground: '#e4e5e9' },
    screenReaderMode: true,
    // A program can give a link any words.
    linkHandler: { activate: () => undefined },
  });
  private observer: ResizeObserver | undefined;

  constructor(private readonly box: HTMLElement) {
    this.terminal.open(box);
  }

  get size(): Size {
    return { columns: this.terminal.cols, rows: this.terminal.rows };
  }

  /** Keeps to the program's own size, with letters as small as it takes and can still be read. */
  watch({ columns, rows }: Size): void {
    const { terminal } = this;
    terminal.options.disableStdin = true;
    terminal.attachCustomKeyEventHandler(() => false);
    terminal.resize(columns, rows);
    this.follow(() => {
      const fitting = Math.floor((this.box.clientWidth - SCROLLBAR_PX) / columns / CELL_WIDTH);
      terminal.options.fontSize = Math.max(FONT.least, Math.min(FONT.most, fitting));
    });
  }

  /** Takes the size of its element, and passes keys on. */
  takeOver({ keys, resized, leave }: Keyboard): void {
    const { terminal } = this;
    const fit = new FitAddon();
    terminal.loadAddon(fit);
    terminal.options.fontSize = this.box.clientWidth < 600 ? 12 : FONT.most;
    this.follow(() => fit.fit());
    terminal.onResize(() => resized(this.size));
    terminal.onData((text) => keys(toBase64(utf8Of(text))));
    terminal.onBinary((bytes) => keys(toBase64(bytes)));
    terminal.attachCustomKeyEventHandler(
      (event) => !(event.ctrlKey && event.key === '\\') || (leave(), false),
    );
    terminal.focus();
  }

  /** For the keys that a phone lacks. An arrow's bytes depend on a mode that the program sets. */
  press(sequence: string): void {
    const isApplication = this.terminal.modes.applicationCursorKeysMode;
    this.terminal.input(isApplication ? sequence.replace(/^\x1b\[([A-D])$/, '\x1bO$1') : sequence);
  }

  write(base64: string): void {
    this.terminal.write(Uint8Array.from(atob(base64), (character) => character.charCodeAt(0)));
  }

  reset(text = ''): void {
    this.terminal.write(`\x1bc${text.replaceAll('\n', '\r\n')}`);
  }

  close(): void {
    this.observer?.disconnect();
    this.terminal.dispose();
  }

  private follow(adapt: () => void): void {
    adapt();
    (this.observer = new ResizeObserver(adapt)).observe(this.box);
  }
}
