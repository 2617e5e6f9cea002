import { styleText } from 'node:util';
import { errnoOf } from '../../base/errors.js';
import type { Failure } from '../../base/result.js';
import { escapeControls, toPrintableJson } from '../../base/text.js';
import type { SpecIssue } from '../../catalog/issue.js';
import { columnsOf } from '../../runtime/screen/characters.js';
import { escapeInText } from '../../base/invisible.js';

export type Colour = 'red' | 'yellow' | 'green' | 'dim' | 'bold';
/** Text is escaped when it is printed, so colour travels beside it. */
export type Cell = string | { text: string; colour: Colour | undefined };

let lastWrite: Promise<void> | undefined;
let writeError: Error | undefined;

/** Aborts when nobody reads the output any more. */
export const outputClosed = new AbortController();

export function writeOut(data: string | Uint8Array): void {
  // A reader that goes away must not crash a supervisor.
  if (lastWrite === undefined) process.stdout.on('error', () => outputClosed.abort());
  lastWrite = new Promise((resolve) =>
    process.stdout.write(data, (error) => {
      writeError ??= error ?? undefined;
      resolve();
    }),
  );
}

/** False if output was lost for any reason but a reader that had seen enough. */
export async function flushOutput(): Promise<boolean> {
  await lastWrite;
  if (writeError === undefined || errnoOf(writeError) === 'EPIPE') return true;
  warn(`the output could not be written: ${writeError.message}`);
  return false;
}

export function writeJsonLine(value: object): void {
  writeOut(`${toPrintableJson(value)}\n`);
}

export function textOf(cell: Cell): string {
  return escapeControls(typeof cell === 'string' ? cell : cell.text);
}

function paint(cell: Cell, stream: NodeJS.WriteStream, text = textOf(cell)): string {
  const isColoured = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return typeof cell !== 'string' && cell.colour && isColoured ? styleText(cell.colour, text) : text;
}

export function paintKeepingTabs(cell: Exclude<Cell, string>): string {
  return paint(cell, process.stdout, cell.text.replace(/[^\t]+/g, escapeControls));
}

export function say(...cells: Cell[]): void {
  writeOut(`${cells.map((cell) => paint(cell, process.stdout)).join('')}\n`);
}

/** Prints many lines for a person, with no control character but tabs. */
export function sayText(text: string): void {
  writeLines(escapeInText(text));
}

/** Prints what a script may store, such as an answer. A pipe gets it exactly. */
export function sayContent(text: string): void {
  if (process.stdout.isTTY) sayText(text);
  else writeLines(text);
}

function writeLines(text: string): void {
  writeOut(text.endsWith('\n') ? text : `${text}\n`);
}

export function sayAside(...cells: Cell[]): void {
  if (process.stderr.listenerCount('error') === 0) process.stderr.on('error', () => outputClosed.abort());
  process.stderr.write(`${cells.map((cell) => paint(cell, process.stderr)).join('')}\n`);
}

export function warn(message: string): void {
  sayAside({ text: 'tenure: ', colour: 'yellow' }, message);
}

export function printError(failure: Failure & { issues?: SpecIssue[] }): void {
  // Only a list of a spec's issues spans lines; elsewhere a newline is the user's, and is escaped.
  for (const line of failure.issues ? failure.message.split('\n') : [failure.message])
    sayAside({ text: `tenure: ${failure.code}: `, colour: 'red' }, line);
}

/** For one of several agents that a command acts on. */
export function printFailedRow({
  busId,
  code,
  message,
}: {
  busId: string;
  code: string;
  message: string;
}): void {
  sayAside({ text: `tenure: ${code}: `, colour: 'red' }, `${busId}: ${message}`);
}

export function printTable(heading: string[] | null, body: Cell[][], indent = ''): void {
  writeOut(tableLines(heading, body, indent).join(''));
}

/** Each with its newline. */
export function tableLines(heading: string[] | null, body: Cell[][], indent = ''): string[] {
  const rows: Cell[][] = heading ? [heading.map((text) => ({ text, colour: 'bold' })), ...body] : body;
  const widths: number[] = [];
  for (const row of rows)
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, columnsOf(textOf(cell)))));
  const lines = rows.map((row) =>
    row
      .map(
        (cell, column) =>
          paint(cell, process.stdout) + ' '.repeat((widths[column] ?? 0) - columnsOf(textOf(cell))),
      )
      .join('  ')
      .trimEnd(),
  );
  return lines.map((line) => `${indent}${line}\n`);
}
