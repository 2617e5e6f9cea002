import type { Dialog } from '../../runtime/activity/activity.js';
import type { Size } from '../../runtime/screen/grid.js';
import { linesOfDialog } from '../cli/print-turn.js';
import type { Decision } from './actions.js';
import { titleLine } from './view/panels.js';
import { BOLD, DIM, type Line, RED, wrapWhole, YELLOW } from './view/text.js';

const MARGIN_COLUMNS = 2;
const LEAST_COLUMNS = 10;

/** An agent's request, as it was when the user asked to answer it, and how much of it has been on the screen. */
export class Review {
  private wrapped: { columns: number; lines: Line[] } | undefined;
  private first = 0;
  private pageRows = 0;
  /** So many lines from the top have been drawn, with no gap. */
  private seen = 0;
  private isSeenWhole = false;

  constructor(
    private readonly decision: Decision,
    private readonly name: string,
    private readonly dialog: Dialog,
    private readonly current: () => Dialog | undefined,
  ) {}

  get hasChanged(): boolean {
    const now = this.current();
    return now?.id !== this.dialog.id || now.request !== this.dialog.request;
  }

  /** Keys that were typed ahead of the picture must not answer. */
  get mayAnswer(): boolean {
    return this.isSeenWhole || (this.decision === 'deny' && this.seen > 0);
  }

  /** False if the key is not one that scrolls. */
  scroll(key: string): boolean {
    const page = this.pageRows;
    const rows = new Map(
      Object.entries({ up: -1, k: -1, down: 1, j: 1, pageup: -page, pagedown: page, ' ': page }),
    ).get(key);
    if (rows === undefined) return false;
    // Keys may come faster than pictures, and no line may be skipped.
    this.first = Math.max(0, Math.min(this.first + rows, this.isSeenWhole ? Infinity : this.seen));
    return true;
  }

  /** What it gives counts as seen, so all of it must be drawn. */
  draw({ columns, rows }: Size): Line[] {
    this.pageRows = rows - 2;
    if (this.pageRows < 1 || columns < LEAST_COLUMNS) return [[{ text: 'too small', style: RED }]];
    const lines = this.linesFor(columns);
    this.first = Math.max(0, Math.min(this.first, lines.length - this.pageRows));
    const page = lines.slice(this.first, this.first + this.pageRows);
    const end = this.first + page.length;
    this.seen = Math.max(this.seen, end);
    this.isSeenWhole ||= this.seen === lines.length;
    const range = page.length < lines.length ? `, lines ${this.first + 1}-${end} of ${lines.length}` : '';
    return [
      titleLine(`${this.name} asks (dialog ${this.dialog.id})${range}`, columns),
      ...page,
      this.lastLine(),
    ];
  }

  private lastLine(): Line {
    if (this.hasChanged) return [{ text: 'This dialog has changed or closed. Esc goes back.', style: RED }];
    const question = this.decision === 'allow' ? 'Allow this once? [y/N]' : 'Deny this? [y/N]';
    const text = this.mayAnswer
      ? question
      : 'Space or ↓ shows more. Read to the end to allow it; Esc goes back.';
    return [{ text, style: { ...YELLOW, ...BOLD } }];
  }

  private linesFor(columns: number): Line[] {
    if (this.wrapped?.columns === columns) return this.wrapped.lines;
    // The margin tells a line of the request from one that was only wrapped.
    const lines = linesOfDialog(this.dialog).flatMap((line) =>
      wrapWhole(line, columns - MARGIN_COLUMNS).map((text, index): Line => [
        { text: index === 0 ? '│ ' : '  ', style: DIM },
        { text },
      ]),
    );
    this.wrapped = { columns, lines };
    this.first = this.seen = 0;
    return lines;
  }
}
