import fs from 'node:fs';
import * as v from 'valibot';
import { ifPresent } from '../../base/errors.js';
import { asShape } from '../../base/json.js';
import { COUNT, type UsageRules } from '../usage.js';
import { findTranscript } from './conversations.js';
import { MARK } from './lines.js';

const SPENDER = v.object({
  model: v.optional(v.string()),
  usage: v.object({ input: COUNT, output: COUNT, cacheRead: COUNT, cacheWrite: COUNT }),
});
const MESSAGE = v.looseObject({ role: v.string() });

export const usage: UsageRules = {
  filesOf(home, id, known) {
    const path = known.find((one) => ifPresent(() => fs.statSync(one))) ?? findTranscript(home, id);
    return path === undefined ? [] : [path];
  },

  // Besides responses, compactions, summaries, tools and the warming of the cache may spend.
  readLine(line) {
    if (line.type === 'model_change' && typeof line.modelId === 'string')
      return { type: 'model', model: line.modelId };
    const event = asShape(MARK, line)?.data.event;
    if (event === 'settled' || event === 'interrupted') return { type: 'turn-end', hasAnswer: false };
    const source = line.type === 'message' ? asShape(MESSAGE, line.message) : line;
    if (source && source.usage === undefined && source.role !== 'assistant') return undefined;
    const spender = asShape(SPENDER, source);
    if (!spender) return { type: 'malformed' };
    const { input, output, cacheRead: cached, cacheWrite } = spender.usage;
    // A request that fails is recorded with zeros, and so is the answer of a provider that sends no counts.
    if (input + output + cached + cacheWrite === 0)
      return source?.stopReason === 'stop' ? { type: 'turn-end', hasAnswer: true } : undefined;
    // An entry's id is short, and unique only in its file. A fork copies both.
    const id = `${String(line.id)} ${String(line.timestamp)}`;
    return {
      type: 'response',
      id,
      model: spender.model,
      tokens: { input: input + cacheWrite, cached, output },
    };
  },
};
