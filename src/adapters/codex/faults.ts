import * as v from 'valibot';
import { asShape } from '../../base/json.js';
import { type ApiFault, isPassingStatus, toResetMs } from '../api-fault.js';

const PASSING = ['server_overloaded', 'internal_server_error', 'rate_limit_exceeded'];
const OF_TRANSPORT = v.record(
  v.picklist([
    'http_connection_failed',
    'response_stream_connection_failed',
    'response_stream_disconnected',
    'response_too_many_failed_attempts',
  ]),
  v.object({ http_status_code: v.nullish(v.number()) }),
);
// It files these under `other`, together with a bad request.
const CONNECTION_LOST = /^(stream disconnected before completion|request timed out|Connection failed)/;
// An empty account and a plan without Codex have the same code as a limit.
const USAGE_LIMIT = /\busage limit\b/i;

const WINDOW = v.nullish(v.object({ used_percent: v.number(), resets_at: v.optional(v.unknown()) }));
const RATE_LIMITS = v.object({ primary: WINDOW, secondary: WINDOW });
const FULL_PERCENT = 99;

/** Undefined if trying again would not help. A limit's reset is in a line of its own. */
export function faultOf(info: unknown, message: string): ApiFault | undefined {
  if (info === 'usage_limit_exceeded')
    return USAGE_LIMIT.test(message) ? { kind: 'limit', resetsAtMs: null } : undefined;
  const [transport] = Object.values(asShape(OF_TRANSPORT, info) ?? {});
  const status = transport?.http_status_code;
  const isPassing = transport
    ? typeof status !== 'number' || isPassingStatus(status)
    : PASSING.some((code) => code === info) || (info === 'other' && CONNECTION_LOST.test(message));
  return isPassing ? { kind: 'error' } : undefined;
}

/** When the last of the windows that are full has room again. Null if none is full. */
export function resetOf(rateLimits: unknown): number | null {
  const { primary, secondary } = asShape(RATE_LIMITS, rateLimits) ?? {};
  const resets = [primary, secondary].flatMap((window) =>
    window && window.used_percent >= FULL_PERCENT ? (toResetMs(window.resets_at) ?? []) : [],
  );
  return resets.length > 0 ? Math.max(...resets) : null;
}
