import fs from 'node:fs';
import * as v from 'valibot';
import { bestEffort, errorOf } from '../base/errors.js';
import { withDescriptor } from '../base/files.js';
import { Follower } from '../base/follow.js';
import { openChoice, StoredFormat } from '../base/json.js';
import { LineSplitter } from '../base/lines.js';
import { isShortage } from '../base/shortage.js';
import { ensureHostFolder, hostPath, type Site } from './paths.js';

const JOURNAL_LIMIT_BYTES = 512 * 1024;
const MOST_WAITING_LINES = 1000;
const RETRY_MS = 250;

/** Later releases may add types. */
export type EventType =
  | 'launch'
  | 'exit'
  | 'signal'
  | 'hold'
  | 'park'
  | 'sleep'
  | 'wake'
  | 'limit'
  | 'budget'
  | 'activity'
  | 'turn'
  | 'discontinue'
  | 'answer'
  | 'schedule'
  | 'publish'
  | 'retire'
  | 'suspend'
  | 'resume'
  | 'unpublish'
  | 'succession'
  | 'plugin'
  | 'gc';

export interface JournalEvent {
  /** ISO 8601. */
  at: string;
  type: EventType;
  host: string;
  agent: string | null;
  runtimeId: string | null;
  /** One line for people. */
  message: string;
  /** The same facts for programs: `pid`, `exitCode`, `signal`, `code`, `sha256` and the like. */
  details: Record<string, unknown>;
}

/** One line of the journal. */
export const JOURNAL_LINE = new StoredFormat<JournalEvent>(
  1,
  v.object({
    at: v.string(),
    type: openChoice<EventType>(),
    host: v.string(),
    agent: v.nullable(v.string()),
    runtimeId: v.nullable(v.string()),
    message: v.string(),
    details: v.record(v.string(), v.unknown()),
  }),
);

type NewEvent = Pick<JournalEvent, 'type' | 'message'> &
  Partial<Pick<JournalEvent, 'agent' | 'runtimeId' | 'details'>>;

/** A failed write never fails the caller. */
export function recordEvent(site: Site, event: NewEvent): void {
  const { type, agent = null, runtimeId = null, message, details = {} } = event;
  const at = new Date().toISOString();
  const line = JOURNAL_LINE.encode({ at, type, host: site.host, agent, runtimeId, message, details });
  appendLine(site, hostPath(site, 'journal.jsonl'), line);
  // A task that fails again and again soon fills the journal, and must not push out what was deleted.
  if (type === 'unpublish' || type === 'gc') appendLine(site, hostPath(site, 'receipts.jsonl'), line);
}

/** Lines that wait for disk space or a descriptor, by their file. */
const waiting = new Map<string, { site: Site; lines: string[] }>();
let retryTimer: NodeJS.Timeout | undefined;

export function areEventsWaiting(): boolean {
  return waiting.size > 0;
}

function appendLine(site: Site, path: string, line: string): void {
  const lines = [...(waiting.get(path)?.lines ?? []), line].slice(-MOST_WAITING_LINES);
  waiting.set(path, { site, lines });
  writeWaitingEvents();
}

/** It calls itself again later, unless this process has ended by then. */
function writeWaitingEvents(): void {
  clearTimeout(retryTimer);
  for (const [path, { site, lines }] of waiting) {
    while (lines[0] !== undefined && !isShortage(tryToAppend(site, path, lines[0]))) lines.shift();
    if (lines.length === 0) waiting.delete(path);
  }
  if (waiting.size > 0) retryTimer = setTimeout(writeWaitingEvents, RETRY_MS).unref();
}

function tryToAppend(site: Site, path: string, line: string): Error | undefined {
  const append = (): void =>
    withDescriptor(path, 'a', (fd) => {
      // The leading newline ends a line that a crash or a full disk tore.
      fs.writeFileSync(fd, `\n${line}`);
      bestEffort(() => {
        const { size, ino } = fs.fstatSync(fd);
        if (size > JOURNAL_LIMIT_BYTES && fs.statSync(path).ino === ino) fs.renameSync(path, `${path}.1`);
      });
    });
  return errorOf(append) && errorOf(() => (ensureHostFolder(site), append()));
}

export class JournalReader {
  private readonly follower: Follower;
  private readonly lines = new LineSplitter();
  private hasRead = false;

  constructor(private readonly path: string) {
    this.follower = new Follower(path);
  }

  read(): JournalEvent[] {
    const bytes = this.hasRead ? this.follower.readNew() : this.follower.readLast(Infinity);
    this.hasRead = true;
    return this.lines.split(bytes).flatMap((line) => {
      // What does not parse is a blank line, or one that a crash tore.
      const event = line.length === 0 ? 'damaged' : JOURNAL_LINE.decode(line.toString(), this.path);
      return event === 'damaged' ? [] : event;
    });
  }
}
