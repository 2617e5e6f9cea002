import fs from 'node:fs';
import { basename, join } from 'node:path';
import * as v from 'valibot';
import { ifPresent } from '../../base/errors.js';
import { asShape } from '../../base/json.js';
import { COUNT, type Tokens, type UsageItem, type UsageRules } from '../usage.js';
import { findTranscript, subagentsFolder } from './conversations.js';

const USAGE = v.object({
  input_tokens: COUNT,
  cache_creation_input_tokens: v.nullish(COUNT, 0),
  cache_read_input_tokens: v.nullish(COUNT, 0),
  output_tokens: COUNT,
});
const RESPONSE = v.object({ id: v.string(), model: v.optional(v.string()), usage: USAGE });
const OWN_WORDS = v.object({ model: v.literal('<synthetic>') });
/** A request beside the conversation, such as that for a compaction. One line has the request, and another its end. */
const SIDE_CALL = v.object({
  type: v.literal('model_call'),
  sent: v.optional(v.object({ model: v.string() })),
  came: v.optional(v.object({ usage: v.nullish(USAGE) })),
});
const COST_STATE = v.object({
  startTime: v.number(),
  hasUnknownModelCost: v.optional(v.boolean()),
  modelUsage: v.record(
    v.string(),
    v.object({
      inputTokens: COUNT,
      cacheCreationInputTokens: v.optional(COUNT, 0),
      cacheReadInputTokens: v.optional(COUNT, 0),
      outputTokens: COUNT,
      costUSD: v.optional(v.number()),
    }),
  ),
});

export const usage: UsageRules = {
  filesOf(home, id, known) {
    const main =
      known.find((path) => basename(path) === `${id}.jsonl` && ifPresent(() => fs.statSync(path))) ??
      findTranscript(home, id);
    if (main === undefined) return [];
    const folder = subagentsFolder(main);
    const below = ifPresent(() => fs.readdirSync(folder, { recursive: true, encoding: 'utf8' })) ?? [];
    return [main, ...below.flatMap((name) => (/\.jsonl(\.record)?$/.test(name) ? join(folder, name) : []))];
  },

  readLine(line) {
    if (line.type === 'cost-state') return readTotal(line);
    if (line.subtype === 'turn_duration') return { type: 'turn-end', hasAnswer: false };
    if (line.type === 'attachment') return readSideCall(line);
    if (line.type !== 'assistant' || line.agentId === 'model-calls') return undefined;
    if (line.isApiErrorMessage === true || v.is(OWN_WORDS, line.message)) return undefined;
    const response = asShape(RESPONSE, line.message);
    if (!response) return { type: 'malformed' };
    const { session_id: first, sessionId } = line;
    const copiedFrom = typeof first === 'string' && first !== sessionId ? first : undefined;
    const { id, model } = response;
    return { type: 'response', id, model, tokens: tokensOf(response.usage), copiedFrom };
  },
};

function tokensOf(counts: v.InferOutput<typeof USAGE>): Tokens {
  return {
    input: counts.input_tokens + counts.cache_creation_input_tokens,
    cached: counts.cache_read_input_tokens,
    output: counts.output_tokens,
  };
}

/** The total's names may end in the size of the context, as in `[1m]`, which those of responses never do. */
function plainModel(name: string): string {
  return name.replace(/\[\w+\]$/, '');
}

function readSideCall({ attachment, uuid }: Record<string, unknown>): UsageItem | undefined {
  const { sent, came } = asShape(SIDE_CALL, attachment) ?? {};
  if (came?.usage && typeof uuid === 'string')
    return { type: 'response', id: uuid, model: undefined, tokens: tokensOf(came.usage) };
  return sent && { type: 'model', model: plainModel(sent.model) };
}

function readTotal(line: Record<string, unknown>): UsageItem | undefined {
  const state = asShape(COST_STATE, line);
  if (!state) return undefined;
  const models = Object.entries(state.modelUsage).map(([name, counts]) => ({
    model: plainModel(name),
    input: counts.inputTokens + counts.cacheCreationInputTokens,
    cached: counts.cacheReadInputTokens,
    output: counts.outputTokens,
    costUsd: state.hasUnknownModelCost ? null : (counts.costUSD ?? null),
  }));
  return { type: 'total', total: { beganAtMs: state.startTime, models } };
}
