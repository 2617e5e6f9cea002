import { type ApiFault, isPassingStatus } from '../api-fault.js';

/* Gemini CLI records an error only as text, which may hold the response's JSON, escaped once or twice. */

const STATUS = /"code\\*":\s*(\d{3})\b/;
// It adds one of these to any 429.
const TOO_MANY_REQUESTS = /\n(Please wait and try again later|Possible quota limitations)/;
const NO_ALLOWANCE = /\bspend(ing)? cap\b|\blimit: 0(?!\.?\d)|\bcredits?\b/i;
const LIMIT = /\b(daily quota|quota will reset|usage limit)\b/i;
const DELAY = /\b(?:reset after|retry after|retry in) ((?:[\d.]{1,12}(?:h|ms|m|s)){1,3})/;
const PASSING =
  /\b(fetch failed|terminated|timed? ?out|socket|ECONN\w+|ETIMEDOUT|Incomplete JSON|overloaded|high demand|UNAVAILABLE|INTERNAL|transient API issue|without a finish reason)\b/i;
const UNITS_MS: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
// It waits out a shorter delay by itself.
const SHORTEST_LIMIT_MS = 300_000;

/** Undefined if trying again would not help. */
export function faultOf(text: string, atMs: number): ApiFault | undefined {
  if (NO_ALLOWANCE.test(text)) return undefined;
  const delayMs = delayIn(text);
  if (LIMIT.test(text) || (delayMs ?? 0) > SHORTEST_LIMIT_MS)
    return { kind: 'limit', resetsAtMs: delayMs === undefined ? null : Math.round(atMs + delayMs) || null };
  const status = STATUS.exec(text)?.[1];
  const isPassing = status
    ? isPassingStatus(Number(status))
    : TOO_MANY_REQUESTS.test(text) || PASSING.test(text);
  return isPassing ? { kind: 'error' } : undefined;
}

function delayIn(text: string): number | undefined {
  const parts = DELAY.exec(text)?.[1]?.matchAll(/([\d.]+)(\D+)/g);
  return (
    parts && [...parts].reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNITS_MS[unit] ?? 0), 0)
  );
}
