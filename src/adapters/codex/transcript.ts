import * as v from 'valibot';
import { asShape } from '../../base/json.js';
import type { Adapter, TranscriptItem } from '../adapter.js';

const ITEM = v.object({
  type: v.string(),
  content: v.optional(v.unknown()),
  command: v.fallback(v.optional(v.array(v.string())), undefined),
});
const PARTS = v.array(v.object({ text: v.optional(v.string()) }));
const EVENT = v.object({
  type: v.string(),
  item: v.optional(ITEM),
  message: v.optional(v.unknown()),
  error: v.fallback(v.nullish(v.object({ message: v.string() })), null),
});

export function readTranscriptLine(line: Record<string, unknown>): ReturnType<Adapter['readTranscriptLine']> {
  const at = typeof line.timestamp === 'string' ? line.timestamp : null;
  if (typeof line.type !== 'string' || typeof line.payload !== 'object') return undefined;
  if (line.type !== 'event_msg') return [];
  const event = asShape(EVENT, line.payload);
  switch (event?.type) {
    case undefined:
      return [];
    case 'item_completed':
      return (event.item && readItem(event.item, at)) ?? 'malformed';
    case 'user_message':
    case 'agent_message': {
      const role = event.type === 'user_message' ? 'user' : 'assistant';
      return typeof event.message === 'string' ? [{ role, text: event.message, at }] : 'malformed';
    }
    case 'task_complete':
      return [
        ...(event.error ? [{ role: 'error', text: event.error.message, at } as const] : []),
        { role: 'turn-end', at },
      ];
    case 'turn_aborted':
      return [
        { role: 'note', text: 'interrupted', at },
        { role: 'turn-end', at },
      ];
    default:
      return [];
  }
}

function readItem(
  { type, content, command }: v.InferOutput<typeof ITEM>,
  at: string | null,
): TranscriptItem[] | undefined {
  if (type === 'Reasoning') return [];
  if (type !== 'UserMessage' && type !== 'AgentMessage')
    return [{ role: 'tool', text: command?.at(-1) ?? type, at }];
  const text = asShape(PARTS, content)
    ?.map((part) => part.text ?? '')
    .join('');
  return text === undefined ? undefined : [{ role: type === 'UserMessage' ? 'user' : 'assistant', text, at }];
}
