import { asShape } from '../../base/json.js';
import type { UsageRules } from '../usage.js';
import { findTranscript } from './conversations.js';
import { MIRROR_LINE } from './mirror-lines.js';

export const usage: UsageRules = {
  // The responses to its subagents are in the same mirror.
  filesOf: (home, id) => [findTranscript(home, id) ?? []].flat(),

  readLine(json) {
    if (json.type === 'end') return { type: 'turn-end', hasAnswer: false };
    if (json.type !== 'response') return undefined;
    const line = asShape(MIRROR_LINE, json);
    if (line?.type !== 'response') return { type: 'malformed' };
    const { input, output, reasoning, cache } = line.tokens;
    const tokens = { input: input + cache.write, cached: cache.read, output: output + reasoning };
    return { type: 'response', id: line.key, model: line.model || undefined, tokens };
  },
};
