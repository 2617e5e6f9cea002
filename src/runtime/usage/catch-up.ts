import { errnoOf, messageOf, TenureError } from '../../base/errors.js';
import type { Site } from '../../catalog/paths.js';
import { adoptConversations } from './adopt.js';
import { blindSpotsOf } from './blind-spots.js';
import { type Gap, gap } from './ledger.js';
import { readSpanIntoLedger } from './read-span.js';
import { openSpansOf, readSpan } from './spans.js';

/** Puts what is new in an agent's transcripts into its ledger. Gives what is unknown for now, and may be known later. */
export function catchUp(site: Site, busId: string, mostBytes?: number): Gap[] {
  return [
    ...orGap(0, () => (adoptConversations(site, busId), [])),
    ...orGap(0, () => blindSpotsOf(site, busId)),
    ...orGap(0, () =>
      openSpansOf(site, busId).flatMap((name) =>
        orGap(name.fromMs, () => {
          const span = readSpan(site, name);
          return orGap(span.fromMs, () => readSpanIntoLedger(site, span, mostBytes), span.untilMs);
        }),
      ),
    ),
  ];
}

/** A read or a write that fails leaves the time between those moments unknown. A bug is thrown on. */
export function orGap<T>(fromMs: number, read: () => T[], untilMs: number | null = null): (T | Gap)[] {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof TenureError) && errnoOf(error) === undefined) throw error;
    return [gap('unreadable', messageOf(error), fromMs, untilMs ?? Date.now())];
  }
}
