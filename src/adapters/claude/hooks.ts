import { parseJsonObject } from '../../base/json.js';
import { toPlainLine } from '../../base/text.js';
import type { ShippedHook, TurnFailure } from '../adapter.js';

const OUTLOOKS = new Map<string, TurnFailure['outlook']>([
  ['max_output_tokens', 'harmless'],
  ['invalid_request', 'harmless'],
  ['model_not_found', 'harmless'],
  ['rate_limit', 'passing'],
  ['authentication_failed', 'lasting'],
  ['oauth_org_not_allowed', 'lasting'],
  ['billing_error', 'lasting'],
]);

export const hooks: Record<string, ShippedHook> = {
  'claude-session-start.sh': {
    event: 'start',
    listsMail: false,
    worksOutsideAgents: true,
    tell: (wake) => ({ wake }),
  },
  'claude-pre-compact.sh': { event: 'compaction' },
  'claude-stop-failure.sh': {
    event: 'failure',
    read(input) {
      const event = parseJsonObject(input);
      const named = [event?.error_type, event?.error].find((value) => typeof value === 'string');
      const type = toPlainLine(named ?? '', 80) || 'unknown';
      return { type, outlook: OUTLOOKS.get(type) ?? 'unknown' };
    },
  },
};
