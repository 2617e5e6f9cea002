import * as v from 'valibot';
import { asShape } from '../../base/json.js';
import { type ApiFault, isPassingStatus, toResetMs } from '../api-fault.js';

const QUOTA = v.object({ status: v.literal('rejected'), resetsAt: v.optional(v.unknown()) });
// It says `unknown` of any error that it has no name for, and tells a lost connection only in words.
const CONNECTION_LOST = /\b(connect(ion)?|timed out|socket|stream)\b/i;

/** Of a transcript's line with `isApiErrorMessage`. Undefined if trying again would not help. */
export function faultOf(line: Record<string, unknown>, text: string): ApiFault | undefined {
  const { error, apiError, apiErrorStatus: status } = line;
  const quota = asShape(QUOTA, line.quotaLimits);
  if (apiError === 'usage_limit_reached' || (error === 'rate_limit' && quota))
    return { kind: 'limit', resetsAtMs: toResetMs(quota?.resetsAt) };
  const isPassing =
    error === 'unknown'
      ? typeof status === 'number'
        ? isPassingStatus(status)
        : CONNECTION_LOST.test(text)
      : error === 'rate_limit' || error === 'server_error' || error === 'overloaded';
  return isPassing ? { kind: 'error' } : undefined;
}
