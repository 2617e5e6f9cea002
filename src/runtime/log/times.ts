import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as v from 'valibot';
import { ifPresent } from '../../base/errors.js';
import { asShape, parseJsonObject } from '../../base/json.js';
import { privateFolder } from '../../catalog/paths.js';

/* A log holds the task's bytes and nothing else. When they came is in a file of its own, one mark a line. */

/** What is at this offset and after came at this time, in Unix milliseconds. A third item tells of a start or an exit. */
export type Mark = [offset: number, atMs: number, event?: string];

const MARK = v.tuple([
  v.number(),
  v.pipe(v.number(), v.minValue(0), v.maxValue(8.64e15)),
  v.optional(v.string()),
]);

export function timesPath(logPath: string): string {
  return join(privateFolder(dirname(dirname(logPath))), 'log-times', basename(logPath));
}

export function encodeMark(mark: Mark): string {
  return `${JSON.stringify(mark)}\n`;
}

/** A torn line is skipped. */
export function parseMarks(text: string): Mark[] {
  return text.split('\n').flatMap((line) => {
    const mark = line === '' ? undefined : asShape(MARK, parseJsonObject(line));
    return mark ? [mark] : [];
  });
}

export function removeTimes(logPath: string): void {
  ifPresent(() => fs.unlinkSync(timesPath(logPath)));
}
