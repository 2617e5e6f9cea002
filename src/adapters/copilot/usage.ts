import * as v from 'valibot';
import { asShape } from '../../base/json.js';
import { COUNT, type UsageItem, type UsageRules } from '../usage.js';
import { findTranscript } from './conversations.js';
import { EVENT } from './events.js';

const USAGE = v.pipe(
  v.object({
    model: v.optional(v.string()),
    inputTokens: COUNT,
    cacheReadTokens: v.optional(COUNT, 0),
    outputTokens: v.optional(COUNT, 0),
  }),
  v.check((counts) => counts.cacheReadTokens <= counts.inputTokens),
);
const LAST_WORDS = v.object({ toolRequests: v.optional(v.strictTuple([])) });

export const usage: UsageRules = {
  filesOf: (home, id) => [findTranscript(home, id) ?? []].flat(),

  readLine(line) {
    const { type, data, id = '', agentId } = asShape(EVENT, line) ?? {};
    if (type === 'session.usage_record') return toResponse(id, data?.usage);
    // A compaction's request has no record of its own.
    if (type === 'session.compaction_complete' && data?.compactionTokensUsed !== undefined)
      return toResponse(id, data.compactionTokensUsed);
    if (agentId !== undefined) return undefined;
    if (type === 'assistant.message' && v.is(LAST_WORDS, data)) return { type: 'turn-end', hasAnswer: true };
    const isEnd = type === 'abort' || type === 'session.error' || type === 'session.task_complete';
    return isEnd ? { type: 'turn-end', hasAnswer: false } : undefined;
  },
};

function toResponse(id: string, recorded: unknown): UsageItem {
  const counts = asShape(USAGE, recorded);
  if (!counts) return { type: 'malformed' };
  const { model, inputTokens: input, cacheReadTokens: cached, outputTokens: output } = counts;
  return { type: 'response', id, model, tokens: { input: input - cached, cached, output } };
}
