import { type ApiFault, isPassingStatus } from '../api-fault.js';

// With these words GitHub's own limits differ from a busy server's 429.
const USAGE_LIMIT = /\blimit to reset\b|\b(session|weekly) rate limit\b/;
const RESET = /\breset in (?:(under a minute)|(?:(\d+) hours?)? ?(?:and )?(?:(\d+) minutes?)?)/;
const NO_RESPONSE =
  /^Failed to get response from the AI model\b|\b(timed out|connection|could not connect)\b/i;
const MINUTE_MS = 60_000;

/** Undefined if trying again would not help, as with a quota that is used up for the month. */
export function faultOf(
  { errorType, statusCode, message }: { errorType?: unknown; statusCode?: unknown; message: string },
  atMs: number,
): ApiFault | undefined {
  if (errorType === 'rate_limit')
    return USAGE_LIMIT.test(message)
      ? { kind: 'limit', resetsAtMs: resetOf(message, atMs) }
      : { kind: 'error' };
  if (errorType !== 'query') return undefined;
  const isPassing = typeof statusCode === 'number' ? isPassingStatus(statusCode) : NO_RESPONSE.test(message);
  return isPassing ? { kind: 'error' } : undefined;
}

function resetOf(message: string, atMs: number): number | null {
  const [, soon, hours = 0, minutes = 0] = RESET.exec(message) ?? [];
  const count = soon ? 1 : Number(hours) * 60 + Number(minutes);
  return (count > 0 && atMs + count * MINUTE_MS) || null;
}
