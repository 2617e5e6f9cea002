import * as v from 'valibot';
import { asShape, parseJsonObject } from '../../base/json.js';
import { type ApiFault, isPassingStatus, toResetMs } from '../api-fault.js';
import type { Failure } from './mirror-lines.js';

// OpenCode passes each provider's response on as it came.
const USAGE_LIMIT = /usage_?limit/i;
const UNPAID = /insufficient_quota|usage_not_included/;
const CONNECTION_LOST = /\b(connect(ion)?|timed out|timeout|socket|stream|network|terminated|overloaded)\b/i;
const RESET = v.object({ error: v.object({ resets_at: v.number() }) });

/** Of an error that has outlasted OpenCode's own retries. Undefined if trying again would not help. */
export function faultOf(failure: Failure, atMs: number): ApiFault | undefined {
  const { name, text, status, isRetryable, body = '', retryAfter } = failure;
  if (UNPAID.test(body)) return undefined;
  if (USAGE_LIMIT.test(body)) {
    const resetsAt = asShape(RESET, parseJsonObject(body))?.error.resets_at;
    return { kind: 'limit', resetsAtMs: toResetMs(resetsAt ?? atMs / 1000 + Number(retryAfter || NaN)) };
  }
  const isPassing =
    status !== undefined && status >= 400
      ? isPassingStatus(status)
      : isRetryable || (['APIError', 'UnknownError'].includes(name) && CONNECTION_LOST.test(text));
  return isPassing ? { kind: 'error' } : undefined;
}
