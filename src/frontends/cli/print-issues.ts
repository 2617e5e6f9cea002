import { escapeControls } from '../../base/text.js';
import type { SpecIssue } from '../../catalog/issue.js';
import { readSpecFile } from '../../catalog/spec-file.js';
import { columnsOf } from '../../runtime/screen/characters.js';
import type { Cell } from './output.js';

const CONTEXT_CHARACTERS = 60;
const LINE_BREAK = /\r\n|[\n\r\v\f\x85\u2028\u2029]/;

/** Each issue with its source line and a caret. */
export function printIssues(issues: SpecIssue[], print: (...cells: Cell[]) => void): void {
  const sources = new Map<string, string[][]>();
  for (const { severity, code, path, line, column, message } of issues) {
    const label = {
      text: severity === 'error' ? 'error' : 'warning',
      colour: severity === 'error' ? 'red' : 'yellow',
    } as const;
    print({ text: `${path}:${line}:${column}: `, colour: 'bold' }, label, ` [${code}] ${message}`);
    if (!sources.has(path)) sources.set(path, linesOf(path));
    const characters = sources.get(path)?.[line - 1] ?? [];
    if (characters.length === 0) continue;
    const start = Math.max(0, column - 1 - CONTEXT_CHARACTERS);
    const before = (start > 0 ? '...' : '') + characters.slice(start, column - 1).join('');
    const after = characters.slice(column - 1, column - 1 + CONTEXT_CHARACTERS).join('');
    print({ text: `  ${line} | `, colour: 'dim' }, before + after);
    const caret = `${' '.repeat(columnsOf(escapeControls(before)))}^`;
    print(
      { text: `  ${' '.repeat(String(line).length)} | `, colour: 'dim' },
      { text: caret, colour: label.colour },
    );
  }
}

/** Each line as its characters. The excerpt only illustrates the issue, so a file that cannot be shown as text goes without. */
function linesOf(path: string): string[][] {
  try {
    const text = readSpecFile(path, 'cut').bytes.toString('utf8');
    const lines = text.includes('\0') ? [] : text.replace(/^\ufeff/, '').split(LINE_BREAK);
    return lines.map((line) => [...line.replaceAll('\t', ' ')]);
  } catch {
    return [];
  }
}
