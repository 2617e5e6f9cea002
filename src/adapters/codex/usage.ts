import * as v from 'valibot';
import { asShape } from '../../base/json.js';
import { COUNT, type UsageRules } from '../usage.js';
import { familyOf } from './family.js';

const RECORD = v.object({
  response_id: v.nullish(v.string()),
  thread_id: v.optional(v.string()),
  model: v.nullish(v.string()),
  usage: v.pipe(
    v.object({ input_tokens: COUNT, cached_input_tokens: v.optional(COUNT, 0), output_tokens: COUNT }),
    v.check((counts) => counts.cached_input_tokens <= counts.input_tokens),
  ),
});
const CONTEXT = v.object({ model: v.string() });
const TURN_END = v.object({
  type: v.picklist(['task_complete', 'turn_aborted']),
  last_agent_message: v.nullish(v.string()),
});

export const usage: UsageRules = {
  filesOf: familyOf,

  // Its token_count events only repeat these records.
  readLine({ type, payload, timestamp }) {
    if (type === 'event_msg')
      return v.is(TURN_END, payload)
        ? { type: 'turn-end', hasAnswer: !!payload.last_agent_message }
        : undefined;
    if (type === 'turn_context')
      return v.is(CONTEXT, payload) ? { type: 'model', model: payload.model } : undefined;
    if (type !== 'token_usage_record') return undefined;
    const record = asShape(RECORD, payload);
    if (!record) return { type: 'malformed' };
    const { input_tokens: input, cached_input_tokens: cached, output_tokens: output } = record.usage;
    return {
      type: 'response',
      id: record.response_id || `${record.thread_id} ${String(timestamp)}`,
      model: record.model ?? undefined,
      tokens: { input: input - cached, cached, output },
    };
  },
};
