/* Output is handled as Latin-1 here, which has one character for each byte. */

// Anything but text, tabs, line ends, styles, and moving or erasing within the line. The last sequence may be unfinished.
const NOT_PLAIN = /[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f]|\x1b(?!\[[\d;:]*(?:[mCDGKX]|$)|$)/;
const STYLE = /\x1b\[[\d;:]*m/g;
const PLAIN_STYLES = ['\x1b[0m', '\x1b[m'];
const LINE_END = '\r\n';
const LONGEST_LINE = 4096;
const MOST_BYTES = 1024 * 1024;

/**
 * Plain lines that have not been drawn yet. Once enough have come, the first ones could be neither on the screen nor
 * in the scrollback, so only their styles are kept. That holds if the whole screen scrolls.
 */
export class Flood {
  /** Whole lines, oldest first. */
  private readonly blocks: { text: string; lines: number }[] = [];
  private lines = 0;
  private bytes = 0;
  private lastLine = '';
  /** What stands in for the dropped lines. */
  private styles: string | undefined;

  constructor(private readonly linesToKeep: number) {}

  /** False, and nothing is added, if the data must be drawn. */
  add(data: Buffer): boolean {
    if (this.lastLine.length > LONGEST_LINE || this.bytes + (this.styles?.length ?? 0) > MOST_BYTES)
      return false;
    const text = this.lastLine + data.toString('latin1');
    if (NOT_PLAIN.test(text)) return false;
    let [lines, end] = [0, 0];
    for (let at = text.indexOf(LINE_END); at >= 0; at = text.indexOf(LINE_END, end)) {
      lines += 1;
      end = at + LINE_END.length;
    }
    this.lastLine = text.slice(end);
    if (lines > 0) this.blocks.push({ text: text.slice(0, end), lines });
    this.lines += lines;
    this.bytes += end;
    this.dropOldest();
    return true;
  }

  /** Output that leaves a terminal as all that was added would. */
  toOutput(): Buffer {
    const dropped = this.styles === undefined ? '' : this.styles + LINE_END;
    return Buffer.from(dropped + this.blocks.map(({ text }) => text).join('') + this.lastLine, 'latin1');
  }

  private dropOldest(): void {
    const { blocks } = this;
    for (let first = blocks[0]; first && this.lines - first.lines >= this.linesToKeep; first = blocks[0]) {
      const { text, lines } = first;
      blocks.shift();
      this.lines -= lines;
      this.bytes -= text.length;
      const resetAt = PLAIN_STYLES.reduce((at, style) => (at < 0 ? text.lastIndexOf(style) : at), -1);
      const styles = text.slice(Math.max(0, resetAt)).match(STYLE)?.join('') ?? '';
      this.styles = resetAt < 0 ? (this.styles ?? '') + styles : styles;
    }
  }
}
