import type { Site } from '../../catalog/paths.js';
import { isOtherPidSpace } from '../../platform/machine.js';
import { hasEnded } from './sighting.js';
import { keyOf, readProgress, readSpan, type Span, spansIn } from './spans.js';

/** When a span ended, or Infinity. Where no keeper saw that, it was over by the time that the next one began. */
export function endOf(site: Site, span: Span): number {
  if (span.untilMs !== null) return span.untilMs;
  const mayRun = span.process !== null && !hasEnded(span.process);
  if (mayRun && !isOtherPidSpace(span.process ?? {})) return Infinity;
  const next = spansIn(site, span.conversation).find(({ fromMs }) => fromMs > lastTurnOf(span, Infinity));
  // From a sandbox no span's process can be seen. After a container's restart, those of the later ones can.
  if (mayRun && (!next || isOtherPidSpace(readSpan(site, next).process ?? {}))) return Infinity;
  return readProgress(site, span)?.untilMs ?? Math.min(Date.now(), (next?.fromMs ?? Infinity) - 1);
}

export interface Rival {
  span: Span;
  untilMs: number;
}

/** The other spans in which the same conversation was open at the same time. */
export function rivalsOf(site: Site, span: Span, untilMs: number): Rival[] {
  return spansIn(site, span.conversation)
    .filter((name) => keyOf(name) !== keyOf(span) && name.fromMs <= untilMs)
    .map((name) => readSpan(site, name))
    .map((other) => ({ span: other, untilMs: endOf(site, other) }))
    .filter((rival) => rival.untilMs >= span.fromMs);
}

/** A line does not say which process wrote it. So it goes to whichever last began a turn, or else opened the conversation. */
export function isTakenBy(rival: Rival, span: Span, atMs: number): boolean {
  if (atMs < rival.span.fromMs || atMs > rival.untilMs) return false;
  const lead = lastTurnOf(rival.span, atMs) - lastTurnOf(span, atMs);
  return lead === 0 ? keyOf(rival.span) > keyOf(span) : lead > 0;
}

function lastTurnOf({ turnsAtMs, fromMs }: Span, atMs: number): number {
  return turnsAtMs.findLast((turnAtMs) => turnAtMs <= atMs) ?? fromMs;
}
