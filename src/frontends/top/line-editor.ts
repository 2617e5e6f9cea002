import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import type { Press } from './keys.js';
import { BOLD, columnsIn, fit, type Line } from './view/text.js';

// readline would end the line at a newline, so a code point that no text may hold stands in for it.
const NEWLINE = '\ufdd0';
const EDITING_KEY =
  /^(left|right|home|end|backspace|delete|ctrl-(left|right|[abefkuwy])|alt-([bdf]|backspace))$/;

/** One line of input, with readline's editing keys. */
export class LineEditor {
  private readonly readline = createInterface({ input: new PassThrough(), terminal: true });

  constructor(
    private readonly label: string,
    text = '',
  ) {
    this.insert(text);
  }

  get text(): string {
    return this.readline.line.replaceAll(NEWLINE, '\n');
  }

  press({ name, text, key }: Press): void {
    if (text !== '') this.insert(text);
    else if (name === 'enter') this.insert('\n');
    else if (EDITING_KEY.test(name)) this.readline.write(null, key);
  }

  /** The part around the cursor, and the cursor's column. */
  draw(columns: number): { line: Line; column: number } {
    const { line, cursor } = this.readline;
    const shown = (from: number, to: number): string => line.slice(from, to).replaceAll(NEWLINE, '↵');
    const label = fit(this.label, Math.min(columnsIn(this.label), Math.floor(columns / 2)));
    const before = [...shown(Math.max(0, cursor - 2 * columns), cursor)];
    const column = (): number => columnsIn(label + before.join(''));
    while (before.length > 0 && column() >= columns - 1) before.shift();
    const text = before.join('') + shown(cursor, cursor + 2 * columns);
    return { line: [{ text: label, style: BOLD }, { text }], column: column() };
  }

  private insert(text: string): void {
    this.readline.write(text.replace(/[\n\u2028\u2029]/g, NEWLINE));
  }
}
