import fs from 'node:fs';
import * as v from 'valibot';
import { ifPresent } from '../../base/errors.js';
import { asShape } from '../../base/json.js';
import { COUNT, type UsageRules } from '../usage.js';
import { findTranscript, isNamedFor, subagentTranscripts } from './conversations.js';

const RESPONSE = v.object({
  id: v.string(),
  model: v.optional(v.string()),
  tokens: v.pipe(
    v.object({
      input: COUNT,
      cached: v.optional(COUNT, 0),
      tool: v.optional(COUNT, 0),
      output: COUNT,
      thoughts: v.optional(COUNT, 0),
    }),
    v.check(({ cached, input }) => cached <= input),
  ),
});

export const usage: UsageRules = {
  filesOf(home, id, known) {
    const main =
      known.find((path) => isNamedFor(path, id) && ifPresent(() => fs.statSync(path))) ??
      findTranscript(home, id);
    return main === undefined ? [] : [main, ...subagentTranscripts(main, id)];
  },

  readLine(line) {
    // Without tokens, it is a copy, or holds only calls that were cancelled.
    const isResponse = line.tokens || (line.model !== undefined && !line.toolCalls);
    if (line.type !== 'gemini' || !isResponse) return undefined;
    const response = asShape(RESPONSE, line);
    if (!response) return { type: 'malformed' };
    const { id, model } = response;
    const { input, cached, tool, output, thoughts } = response.tokens;
    return {
      type: 'response',
      id,
      model,
      tokens: { input: input - cached + tool, cached, output: output + thoughts },
    };
  },
};
