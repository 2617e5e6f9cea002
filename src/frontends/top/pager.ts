import type { Size } from '../../runtime/screen/grid.js';
import { titleLine } from './view/panels.js';
import { DIM, type Line, type Span, wrapWhole } from './view/text.js';

/** A text that fills the screen, and scrolls. Long lines are wrapped, so nothing is lost. */
export class Pager {
  private wrapped: { columns: number; lines: Line[] } | undefined;
  private first = 0;
  private pageRows = 1;

  constructor(
    private readonly title: string,
    private readonly text: Span[],
  ) {}

  scroll(key: string): void {
    const page = this.pageRows;
    const steps = { up: -1, k: -1, down: 1, j: 1, pageup: -page, b: -page, pagedown: page, ' ': page };
    const ends = { home: -Infinity, g: -Infinity, end: Infinity, G: Infinity };
    this.moveBy(new Map(Object.entries({ ...steps, ...ends })).get(key) ?? 0);
  }

  draw({ columns, rows }: Size): Line[] {
    this.pageRows = Math.max(1, rows - 2);
    const lines = this.linesFor(columns);
    this.moveBy(0);
    const page = lines.slice(this.first, this.first + this.pageRows);
    const range =
      page.length < lines.length
        ? `lines ${this.first + 1}-${this.first + page.length} of ${lines.length}; ↑ ↓ Space b g G scroll; `
        : '';
    return [titleLine(this.title, columns), ...page, [{ text: `${range}q goes back`, style: DIM }]];
  }

  private moveBy(rows: number): void {
    const last = (this.wrapped?.lines.length ?? 0) - this.pageRows;
    this.first = Math.max(0, Math.min(this.first + rows, last));
  }

  private linesFor(columns: number): Line[] {
    if (this.wrapped?.columns !== columns) {
      const lines = this.text.flatMap(({ text, style }) =>
        wrapWhole(text.replaceAll('\t', '    '), columns).map((part): Line => [{ text: part, style }]),
      );
      this.wrapped = { columns, lines };
    }
    return this.wrapped.lines;
  }
}
