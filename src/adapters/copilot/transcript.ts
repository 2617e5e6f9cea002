import * as v from 'valibot';
import { asShape } from '../../base/json.js';
import type { Adapter } from '../adapter.js';
import { CUT_OFF, type TranscriptItem } from '../transcript-item.js';
import { EVENT, type Event } from './events.js';
import { faultOf } from './faults.js';

/*
 * Its `assistant.turn_end` ends one call of the model. A turn is over when the model answers without a tool call, unless
 * a hook or autopilot has it go on, and no line says so.
 */

const text = v.optional(v.string());
const PROMPT = v.object({ content: v.string(), source: text, delivery: text });
const CALL = v.object({ toolCallId: v.string(), name: v.string(), arguments: v.optional(v.unknown(), {}) });
const RESPONSE = v.object({
  content: v.string(),
  toolRequests: v.optional(v.array(CALL), []),
  chunkIndex: v.optional(v.number(), 0),
  chunkCount: v.optional(v.number(), 1),
});
const AT_LIMIT = v.object({ usage: v.object({ finishReason: v.literal('length') }) });
const SHELL_INPUT = v.object({ command: v.string() });
const RESULT = v.object({
  toolCallId: v.string(),
  result: v.fallback(v.optional(v.object({ content: v.string() })), undefined),
  toolTelemetry: v.fallback(
    v.optional(v.object({ properties: v.object({ agent_id: text, status: text }) })),
    undefined,
  ),
});
const NOTIFICATION = v.object({ content: v.string(), kind: v.object({ agentId: text, shellId: text }) });
const BLOCKING_HOOK = v.object({
  hookType: v.string(),
  output: v.object({ decision: v.literal('block'), reason: v.optional(v.string(), 'a hook blocked it') }),
});

const SHELL_RUNS_ON =
  /<command (?:started in (?:detached )?background with shellId: ([^\s>]+)|with shellId: (\S+) (?:is still running|.*moved to background))[^<]*$/;
const SHELL_ENDED =
  /<(?:(?:detached )?command with )?shellId: (\S+) (?:completed|stopped|was cancelled)[^<]*$/;
// The model gets a long paste as a file.
const SAVED_PASTE = /<pasted_content file="([^"]*)"[^>]*\/>/g;

type Item = TranscriptItem extends infer One ? (One extends unknown ? Omit<One, 'at'> : never) : never;
type Data = Event['data'];

const MAY_END: Item = { role: 'turn-end', isProvisional: true };

/** The transcripts whose next response goes on from one that was cut off. Copilot CLI does not record that one. */
const halfTold = new WeakSet<object>();

export const readTranscriptLine: Adapter['readTranscriptLine'] = (line, key = {}) => {
  const event = asShape(EVENT, line);
  if (!event) return undefined;
  const items = event.agentId === undefined ? withLoss(event, key) : readSubagents(event.agentId, event);
  return items?.map((item) => ({ ...item, at: event.timestamp })) ?? 'malformed';
};

function withLoss(event: Event, key: object): Item[] | undefined {
  const items = readOwn(event);
  if (event.type === 'session.usage_record' && v.is(AT_LIMIT, event.data)) halfTold.add(key);
  const endsResponse = items?.some(({ role }) => role === 'call' || role === 'turn-end');
  if (!items || !endsResponse || !halfTold.delete(key)) return items;
  const isAnswer = event.type === 'assistant.message' && items.at(-1) === MAY_END;
  return isAnswer
    ? items.toSpliced(-1, 0, { role: 'error', text: `${CUT_OFF}, and only its last part is recorded` })
    : items;
}

/** Undefined for a message in a form that is not known. */
function readOwn({ type, data, timestamp }: Event): Item[] | undefined {
  switch (type) {
    case 'user.message':
      return readPrompt(data);
    case 'assistant.message':
      return readResponse(data);
    case 'assistant.turn_start':
      return data.turnId === '0' ? [] : [{ role: 'turn-goes-on' }];
    case 'permission.completed':
      return readDecision(data);
    case 'tool.execution_complete':
      return readResult(data);
    case 'system.notification':
      return readNotification(data);
    case 'hook.end':
      return readHook(data);
    case 'session.task_complete':
      return typeof data.summary === 'string' && data.summary !== ''
        ? [{ role: 'assistant', text: data.summary, stop: 'finished' }, MAY_END]
        : [MAY_END];
    case 'session.error': {
      const { message } = data;
      if (typeof message !== 'string') return undefined;
      return [
        { role: 'error', text: message, fault: faultOf({ ...data, message }, Date.parse(timestamp)) },
        MAY_END,
      ];
    }
    case 'abort': {
      // Ctrl-C and a denial kill the commands in the background, and Esc Esc does not.
      const killed: Item[] = data.reason === 'user_initiated' ? [{ role: 'jobs-end' }] : [];
      return [{ role: 'note', text: 'Interrupted' }, { role: 'turn-end', isInterrupted: true }, ...killed];
    }
    case 'session.compaction_complete':
      return data.success === true ? [{ role: 'note', text: 'The conversation was compacted' }] : [];
    default:
      return [];
  }
}

function readSubagents(id: string, { type, data }: Event): Item[] {
  if (type === 'subagent.started' && data.executionMode === 'background' && data.parentId === undefined)
    return [{ role: 'helper', id }];
  if (type === 'subagent.completed' && data.cancelled === true)
    return [{ role: 'work-end', id, isStopped: true }];
  if (type === 'permission.completed') return readDecision(data);
  if (type === 'tool.execution_complete') return [{ role: 'call-decided', id: String(data.toolCallId) }];
  const calls = type === 'assistant.message' ? (asShape(RESPONSE, data)?.toolRequests ?? []) : [];
  return calls.map((call) => ({ ...toCall(call), isOfSubagent: true }));
}

function readPrompt(data: Data): Item[] | undefined {
  const prompt = asShape(PROMPT, data);
  if (!prompt) return undefined;
  if (data.isAutopilotContinuation === true) return [{ role: 'turn-goes-on' }];
  const said = prompt.content.replace(/^\u200b/, '').replace(SAVED_PASTE, '[Pasted text, saved as $1]');
  if (prompt.source?.startsWith('skill-')) return [];
  return [
    {
      role: 'user',
      text: said,
      isWithinTurn: prompt.delivery === 'steering' || prompt.delivery === 'queued',
    },
  ];
}

function readResponse(data: Data): Item[] | undefined {
  const response = asShape(RESPONSE, data);
  if (!response) return undefined;
  const { content, toolRequests, chunkIndex, chunkCount } = response;
  const isLast = toolRequests.length === 0 && chunkIndex >= chunkCount - 1;
  const words: Item[] =
    content === '' ? [] : [{ role: 'assistant', text: content, stop: isLast ? 'finished' : undefined }];
  const calls = toolRequests
    .map(toCall)
    .flatMap((item): Item[] => [item, { role: 'tool', text: item.call.request }]);
  return [...words, ...calls, ...(isLast ? [MAY_END] : [])];
}

function toCall({
  toolCallId: id,
  name,
  arguments: input,
}: v.InferOutput<typeof CALL>): Extract<Item, { role: 'call' }> {
  const command = name === 'bash' ? asShape(SHELL_INPUT, input)?.command : undefined;
  const request = `${name} ${command ?? (typeof input === 'string' ? input : JSON.stringify(input))}`;
  return { role: 'call', call: { id, request, command } };
}

function readDecision({ toolCallId: id }: Data): Item[] {
  return typeof id === 'string' ? [{ role: 'call-decided', id, isRunning: true }] : [];
}

function readResult(data: Data): Item[] | undefined {
  const done = asShape(RESULT, data);
  if (!done) return undefined;
  const ending = done.result?.content.slice(-500) ?? '';
  const [, started, running = started] = SHELL_RUNS_ON.exec(ending) ?? [];
  // A subagent whose result the model has read sends no notification.
  const { agent_id: agent, status } = done.toolTelemetry?.properties ?? {};
  const isOver = /^(idle|completed|failed)$/.test(status ?? '');
  const ended = SHELL_ENDED.exec(ending)?.[1] ?? (isOver ? agent : undefined);
  const items: Item[] = [{ role: 'call-decided', id: done.toolCallId }];
  if (running !== undefined) items.push({ role: 'job', id: running, callId: done.toolCallId });
  else if (ended !== undefined) items.push({ role: 'work-end', id: ended });
  return items;
}

/** The end of work in the background wakes the model. */
function readNotification(data: Data): Item[] {
  const notification = asShape(NOTIFICATION, data);
  const id = notification?.kind.agentId ?? notification?.kind.shellId;
  if (!notification || id === undefined) return [];
  return [
    { role: 'turn-start', isWithinTurn: true },
    { role: 'note', text: notification.content.replace(/<\/?system_notification>/g, '').trim() },
    { role: 'work-end', id },
  ];
}

function readHook(data: Data): Item[] {
  const hook = asShape(BLOCKING_HOOK, data);
  if (hook?.hookType === 'agentStop') return [{ role: 'turn-goes-on' }];
  return hook?.hookType === 'userPromptSubmitted' ? [{ role: 'refusal', reason: hook.output.reason }] : [];
}
