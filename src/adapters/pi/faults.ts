import { type ApiFault, isPassingStatus } from '../api-fault.js';

/* Pi records an API error only as text, in the words of whichever provider it used. */

const STATUS = /^(?:[\w ]*error[ :(]*)?([45]\d\d)\b|"(?:code|status)": ?([45]\d\d)\b/i;
const LIMIT = /usage.?limit|reached (your monthly|today's) /i;
const NEEDS_PERSON = /insufficient_quota|billing|out of budget|available balance|workspace admin/i;
const RESET = /Try again in ~(\d{1,7}) min/;
const PASSING =
  /overloaded|rate.?limit|too many requests|throttl|high demand|unavailable|(server|internal|network|api).?error|\b(connection|socket|stream|timed? ?out|terminated|fetch failed)\b|\bE(CONN\w+|TIMEDOUT|PIPE|NOTFOUND|AI_AGAIN)\b/i;
const MINUTE_MS = 60_000;

/** Undefined if trying again would not help. */
export function faultOf(text: string, atMs: number): ApiFault | undefined {
  if (NEEDS_PERSON.test(text)) return undefined;
  if (LIMIT.test(text)) {
    // The minutes are rounded, so the reset may be up to half of one later.
    const resetsAtMs = atMs + (Number(RESET.exec(text)?.[1]) + 0.5) * MINUTE_MS;
    return { kind: 'limit', resetsAtMs: Number.isNaN(resetsAtMs) ? null : resetsAtMs };
  }
  const [, leading, status = leading] = STATUS.exec(text) ?? [];
  const isPassing = status === undefined ? PASSING.test(text) : isPassingStatus(Number(status));
  return isPassing ? { kind: 'error' } : undefined;
}
