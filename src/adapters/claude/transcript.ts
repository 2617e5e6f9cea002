import * as v from 'valibot';
import { asShape } from '../../base/json.js';
import type { Adapter, TranscriptItem, TranscriptRole } from '../adapter.js';

const CONTENT = v.union([
  v.string(),
  v.array(
    v.object({
      type: v.string(),
      text: v.optional(v.string()),
      name: v.optional(v.string()),
      input: v.optional(v.unknown()),
    }),
  ),
]);
const MESSAGE = v.object({
  message: v.object({ id: v.optional(v.string()), content: CONTENT }),
  isApiErrorMessage: v.optional(v.boolean()),
  isCompactSummary: v.optional(v.boolean()),
  rowSource: v.optional(v.string()),
  origin: v.optional(v.object({ kind: v.string() })),
});
const QUEUED_PROMPT = v.object({ type: v.literal('queued_command'), prompt: v.string() });

export function readTranscriptLine(line: Record<string, unknown>): ReturnType<Adapter['readTranscriptLine']> {
  const at = typeof line.timestamp === 'string' ? line.timestamp : null;
  if (typeof line.type !== 'string' || typeof line.sessionId !== 'string') return undefined;
  if (line.isSidechain === true || line.isMeta === true) return [];
  if (line.subtype === 'turn_duration') return [{ role: 'turn-end', at }];
  const queued = asShape(QUEUED_PROMPT, line.attachment);
  if (queued) return [{ role: 'user', text: queued.prompt, at }];
  if (line.type !== 'user' && line.type !== 'assistant') return [];

  const entry = asShape(MESSAGE, line);
  if (!entry) return 'malformed';
  const { id: messageId, content } = entry.message;
  const role = roleOf(line.type, entry);
  return (typeof content === 'string' ? [{ type: 'text', text: content }] : content).flatMap(
    (block): TranscriptItem[] => {
      if (block.type === 'text') return [{ role, text: readable(block.text ?? ''), at, messageId }];
      const isCall = block.type === 'tool_use' && 'name' in block;
      return isCall ? [{ role: 'tool', text: `${block.name} ${JSON.stringify(block.input)}`, at }] : [];
    },
  );
}

/** It files its own notices, such as an interruption, under the user's name. */
function roleOf(type: 'user' | 'assistant', entry: v.InferOutput<typeof MESSAGE>): TranscriptRole {
  if (type === 'assistant') return entry.isApiErrorMessage ? 'error' : 'assistant';
  const isNotice =
    entry.isCompactSummary || entry.rowSource === 'harness' || (entry.origin?.kind ?? 'human') !== 'human';
  return isNotice ? 'note' : 'user';
}

/** A slash command is stored as markup. */
function readable(text: string): string {
  const name = /^(?:<command-message>.*\s*)?<command-name>(.*)<\/command-name>/.exec(text)?.[1];
  return name === undefined
    ? text
    : `${name} ${/<command-args>(.*)<\/command-args>/s.exec(text)?.[1] ?? ''}`.trim();
}
