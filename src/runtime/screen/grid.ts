import headless from '@xterm/headless';
import { drawCells, styleOf, usedColumns, widthAt } from './cells.js';
import { cellAfter, widthOf } from './characters.js';
import { Links } from './links.js';
import { Printer } from './printer.js';
import { anchorOf, type Point, pointOf } from './reflow.js';
import { MOST_SCROLLBACK_LINES, Scrollback } from './scrollback.js';
import { type Core, FIRST_SET_ID, HAS_EXTRAS, type Line, type ScreenBuffer } from './xterm-parts.js';

export interface Size {
  columns: number;
  rows: number;
}

// xterm decodes into a buffer of up to this length. A parse is never interrupted, so all grids can share one.
const PARSE_BUFFER = new Uint32Array(131_072);

/** The cells and the cursor, kept by a headless xterm. It is given exactly what viewers are given. */
export class Grid {
  readonly scrollback = new Scrollback();
  readonly links = new Links(() => this.usedLinks());
  readonly printer = new Printer({
    add: (text) => (this.unparsed += text),
    room: () => this.size.columns - this.buffer.x,
    // Erasing the last cell does so, in origin mode too.
    stepBack: () => (this.unparsed += '\x1b[X'),
  });
  private readonly xterm: headless.Terminal;
  private readonly core: Core;
  private unparsed = '';
  private output: string | null = '';

  constructor(
    public size: Size,
    private readonly onFault: (error: unknown) => void,
  ) {
    const { columns: cols, rows } = size;
    this.xterm = new headless.Terminal({
      cols,
      rows,
      scrollback: 0,
      reflowCursorLine: true,
      allowProposedApi: true,
      logLevel: 'off',
    });
    this.xterm.unicode.register({ version: 'tenure', wcwidth: widthOf, charProperties: cellAfter });
    this.xterm.unicode.activeVersion = 'tenure';
    this.core = (this.xterm as unknown as { _core: Core })._core;

    const { _inputHandler: input } = this.core;
    input._parseBuffer = PARSE_BUFFER;
    // Character sets never reach the grid, and their handlers take a fifth of its memory.
    const handlers = Object.entries(input._parser._escHandlers);
    input._parser._escHandlers = Object.fromEntries(handlers.filter(([id]) => Number(id) < FIRST_SET_ID));

    const { _oscLinkService: linkTable, _bufferService: service, buffers } = this.core;
    linkTable.registerLink = (link) => this.links.numberOf(link);
    linkTable.addLineToLink = () => undefined;
    const scroll = service.scroll.bind(service);
    service.scroll = (eraseWith, isWrapped) => {
      if (buffers.active === buffers.normal && buffers.normal.scrollTop === 0)
        this.remember(buffers.normal.lines.get(0));
      scroll(eraseWith, isWrapped);
    };
  }

  /** Takes whole controls and sequences. */
  write(sequences: string): void {
    if (sequences === '') return;
    this.printer.interrupt();
    this.unparsed += sequences;
  }

  /** For a sequence that would wipe a viewer's own settings, or that terminals disagree on. */
  writeUnseen(sequences: string): void {
    this.write(sequences);
    this.output = null;
  }

  /** What was written since the last call; null if viewers need a repaint instead. */
  takeOutput(): string | null {
    this.parse();
    const { output } = this;
    this.output = '';
    return output;
  }

  get buffers(): Core['buffers'] {
    this.parse();
    return this.core.buffers;
  }

  get buffer(): ScreenBuffer {
    return this.buffers.active;
  }

  get isAlternate(): boolean {
    return this.buffer === this.buffers.alt;
  }

  /** The sequence that sets the current style. */
  get style(): string {
    this.parse();
    const { fg, bg, extended } = this.core._inputHandler._curAttrData;
    return styleOf(fg, bg, extended._ext);
  }

  /** The sequence that sets the current link. */
  get link(): string {
    this.parse();
    return this.links.start(this.core._inputHandler._curAttrData.extended._urlId);
  }

  /** The sequence that sets the current scrolling region. */
  get region(): string {
    const { scrollTop, scrollBottom } = this.buffer;
    return `\x1b[${scrollTop + 1};${scrollBottom + 1}r`;
  }

  rowsOf({ lines }: ScreenBuffer = this.buffer): Line[] {
    return Array.from({ length: Math.min(lines.length, this.size.rows) }, (_, row) => lines.get(row));
  }

  /** Gives the place on the normal screen to which the text at `saved` has moved. */
  resize(size: Size, saved: Point): Point {
    const { normal, alt } = this.buffers;
    const cursorAnchor = anchorOf(normal, normal, this.size.columns);
    const savedAnchor = anchorOf(normal, saved, this.size.columns);
    this.size = size;
    this.printer.interrupt();
    // Lends xterm a scrollback, to catch the lines that a smaller screen pushes out.
    this.xterm.options.scrollback = MOST_SCROLLBACK_LINES;
    this.xterm.resize(size.columns, size.rows);
    for (let row = 0; row < normal.ybase; row += 1) this.remember(normal.lines.get(row));
    Object.assign(normal, pointOf(normal, cursorAnchor, size.columns));
    const moved = pointOf(normal, savedAnchor, size.columns);
    this.xterm.options.scrollback = 0;
    // An alternate screen that is not in use would keep its old height, and take the rest for scrollback.
    alt.lines.maxLength = size.rows;
    // xterm keeps what lies beyond the new edge of the alternate screen, and half of a wide character on it.
    for (const line of [...this.rowsOf(normal), ...this.rowsOf(alt)]) {
      line.resize(size.columns, normal.getNullCell());
      if (widthAt(line, size.columns - 1) === 2) line.setCell(size.columns - 1, normal.getNullCell());
    }
    return moved;
  }

  clearScrollback(): void {
    this.parse();
    this.scrollback.clear();
  }

  dispose(): void {
    this.xterm.dispose();
  }

  private remember(line: Line): void {
    const drawn = drawCells(line, this.links, { from: 0, to: usedColumns(line), form: 'flowing' });
    this.scrollback.add(drawn, line.isWrapped);
  }

  /** xterm's own write() waits for a timer, and never parses again after it has thrown. */
  parse(): void {
    const { unparsed } = this;
    if (unparsed === '') return;
    this.unparsed = '';
    try {
      this.core._inputHandler.parse(unparsed);
      if (this.output !== null) this.output += unparsed;
    } catch (error) {
      this.core._inputHandler._parser.reset();
      this.output = null;
      this.onFault(error);
    }
  }

  private usedLinks(): Set<number> {
    const used = new Set<number>();
    const { normal, alt } = this.core.buffers;
    for (const line of [...this.rowsOf(normal), ...this.rowsOf(alt)])
      for (let column = 0; column < line.length; column += 1)
        if ((line._data[column * 3 + 2] ?? 0) & HAS_EXTRAS)
          used.add(line._extendedAttrs[column]?._urlId ?? 0);
    return used;
  }
}
