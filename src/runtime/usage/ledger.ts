import fs from 'node:fs';
import { dirname } from 'node:path';
import * as v from 'valibot';
import { linesOf } from '../../adapters/transcript-file.js';
import { TOKENS } from '../../adapters/usage.js';
import { addTo } from '../../base/groups.js';
import { listFolder, syncFolder, withDescriptor } from '../../base/files.js';
import { asShape, byType, openChoice, parseJsonObject } from '../../base/json.js';
import type { Site } from '../../catalog/paths.js';
import { readRules } from '../rules.js';
import { agentPath, prepareToWrite } from './folders.js';

/*
 * An agent's ledger is a file for each day in UTC, to which any process appends without a lock. Each entry has an id, and
 * counts once however often it was written. It starts with a separator, as in RFC 7464, so that what a killed writer
 * left unfinished can be told from damage.
 */

const SEPARATOR = '\x1e';
const DAY_FILE = /^\d{4}-\d\d-\d\d\.json-seq$/;
const DAY_MS = 86_400_000;

const SPENT = {
  id: v.string(),
  atMs: v.number(),
  span: v.string(),
  model: v.nullable(v.string()),
  ...TOKENS.entries,
};
const RESPONSE = v.object({ type: v.literal('response'), ...SPENT });
/** What the program's own total has beyond the span's responses. The cost is that of them all, from `fromMs` on. */
const REST = v.object({
  type: v.literal('rest'),
  ...SPENT,
  fromMs: v.number(),
  costUsd: v.nullable(v.number()),
});
/** Something between two moments is not known. */
const GAP = v.object({
  type: v.literal('gap'),
  id: v.string(),
  fromMs: v.number(),
  atMs: v.number(),
  cause: openChoice<'unreadable' | 'unrecorded' | 'earlier-release'>(),
  message: v.string(),
});
const ENTRY = byType([RESPONSE, REST, GAP]);

export type Rest = v.InferOutput<typeof REST>;
export type Spent = v.InferOutput<typeof RESPONSE> | Rest;
export type Gap = v.InferOutput<typeof GAP>;
export type Entry = Spent | Gap;

/** What an agent has spent itself, and what those below it have. */
type Book = 'days' | 'helpers';

export function gap(cause: Gap['cause'], message: string, fromMs: number, atMs = Date.now()): Gap {
  return { type: 'gap', id: `${fromMs} ${message}`, fromMs, atMs, cause, message };
}

function fileOfDay(atMs: number): string {
  return `${new Date(Math.max(0, atMs)).toISOString().slice(0, 10)}.json-seq`;
}

/** They are on the disk when this returns, so that no note of what has been read can get there first. */
export function appendEntries(site: Site, busId: string, entries: Entry[]): void {
  const { owners = [] } = entries.length > 0 ? readRules(site, busId) : {};
  // An owner keeps a copy, which outlasts the helper and its name.
  for (const owner of owners) if (owner.host === site.host) appendTo(site, owner.busId, 'helpers', entries);
  appendTo(site, busId, 'days', entries);
}

function appendTo(site: Site, busId: string, book: Book, entries: Entry[]): void {
  const byDay = new Map<string, Entry[]>();
  for (const entry of entries) addTo(byDay, fileOfDay(entry.atMs), entry);
  for (const [name, ofDay] of byDay) {
    const path = agentPath(site, busId, book, name);
    prepareToWrite(site, path);
    withDescriptor(path, 'a', (fd) => {
      const isNew = fs.fstatSync(fd).size === 0;
      fs.writeFileSync(fd, ofDay.map((entry) => `${SEPARATOR}${JSON.stringify(entry)}\n`).join(''));
      fs.fdatasyncSync(fd);
      if (isNew) syncFolder(dirname(path));
    });
  }
}

/** A response may have several lines, of which the last counts. A copy in a fork has the same time, and may be emptied. */
export function mergeEntry(entries: Map<string, Entry>, entry: Entry): void {
  const known = entries.get(entry.id);
  if (!known) return void entries.set(entry.id, entry);
  if (known.type !== 'response' || entry.type !== 'response') return;
  const sum = ({ input, cached, output }: Spent): number => input + cached + output;
  const isLater = entry.atMs === known.atMs ? sum(entry) > sum(known) : entry.atMs > known.atMs;
  if (isLater) entries.set(entry.id, { ...entry, span: known.span });
}

interface Day {
  inode: number;
  offset: number;
  entries: Map<string, Entry>;
}

/** Reads one agent's ledger, and then only what is added. */
export class Ledger {
  private days = new Map<string, Day>();

  constructor(
    private readonly site: Site,
    private readonly busId: string,
    private readonly book: Book = 'days',
  ) {}

  /** Throws if a file cannot be read. */
  entriesSince(sinceMs: number): Entry[] {
    const first = fileOfDay(sinceMs);
    const names = listFolder(agentPath(this.site, this.busId, this.book))
      .filter((name) => DAY_FILE.test(name) && name >= first)
      .sort();
    this.days = new Map(names.map((name) => [name, this.read(name)]));
    const all = new Map<string, Entry>();
    for (const { entries } of this.days.values())
      for (const entry of entries.values()) mergeEntry(all, entry);
    return [...all.values()].filter(({ atMs }) => atMs >= sinceMs);
  }

  private read(name: string): Day {
    const path = agentPath(this.site, this.busId, this.book, name);
    const { ino: inode, size } = fs.statSync(path);
    const known = this.days.get(name);
    const day =
      known?.inode === inode && known.offset <= size
        ? known
        : { inode, offset: 0, entries: new Map<string, Entry>() };
    if (day.offset === size) return day;
    for (const line of linesOf(path, day.offset)) {
      day.offset += line.length + 1;
      const entry = asShape(ENTRY, parseJsonObject(line.toString('utf8', line.lastIndexOf(SEPARATOR) + 1)));
      const startMs = Date.parse(name.slice(0, 10));
      mergeEntry(
        day.entries,
        entry ?? gap('unreadable', `${path} is damaged`, startMs, startMs + DAY_MS - 1),
      );
    }
    return day;
  }
}
