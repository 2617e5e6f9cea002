export const MOST_SCROLLBACK_LINES = 2000;
const MOST_CHARACTERS = 512 * 1024;

const STYLES_AND_LINKS = /\x1b\[[\d;:]*m|\x1b\]8;[^\x1b]*\x1b\\/g;

interface OldLine {
  drawn: string;
  /** It goes on from the line before. */
  isWrapped: boolean;
}

/** The lines that have left the top of the screen, kept as text: as cells they would take ten times the room. */
export class Scrollback {
  /** How many lines were ever added. */
  total = 0;
  private lines: OldLine[] = [];
  private characters = 0;

  add(drawn: string, isWrapped: boolean): void {
    this.lines.push({ drawn, isWrapped });
    this.total += 1;
    this.characters += drawn.length;
    while (this.lines.length > MOST_SCROLLBACK_LINES || this.characters > MOST_CHARACTERS)
      this.characters -= this.lines.shift()?.drawn.length ?? 0;
  }

  clear(): void {
    this.lines = [];
    this.characters = 0;
  }

  /** Output that prints the lines added since `total` had that value, and leaves the cursor below them. */
  drawSince(total: number): string {
    const lines = this.last(this.total - total);
    return lines.map(({ drawn }, index) => drawn + (lines[index + 1]?.isWrapped ? '' : '\r\n')).join('');
  }

  plainLines(count: number): string[] {
    return this.last(count).map(({ drawn }) => drawn.replace(STYLES_AND_LINKS, '').trimEnd());
  }

  private last(count: number): OldLine[] {
    return count > 0 ? this.lines.slice(-count) : [];
  }
}
