import fs from 'node:fs';
import { textIfPresent, withDescriptor } from '../../base/files.js';
import { readAt } from '../../base/follow.js';
import { parseMarks, timesPath } from './times.js';

const MOST_BYTES = 16 * 1024;

/** The last of what a task has written since a time. */
export function readLogEnd(logPath: string, sinceMs: number): string {
  const [first = 0] =
    parseMarks(textIfPresent(timesPath(logPath)) ?? '').find(([, atMs]) => atMs >= sinceMs) ?? [];
  return withDescriptor(logPath, 'r', (fd) =>
    readAt(fd, Math.max(first, fs.fstatSync(fd).size - MOST_BYTES), MOST_BYTES).toString(),
  );
}
