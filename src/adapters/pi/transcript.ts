import * as v from 'valibot';
import { asShape } from '../../base/json.js';
import type { Adapter } from '../adapter.js';
import { CUT_OFF, type TranscriptItem } from '../transcript-item.js';
import { faultOf } from './faults.js';
import { MARK } from './lines.js';

const BLOCK = v.object({
  type: v.string(),
  text: v.optional(v.string()),
  id: v.optional(v.string()),
  name: v.optional(v.string()),
  arguments: v.optional(v.record(v.string(), v.unknown())),
});
const CONTENT = v.union([v.string(), v.array(BLOCK)]);
const PROMPT = v.object({
  content: CONTENT,
  /** From the extension. `typed` is the text before a template or another extension changed it. */
  tenure: v.optional(v.object({ typed: v.optional(v.string()), isWithinTurn: v.optional(v.boolean()) })),
});
const RESPONSE = v.object({
  content: v.array(BLOCK),
  stopReason: v.string(),
  errorMessage: v.optional(v.string()),
});
const ROLE = v.looseObject({ role: v.string() });

type At = TranscriptItem['at'];

export function readTranscriptLine(line: Record<string, unknown>): ReturnType<Adapter['readTranscriptLine']> {
  const { type, timestamp: at, summary } = line;
  if (typeof type !== 'string' || typeof at !== 'string' || typeof line.id !== 'string') return undefined;
  if (type === 'message') return readMessage(line.message, at) ?? 'malformed';
  if (typeof summary === 'string') return [{ role: 'note', text: summary, at }];
  if (type === 'custom_message' && line.display === true)
    return [{ role: 'note', text: textOf(asShape(CONTENT, line.content) ?? ''), at }];
  switch (asShape(MARK, line)?.data.event) {
    case 'settled':
      return [{ role: 'turn-end', at }];
    case 'interrupted':
      return [
        { role: 'note', text: 'interrupted', at },
        { role: 'turn-end', isInterrupted: true, at },
      ];
    default:
      return [];
  }
}

/** Undefined if it is not in a known form. */
function readMessage(json: unknown, at: At): TranscriptItem[] | undefined {
  const message = asShape(ROLE, json);
  switch (message?.role) {
    case undefined:
      return undefined;
    case 'user': {
      const prompt = asShape(PROMPT, message);
      const { typed, isWithinTurn = false } = prompt?.tenure ?? {};
      return prompt && [{ role: 'user', text: typed ?? textOf(prompt.content), isWithinTurn, at }];
    }
    case 'assistant': {
      const response = asShape(RESPONSE, message);
      return response && readResponse(response, at);
    }
    case 'toolResult':
      return [{ role: 'call-decided', id: String(message.toolCallId), at }];
    case 'bashExecution':
      return [{ role: 'user', text: `!${String(message.command)}`, isCommand: true, at }];
    default:
      return [];
  }
}

function readResponse(
  { content, stopReason, errorMessage = 'an API error' }: v.InferOutput<typeof RESPONSE>,
  at: At,
): TranscriptItem[] {
  // Pi drops what such a response has said so far, and may ask again.
  if (stopReason === 'error')
    return [{ role: 'error', text: errorMessage, fault: faultOf(errorMessage, Date.parse(at ?? '')), at }];
  const text = textOf(content);
  const calls = stopReason === 'aborted' ? [] : content.filter(({ type }) => type === 'toolCall');
  const stop = stopReason === 'stop' && calls.length === 0 ? 'finished' : undefined;
  return [
    ...(text !== '' || stop ? [{ role: 'assistant', text, stop, at } as const] : []),
    ...(stopReason === 'length' && calls.length === 0 ? [{ role: 'error', text: CUT_OFF, at } as const] : []),
    ...calls.flatMap((call) => readCall(call, at)),
  ];
}

function readCall(
  { id = '', name, arguments: input }: v.InferOutput<typeof BLOCK>,
  at: At,
): TranscriptItem[] {
  const command = name === 'bash' && typeof input?.command === 'string' ? input.command : undefined;
  const request = `${name} ${JSON.stringify(input ?? {})}`;
  return [
    { role: 'tool', text: request, at },
    { role: 'call', call: { id, request, command }, at },
  ];
}

function textOf(content: v.InferOutput<typeof CONTENT>): string {
  if (typeof content === 'string') return content;
  return content.flatMap(({ type, text = '' }) => (type === 'text' ? text : [])).join('\n\n');
}
