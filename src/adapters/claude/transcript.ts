import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import * as v from 'valibot';
import { listFolder } from '../../base/files.js';
import { asShape } from '../../base/json.js';
import type { Adapter } from '../adapter.js';
import { undecidedCallsIn } from '../helper-calls.js';
import type { ToolCall, TranscriptItem } from '../transcript-item.js';
import { subagentsFolder } from './conversations.js';
import { faultOf } from './faults.js';

const BLOCK = v.object({
  type: v.string(),
  text: v.optional(v.string()),
  id: v.optional(v.string()),
  name: v.optional(v.string()),
  input: v.optional(v.unknown()),
  tool_use_id: v.optional(v.string()),
});
const RESULT = v.object({
  status: v.optional(v.unknown()),
  agentId: v.optional(v.string()),
  resumedAgentId: v.optional(v.string()),
  taskId: v.optional(v.string()),
  backgroundTaskId: v.optional(v.string()),
});
const MESSAGE = v.object({
  message: v.object({
    model: v.optional(v.unknown()),
    stop_reason: v.optional(v.unknown()),
    content: v.union([v.string(), v.array(BLOCK)]),
  }),
  promptId: v.optional(v.string()),
  isApiErrorMessage: v.optional(v.boolean()),
  isCompactSummary: v.optional(v.boolean()),
  rowSource: v.optional(v.string()),
  origin: v.optional(v.object({ kind: v.string() })),
  toolUseResult: v.fallback(v.optional(RESULT), undefined),
});
type Message = v.InferOutput<typeof MESSAGE>;

const OWN_CONTINUATION = v.object({
  type: v.literal('user'),
  promptId: v.optional(v.string()),
  turnOrigin: v.literal('auto_continuation'),
});
const QUEUED_PROMPT = v.object({ type: v.literal('queued_command'), prompt: v.string() });
const HOOK_STOP = v.object({ type: v.literal('hook_stopped_continuation'), message: v.string() });
const HOOK_REFUSAL = v.object({
  ending: v.object({ kind: v.literal('blocked_by_hook'), reason: v.string() }),
});
const SHELL_INPUT = v.object({ command: v.string() });
// Most commands print a failure like any other output.
const COMPLAINT =
  /^\s*(Error|Failed|Invalid|Unknown|Unable|Usage:|Cannot|Can't|Could not|Couldn't|Not enough|No such)\b|^.*\b(not found|not available|isn't available|not a directory|does not exist)\b/i;
const STOPS = new Map<unknown, 'finished' | 'cut-short'>([
  ['end_turn', 'finished'],
  ['max_tokens', 'cut-short'],
]);

type At = TranscriptItem['at'];

export function readTranscriptLine(line: Record<string, unknown>): ReturnType<Adapter['readTranscriptLine']> {
  const at = typeof line.timestamp === 'string' ? line.timestamp : null;
  if (typeof line.type !== 'string' || typeof line.sessionId !== 'string') return undefined;
  if (line.isSidechain === true) return [];
  if (v.is(OWN_CONTINUATION, line))
    return [{ role: 'turn-start', turnId: line.promptId, isAfterLimit: true, at }];
  if (line.isMeta === true) return [];
  if (line.type === 'system') return readSystemLine(line, at);
  if (line.type === 'call-started')
    return [{ role: 'call-decided', id: String(line.toolUseId), isRunning: true, at }];
  if (line.attachment) return readAttachment(line.attachment, at);
  if (line.type !== 'user' && line.type !== 'assistant') return [];

  const entry = asShape(MESSAGE, line);
  if (!entry) return 'malformed';
  const { content } = entry.message;
  const readText = line.type === 'user' ? readUserText : readModelText;
  const items = (typeof content === 'string' ? [{ type: 'text', text: content }] : content).flatMap(
    (block) =>
      block.type === 'text' ? readText(block.text ?? '', entry, at) : readToolBlock(block, entry, at),
  );
  if (!entry.isApiErrorMessage) return items;
  return items.map((item) => (item.role === 'error' ? { ...item, fault: faultOf(line, item.text) } : item));
}

function readSystemLine(line: Record<string, unknown>, at: At): TranscriptItem[] {
  const content = typeof line.content === 'string' ? line.content : '';
  if (line.subtype === 'turn_duration') return [{ role: 'turn-end', at }];
  if (line.subtype === 'local_command') return readCommand(content, at);
  if (line.subtype !== 'informational') return [];
  const byHook = asShape(HOOK_REFUSAL, line.promptSubmitEnding)?.ending.reason;
  if (byHook !== undefined) return [{ role: 'refusal', reason: `a hook blocked it: ${byHook}`, at }];
  const isRefusal = line.promptSubmitEnding !== undefined || /^Unknown (command|skill):/.test(content);
  return isRefusal ? [{ role: 'refusal', reason: content, at }] : [];
}

function readAttachment(attachment: unknown, at: At): TranscriptItem[] {
  const stop = asShape(HOOK_STOP, attachment);
  if (stop) return [{ role: 'error', text: `a hook stopped the turn: ${stop.message}`, at }];
  const text = asShape(QUEUED_PROMPT, attachment)?.prompt;
  if (text === undefined) return [];
  if (text.startsWith('<task-notification>')) return readNotification(text, at);
  return [{ role: 'user', text: readable(text), at, isWithinTurn: true }];
}

/** It files its own notices, such as an interruption, under the user's name. */
function readUserText(text: string, entry: Message, at: At): TranscriptItem[] {
  const { rowSource, origin, promptId: turnId } = entry;
  const note = { role: 'note', text, at } as const;
  if (origin?.kind === 'task-notification')
    return [{ role: 'turn-start', turnId, at }, ...readNotification(text, at)];
  if (rowSource === 'harness' && text.startsWith('[Request interrupted'))
    return [note, { role: 'turn-end', isInterrupted: true, at }];
  if (entry.isCompactSummary || rowSource === 'harness' || (origin?.kind ?? 'human') !== 'human')
    return [note];
  if (rowSource === 'local' || /^<(local-command|bash)-(input|std)/.test(text)) return readCommand(text, at);
  return [{ role: 'user', text: readable(text), at, turnId }];
}

function readModelText(text: string, { isApiErrorMessage, message }: Message, at: At): TranscriptItem[] {
  if (isApiErrorMessage) return [{ role: 'error', text, at }];
  // It puts such words in the model's mouth to close a turn that was cut short.
  if (message.model === '<synthetic>') return [{ role: 'note', text, at }];
  return [{ role: 'assistant', text, at, stop: STOPS.get(message.stop_reason) }];
}

function readToolBlock(
  { type, id = '', name, input, tool_use_id: callId }: v.InferOutput<typeof BLOCK>,
  { toolUseResult: result }: Message,
  at: At,
): TranscriptItem[] {
  if (type === 'tool_use') {
    const request = `${name} ${JSON.stringify(input)}`;
    const call = { id, request, command: asShape(SHELL_INPUT, input)?.command };
    return [
      { role: 'call', call, at },
      { role: 'tool', text: request, at },
    ];
  }
  if (callId === undefined) return [];
  const items: TranscriptItem[] = [{ role: 'call-decided', id: callId, at }];
  const helper =
    result?.status === 'async_launched' ? (result.agentId ?? result.taskId) : result?.resumedAgentId;
  if (helper !== undefined) items.push({ role: 'helper', id: helper, at });
  if (result?.backgroundTaskId) items.push({ role: 'job', id: result.backgroundTaskId, callId, at });
  return items;
}

function readNotification(text: string, at: At): TranscriptItem[] {
  const [, id, status] = /<task-id>(.*?)<\/task-id>[^]*?<status>(.*?)<\/status>/.exec(text) ?? [];
  const note = { role: 'note', text, at } as const;
  return id === undefined ? [note] : [note, { role: 'work-end', id, isStopped: status === 'killed', at }];
}

/** A command that it runs by itself, or what that printed. */
function readCommand(markup: string, at: At): TranscriptItem[] {
  const line = commandIn(markup);
  if (line !== undefined) return [{ role: 'user', text: line, at, isCommand: true }];
  const text = stripVTControlCharacters(markup.replace(/<\/?(local-command|bash)-\w+>/g, ''));
  const isCommand = markup.startsWith('<local-command-');
  const isError = markup.startsWith('<local-command-stderr>') || (isCommand && COMPLAINT.test(text));
  return text === '' ? [] : [{ role: isError ? 'error' : 'note', text, at, isCommand }];
}

function commandIn(markup: string): string | undefined {
  const name = /^(?:<command-message>.*\s*)?<command-name>(.*)<\/command-name>/.exec(markup)?.[1];
  return name && `${name} ${/<command-args>(.*)<\/command-args>/s.exec(markup)?.[1] ?? ''}`.trim();
}

/** A slash command and a long paste are stored as markup. */
function readable(text: string): string {
  return (
    commandIn(text) ??
    text.replace(/\n*<pasted_content id="(\w+)">\n([^]*?)\n<\/pasted_content id="\1">/g, '$2')
  );
}

export function callsOfHelpers(transcript: string, sinceMs: number): ToolCall[] {
  const folder = subagentsFolder(transcript);
  const format = {
    name: 'claude',
    readTranscriptLine: (line: Record<string, unknown>) =>
      readTranscriptLine({ ...line, isSidechain: false }),
  } as const;
  const names = listFolder(folder).filter((name) => name.endsWith('.jsonl'));
  return undecidedCallsIn(
    format,
    names.map((name) => join(folder, name)),
    sinceMs,
  );
}
