import { escapeControls } from '../../base/text.js';
import type { TaskLine } from '../../operations/logs/lines.js';
import { TextAndColours } from './safe-output.js';

const TIME_WIDTH = new Date(0).toISOString().length;
const NEWLINE = Buffer.from('\n');

/** Puts the time and the task's name before lines of logs. */
export class LinePrinter {
  private readonly filters = new Map<string, TextAndColours>();

  constructor(
    private readonly isFiltered: boolean,
    private readonly showsTimes: boolean,
  ) {}

  format(lines: TaskLine[], runtimeIds: string[]): Buffer {
    const width = Math.max(...runtimeIds.map(({ length }) => length));
    const parts = lines.flatMap(({ runtimeId, atMs, bytes, isEvent }) => {
      const time = this.showsTimes
        ? `${(atMs === null ? '-' : new Date(atMs).toISOString()).padEnd(TIME_WIDTH)} `
        : '';
      const prefix = time + (runtimeIds.length > 1 ? `${escapeControls(runtimeId).padEnd(width)} | ` : '');
      if (isEvent) return Buffer.from(`${prefix}-- ${escapeControls(bytes.toString())} --\n`);
      if (!this.isFiltered) return [Buffer.from(prefix), bytes, NEWLINE];

      const filter = this.filters.get(runtimeId) ?? new TextAndColours();
      this.filters.set(runtimeId, filter);
      const text = filter.filter(Buffer.concat([bytes, NEWLINE])).replace(/\r*\n$/, '');
      return Buffer.from(`${prefix}${text.replace(/\r*\n|\r/g, (end) => end + prefix)}\x1b[0m\n`);
    });
    return Buffer.concat(parts);
  }
}
