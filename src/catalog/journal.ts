import fs from 'node:fs';
import * as v from 'valibot';
import { bestEffort, errorOf } from '../base/errors.js';
import { withDescriptor } from '../base/files.js';
import { openChoice, StoredFormat } from '../base/json.js';
import { ensureHostFolder, hostPath, type Site } from './paths.js';

const JOURNAL_LIMIT_BYTES = 512 * 1024;

/** Later releases may add types. */
export type EventType =
  | 'launch'
  | 'exit'
  | 'signal'
  | 'hold'
  | 'park'
  | 'limit'
  | 'activity'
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

function appendLine(site: Site, path: string, line: string): void {
  const append = (): void =>
    withDescriptor(path, 'a', (fd) => {
      // The leading newline ends a line that a crash or a full disk tore.
      fs.writeSync(fd, `\n${line}`);
      const { size, ino } = fs.fstatSync(fd);
      if (size > JOURNAL_LIMIT_BYTES && fs.statSync(path).ino === ino) fs.renameSync(path, `${path}.1`);
    });
  if (errorOf(append) && !errorOf(() => ensureHostFolder(site))) bestEffort(append);
}
