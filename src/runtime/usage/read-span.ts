import { adapterCalled } from '../../adapters/adapters.js';
import type { Site } from '../../catalog/paths.js';
import { EARLIER_RELEASE } from './adopt.js';
import { appendEntries, type Entry, type Gap, gap, mergeEntry } from './ledger.js';
import { restOf } from './rest.js';
import { scanFile } from './scan.js';
import { endOf, isTakenBy, rivalsOf } from './sharing.js';
import { hasEnded } from './sighting.js';
import { closeSpan, keyOf, type Progress, readProgress, type Span, spansIn, writeProgress } from './spans.js';

/** A program that has left a conversation may write its last lines this much later. */
export const LATE_LINES_MS = 1500;
const LIST_AGAIN_MS = 10 * 60_000;

/** A read that stopped at its limit gives this, so that nobody takes its figures for whole. */
export const READ_IN_PART = gap('unreadable', 'its transcript is still being read', 0, Infinity);

/** Brings the ledger up to date with one span. Gives what is unknown for now. Throws if a read or a write fails. */
export function readSpanIntoLedger(site: Site, span: Span, mostBytes?: number): Gap[] {
  const { usage: rules, title } = adapterCalled(span.adapter);
  if (!rules) return [gap('unrecorded', `tenure cannot read what ${title} spends`, span.fromMs)];
  const nowMs = Date.now();
  const untilMs = endOf(site, span);
  const hasSpanEnded =
    untilMs + LATE_LINES_MS < nowMs || (untilMs < Infinity && (!span.process || hasEnded(span.process)));
  const window = { span: `${span.conversation.slice(-8)}-${keyOf(span)}`, fromMs: span.fromMs, untilMs };
  const progress = readProgress(site, span) ?? firstProgress(site, span);
  const known = new Map(progress.cursors.map((cursor) => [cursor.path, cursor]));
  const paths = known.size === 0 && span.plannedTranscript ? [span.plannedTranscript] : [...known.keys()];
  const scans = rules
    .filesOf(span.home, span.conversation, paths, progress.listedAtMs)
    .flatMap((path) => scanFile(rules, path, known.get(path), window, mostBytes) ?? []);
  const isPartial = scans.some((scan) => scan.isPartial);
  const hasTotal = scans.some(({ lastTotal }) => lastTotal);
  // A total is set against all responses, so any that were still unread would count twice.
  if (isPartial && hasTotal) return readSpanIntoLedger(site, span);
  const isOver = hasSpanEnded && !isPartial;

  const mayHaveUnread = span.isBusy && progress.turnEndAtMs < (span.turnsAtMs.at(-1) ?? Infinity);
  const isLost = scans.length === 0 && (progress.latestMs > 0 ? mayHaveUnread : !!span.awaitsTranscript);
  const latestMs = Math.max(progress.latestMs, ...scans.map(({ cursor }) => cursor.latestMs ?? 0));
  const doubts = [
    ...(isPartial ? [READ_IN_PART] : []),
    ...(isLost ? [lostTranscript(span, Math.min(untilMs, nowMs))] : []),
    ...(span.isAdopted
      ? [gap('earlier-release', EARLIER_RELEASE, 0, Math.min(untilMs, latestMs || nowMs))]
      : []),
  ];
  const hasNews = scans.some(({ cursor }) => cursor !== known.get(cursor.path));
  const isListStale =
    scans.length > 0 && (scans.length !== known.size || nowMs - progress.listedAtMs > LIST_AGAIN_MS);
  if (!hasNews && !isOver && !isListStale) return doubts;

  const found = scans.flatMap(({ entries }) => entries);
  const rivals = found.length > 0 || hasTotal ? rivalsOf(site, span, untilMs) : [];
  const own = new Map<string, Entry>();
  for (const entry of found) mergeEntry(own, entry);
  for (const { id, atMs } of own.values())
    if (rivals.some((rival) => isTakenBy(rival, span, atMs))) own.delete(id);

  const hasResponses = progress.hasResponses || found.some(({ type }) => type === 'response');
  const answerAtMs = scans.find((scan) => scan.answerAtMs !== undefined)?.answerAtMs;
  if (!hasResponses && answerAtMs !== undefined)
    mergeEntry(own, gap('unrecorded', `${title} answered, but recorded no tokens`, answerAtMs, answerAtMs));
  if (hasNews && nowMs < span.fromMs)
    mergeEntry(own, gap('unreadable', 'the clock was set back to before its launch', nowMs, nowMs));
  appendEntries(site, span.busId, [...own.values(), ...(isOver ? doubts : [])]);
  // With two processes in one conversation, nothing says whose total it is.
  if (rivals.length === 0)
    appendEntries(
      site,
      span.busId,
      scans.flatMap((scan) => restOf(site, span, scan, window)),
    );

  const cursors = scans.map(({ cursor }) => cursor);
  writeProgress(site, span, {
    cursors,
    listedAtMs: nowMs,
    hasResponses,
    latestMs,
    turnEndAtMs: Math.max(progress.turnEndAtMs, ...scans.map((scan) => scan.turnEndAtMs ?? 0)),
    // Where no keeper saw the end, its last line is all that is known of it.
    untilMs: isOver ? (span.untilMs ?? Math.min(untilMs, latestMs)) : null,
  });
  if (isOver) closeSpan(site, span);
  return isOver ? [] : doubts;
}

export function lostTranscript({ conversation, turnsAtMs, fromMs }: Span, untilMs: number): Gap {
  const message = `the transcript of the conversation ${conversation} is gone, or was never written`;
  return gap('unreadable', message, turnsAtMs.at(-1) ?? fromMs, untilMs);
}

/** A conversation that is resumed is read on from where the span before this one stopped. */
function firstProgress(site: Site, span: Span): Progress {
  const previous = spansIn(site, span.conversation).findLast(({ fromMs }) => fromMs < span.fromMs);
  const { cursors = [], listedAtMs = 0 } = (previous && readProgress(site, previous)) ?? {};
  const earlier = cursors.filter(({ latestMs }) => (latestMs ?? 0) < span.fromMs);
  return {
    cursors: earlier.map((cursor) => ({ ...cursor, totalBefore: cursor.total })),
    listedAtMs: earlier.length === cursors.length ? listedAtMs : 0,
    hasResponses: false,
    latestMs: 0,
    turnEndAtMs: 0,
    untilMs: null,
  };
}
