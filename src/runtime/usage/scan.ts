import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { isCompressed, linesOf } from '../../adapters/transcript-file.js';
import type { RunningTotal, UsageRules } from '../../adapters/usage.js';
import { ifPresent, TenureError } from '../../base/errors.js';
import { withDescriptor } from '../../base/files.js';
import { readAt } from '../../base/follow.js';
import { parseJsonObject } from '../../base/json.js';
import { type Entry, gap } from './ledger.js';
import type { Cursor } from './spans.js';

const LANDMARK_BYTES = 256;

/** Only the lines between these moments count. */
export interface Window {
  span: string;
  fromMs: number;
  untilMs: number;
}

/** What is new in one transcript. */
export interface Scan {
  cursor: Cursor;
  entries: Entry[];
  /** It stopped at its limit. */
  isPartial?: boolean;
  /** When the model last answered. */
  answerAtMs?: number;
  turnEndAtMs?: number;
  /** Only if no response follows it. `offset` is where its line ends. */
  lastTotal?: { total: RunningTotal; offset: number; atMs: number } | undefined;
}

/** Undefined if the file is gone. It gives the same cursor if the file has not changed. */
export function scanFile(
  rules: UsageRules,
  path: string,
  known: Cursor | undefined,
  window: Window,
  mostBytes = Infinity,
): Scan | undefined {
  const stat = ifPresent(() => fs.statSync(path));
  if (!stat) return undefined;
  if (!stat.isFile()) throw new TenureError('io', `${path} is not a file`);
  const stamp = `${stat.ino} ${stat.size} ${stat.mtimeMs}`;
  if (known?.stamp === stamp) return { cursor: known, entries: [] };
  const goesOn = known && !isCompressed(path) && landmarkOf(path, known.offset) === known.landmark;
  const cursor: Cursor = goesOn
    ? { ...known, stamp }
    : { path, stamp, offset: 0, landmark: '', latestMs: null, totalBefore: known?.totalBefore };
  const scan: Scan = { cursor, entries: [] };
  // A compressed file is always read from its start.
  const limit = isCompressed(path) ? Infinity : cursor.offset + mostBytes;
  for (const line of linesOf(path, cursor.offset)) {
    if (cursor.offset >= limit) {
      [scan.isPartial, cursor.stamp] = [true, ''];
      break;
    }
    cursor.offset += line.length + 1;
    if (line.length > 0) addLine(scan, rules, line, window);
  }
  cursor.landmark = landmarkOf(path, cursor.offset);
  return scan;
}

function addLine(scan: Scan, rules: UsageRules, bytes: Buffer, { span, fromMs, untilMs }: Window): void {
  const { cursor, entries } = scan;
  const line = parseJsonObject(bytes.toString());
  const ownMs = typeof line?.timestamp === 'string' ? Date.parse(line.timestamp) : NaN;
  if (ownMs > (cursor.latestMs ?? 0)) cursor.latestMs = ownMs;
  const item = line ? rules.readLine(line) : ({ type: 'malformed' } as const);
  const atMs = Number.isNaN(ownMs) ? (cursor.latestMs ?? fromMs) : ownMs;
  const isWithin = atMs >= fromMs && atMs <= untilMs;
  switch (item?.type) {
    case 'model':
      return void (cursor.model = item.model);
    case 'turn-end':
      if (isWithin) scan.turnEndAtMs = atMs;
      return void (isWithin && item.hasAnswer && (scan.answerAtMs = atMs));
    case 'total':
      cursor.total = item.total;
      if (isWithin && cursor.latestMs !== null)
        scan.lastTotal = { total: item.total, offset: cursor.offset, atMs };
      else if (atMs <= fromMs) cursor.totalBefore = item.total;
      return;
    case 'response':
      if (item.copiedFrom !== undefined) cursor.copiedFrom = item.copiedFrom;
      if (!isWithin) return;
      scan.lastTotal = undefined;

      return void entries.push({
        type: 'response',
        id: item.id,
        atMs,
        span,
        model: item.model ?? cursor.model ?? null,
        ...item.tokens,
      });
    case 'malformed':
      if (isWithin)
        entries.push(gap('unreadable', `${cursor.path} has a line that cannot be understood`, atMs, atMs));
      return;
    case undefined:
  }
}

function landmarkOf(path: string, offset: number): string {
  const start = Math.max(0, offset - LANDMARK_BYTES);
  const bytes = withDescriptor(path, 'r', (fd) => readAt(fd, start, offset - start));
  return createHash('sha256').update(bytes).digest('base64url').slice(0, 12);
}
