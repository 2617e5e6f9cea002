import fs from 'node:fs';
import * as v from 'valibot';
import { RUNNING_TOTAL } from '../../adapters/usage.js';
import { TenureError } from '../../base/errors.js';
import { listFolder } from '../../base/files.js';
import { StoredFormat } from '../../base/json.js';
import type { Site } from '../../catalog/paths.js';
import { agentPath, conversationPath, store } from './folders.js';
import { SIGHTING } from './sighting.js';

/*
 * A span is the time for which one of an agent's processes had a conversation open. Only what was spent in it is that
 * agent's. The keeper writes the span, and whoever reads its transcripts writes its progress. Progress that is lost,
 * or replaced by an older one, only makes the next reader repeat some work.
 */

const SPAN = v.object({
  busId: v.string(),
  tag: v.string(),
  adapter: v.string(),
  home: v.string(),
  conversation: v.string(),
  plannedTranscript: v.optional(v.string()),
  /** One that the launch's arguments name, and of which this may be a fork. */
  named: v.optional(v.string()),
  process: v.nullable(SIGHTING),
  fromMs: v.number(),
  untilMs: v.nullable(v.number()),
  /** When its latest turns began. */
  turnsAtMs: v.array(v.number()),
  /** Its transcript may have lines that the ledger lacks. */
  isBusy: v.boolean(),
  /** It has answered, and no transcript had come by then. */
  awaitsTranscript: v.optional(v.boolean()),
  /** A keeper of an earlier release had it, and noted only the latest conversation. */
  isAdopted: v.optional(v.boolean()),
});
export type Span = v.InferOutput<typeof SPAN>;

const CURSOR = v.object({
  path: v.string(),
  /** Of the file when it was read: its inode, size and time. */
  stamp: v.string(),
  offset: v.number(),
  /** A digest of the bytes before `offset`, which shows whether it is still the same file. */
  landmark: v.string(),
  /** The latest time on any line so far. */
  latestMs: v.nullable(v.number()),
  model: v.optional(v.string()),
  copiedFrom: v.optional(v.string()),
  /** The program's last total, and its last before the span. */
  total: v.optional(RUNNING_TOTAL),
  totalBefore: v.optional(RUNNING_TOTAL),
});
export type Cursor = v.InferOutput<typeof CURSOR>;

const PROGRESS = v.object({
  cursors: v.array(CURSOR),
  listedAtMs: v.number(),
  hasResponses: v.boolean(),
  /** The latest time in any of its files, also those that are gone. */
  latestMs: v.number(),
  /** When the last turn that has been read to its end was over. */
  turnEndAtMs: v.optional(v.number(), 0),
  /** Set once it has been read to its end. */
  untilMs: v.nullable(v.number()),
});
export type Progress = v.InferOutput<typeof PROGRESS>;

const SPAN_FORMAT = new StoredFormat(1, SPAN);
const PROGRESS_FORMAT = new StoredFormat(1, PROGRESS);
const SPAN_END = '.span';

type SpanName = Pick<Span, 'conversation' | 'fromMs' | 'tag'>;

export function keyOf({ fromMs, tag }: SpanName): string {
  return `${fromMs}-${tag}`;
}

function pathOf(site: Site, span: SpanName, end: string): string {
  return conversationPath(site, span.conversation, keyOf(span) + end);
}

function markerOf(site: Site, span: Span): string {
  return agentPath(site, span.busId, 'open', `${span.conversation}_${keyOf(span)}`);
}

export function openSpan(site: Site, span: Span): void {
  store(site, pathOf(site, span, SPAN_END), SPAN_FORMAT.encode(span), { durable: true });
  store(site, markerOf(site, span), '', { durable: true });
}

export function updateSpan(site: Site, span: Span): void {
  store(site, pathOf(site, span, SPAN_END), SPAN_FORMAT.encode(span), { durable: true });
}

/** It will not be read again. */
export function closeSpan(site: Site, span: Span): void {
  fs.rmSync(markerOf(site, span), { force: true });
}

/** Those that have not been read to their end, oldest first. */
export function openSpansOf(site: Site, busId: string): SpanName[] {
  return listFolder(agentPath(site, busId, 'open'))
    .flatMap((name) => {
      const [, conversation, fromMs, tag] = /^(.+)_(\d+)-(\d+)$/.exec(name) ?? [];
      return conversation && tag ? { conversation, fromMs: Number(fromMs), tag } : [];
    })
    .sort((a, b) => a.fromMs - b.fromMs);
}

/** Of any agent, oldest first. */
export function spansIn(site: Site, conversation: string): SpanName[] {
  return listFolder(conversationPath(site, conversation))
    .flatMap((name) => {
      const [, fromMs, tag] = /^(\d+)-(\d+)\.span$/.exec(name) ?? [];
      return tag ? { conversation, fromMs: Number(fromMs), tag } : [];
    })
    .sort((a, b) => a.fromMs - b.fromMs);
}

export function readSpan(site: Site, name: SpanName): Span {
  const path = pathOf(site, name, SPAN_END);
  const span = SPAN_FORMAT.read(path);
  if (typeof span === 'string') throw new TenureError('io', `${path} is ${span}`);
  return span;
}

export function readProgress(site: Site, name: SpanName): Progress | undefined {
  const progress = PROGRESS_FORMAT.read(pathOf(site, name, '.read'));
  return typeof progress === 'string' ? undefined : progress;
}

export function writeProgress(site: Site, name: SpanName, progress: Progress): void {
  store(site, pathOf(site, name, '.read'), PROGRESS_FORMAT.encode(progress), { durable: false });
}
