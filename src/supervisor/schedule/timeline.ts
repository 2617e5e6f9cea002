import type { Next } from '../../spec/cron.js';

/*
 * What is due, whatever the clock does. A schedule's occurrences cut time into periods, and a period is named by the
 * occurrence that ends it. One is due when the clock has moved forward into a period that it has not been in before.
 * So any number of missed occurrences make one, and a clock that is set back repeats none.
 */

/** Periods that follow each other. */
type Stretch = [firstMs: number, lastMs: number];

export interface Timeline {
  /** The period of the last look. */
  periodMs: number;
  /** Those that the clock has been in; the stretch that was added to last comes last. */
  visited: Stretch[];
}

export const MOST_STRETCHES = 32;
/** What lies further ahead of a running schedule was a wrong clock's, and must not cost its real occurrences. */
export const FURTHEST_AHEAD_MS = 7 * 86_400_000;

/** Counts from now, with nothing due. */
export function startAt(nowMs: number, next: Next, visited: Stretch[] = []): Timeline {
  const periodMs = next(nowMs);
  if (stretchWith(periodMs, visited)) return { periodMs, visited };
  const joined = visited.find(([, lastMs]) => next(lastMs) === periodMs);
  const stretch: Stretch = [joined?.[0] ?? periodMs, periodMs];
  return { periodMs, visited: [...visited.filter((one) => one !== joined), stretch].slice(-MOST_STRETCHES) };
}

export function advance(before: Timeline, nowMs: number, next: Next): { timeline: Timeline; isDue: boolean } {
  const periodMs = next(nowMs);
  const isDue = nowMs >= before.periodMs && !stretchWith(periodMs, before.visited);
  const kept = before.visited.filter(([firstMs]) => !isDue || firstMs - periodMs <= FURTHEST_AHEAD_MS);
  return { timeline: startAt(nowMs, next, kept), isDue };
}

/** When one will be due, if the clock just runs on. */
export function nextDueMs({ periodMs, visited }: Timeline, next: Next): number {
  for (let atMs = periodMs; ;) {
    const stretch = stretchWith(next(atMs), visited);
    if (!stretch) return atMs;
    atMs = stretch[1];
  }
}

function stretchWith(periodMs: number, visited: Stretch[]): Stretch | undefined {
  return visited.find(([firstMs, lastMs]) => firstMs <= periodMs && periodMs <= lastMs);
}
