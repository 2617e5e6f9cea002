import * as v from 'valibot';
import { asShape, parseJsonObject } from '../../base/json.js';
import type { Adapter } from '../adapter.js';
import type { TranscriptItem } from '../transcript-item.js';
import { faultOf, resetOf } from './faults.js';

const QUESTION = v.object({ title: v.string(), options: v.nullish(v.array(v.string()), []) });
const ITEM = v.object({
  type: v.string(),
  id: v.optional(v.string()),
  content: v.optional(v.unknown()),
  text: v.optional(v.unknown()),
  command: v.fallback(v.optional(v.array(v.string())), undefined),
  kind: v.optional(v.unknown()),
  agent_thread_id: v.fallback(v.optional(v.string()), undefined),
  agent_path: v.fallback(v.optional(v.string()), undefined),
  questions: v.fallback(v.optional(v.array(QUESTION)), undefined),
});
const PARTS = v.array(v.object({ text: v.optional(v.string()) }));
const EVENT = v.object({
  type: v.string(),
  turn_id: v.nullish(v.string()),
  item: v.optional(ITEM),
  message: v.optional(v.unknown()),
  error: v.fallback(
    v.nullish(v.object({ message: v.string(), codex_error_info: v.optional(v.unknown()) })),
    null,
  ),
  rate_limits: v.optional(v.unknown()),
});
const CALL = v.object({
  type: v.string(),
  call_id: v.string(),
  name: v.optional(v.string()),
  arguments: v.optional(v.string()),
  input: v.optional(v.string()),
});
/** Items that are neither words nor a tool's work. They may come between the answer and the turn's end. */
const NOTES = [
  'ContextCompaction',
  'SubAgentActivity',
  'EnteredReviewMode',
  'ExitedReviewMode',
  'HookPrompt',
];

type At = TranscriptItem['at'];

export function readTranscriptLine(line: Record<string, unknown>): ReturnType<Adapter['readTranscriptLine']> {
  const at = typeof line.timestamp === 'string' ? line.timestamp : null;
  if (typeof line.type !== 'string' || typeof line.payload !== 'object') return undefined;
  if (line.type === 'response_item') return readCall(line.payload, at);
  if (line.type !== 'event_msg') return [];
  const event = asShape(EVENT, line.payload);
  const turnId = event?.turn_id ?? undefined;
  switch (event?.type) {
    case undefined:
      return [];
    case 'task_started':
      return [{ role: 'turn-start', turnId, at }];
    case 'item_completed':
      return (event.item && readItem(event.item, turnId, at)) ?? 'malformed';
    case 'user_message':
    case 'agent_message': {
      const role = event.type === 'user_message' ? 'user' : 'assistant';
      return typeof event.message === 'string' ? [{ role, text: event.message, at }] : 'malformed';
    }
    case 'token_count':
      return event.rate_limits ? [{ role: 'limit-reset', resetsAtMs: resetOf(event.rate_limits), at }] : [];
    case 'task_complete': {
      if (!event.error) return [{ role: 'turn-end', at }];
      const { message: text, codex_error_info: info } = event.error;
      return [
        { role: 'error', text, fault: faultOf(info, text), at },
        { role: 'turn-end', at },
      ];
    }
    case 'turn_aborted':
      return [
        { role: 'note', text: 'interrupted', at },
        { role: 'turn-end', isInterrupted: true, at },
      ];
    default:
      return [];
  }
}

function readCall(payload: unknown, at: At): TranscriptItem[] {
  const call = asShape(CALL, payload);
  if (!call) return [];
  const { call_id: id, name, arguments: json = '', input = json } = call;
  if (call.type.endsWith('_output')) return [{ role: 'call-decided', id, at }];
  const { cmd } = parseJsonObject(json) ?? {};
  const command = typeof cmd === 'string' ? cmd : undefined;
  return [
    { role: 'call', call: { id, request: `${name} ${input}`, command }, at },
    // Any command may be left running, as when its turn is interrupted.
    { role: 'job', id, callId: id, at },
  ];
}

function readItem(
  { type, id = '', content, text, command, questions, ...subagent }: v.InferOutput<typeof ITEM>,
  turnId: string | undefined,
  at: At,
): TranscriptItem[] | undefined {
  if (type === 'Reasoning') return [];
  const { kind, agent_thread_id: thread, agent_path: name = '' } = subagent;
  if (thread !== undefined && kind === 'started') return [{ role: 'subagent', id: thread, name, at }];
  if (thread !== undefined && kind !== 'interacted') return [{ role: 'work-end', id: thread, at }];
  if (NOTES.includes(type)) return [{ role: 'note', text: type, at }];
  if (type === 'Plan')
    return typeof text === 'string' ? [{ role: 'assistant', text, at, turnId }] : undefined;
  if (type !== 'UserMessage' && type !== 'AgentMessage')
    return [
      { role: 'tool', text: command?.at(-1) ?? type, callId: id, at },
      { role: 'work-end', id, at },
    ];
  const words = asShape(PARTS, content)
    ?.map((part) => part.text ?? '')
    .join('');
  if (words === undefined) return undefined;
  const said = { role: type === 'UserMessage' ? 'user' : 'assistant', text: words, at, turnId } as const;
  return questions ? [said, { role: 'questions', questions, at }] : [said];
}
