import { asShape } from '../../base/json.js';
import type { Adapter } from '../adapter.js';
import type { TranscriptItem } from '../transcript-item.js';
import { faultOf } from './faults.js';
import { type Call, MESSAGE, type Message, textsOf } from './messages.js';

/** What Gemini CLI says to the model in the user's name. */
const ASIDE =
  /^\s*(<(session_context|hook_context|state_snapshot)>|\[System: |System: Potential loop|Here is (the user's|a summary of changes in the user's) editor context|User has manually exited Plan Mode|Plan approved\. Switching|- \*\*Workspace Directories:)/;
const SHELL_MODE = /^I ran the following shell command:\n```sh\n([^]*?)\n```/;
const CANCELLED = /^(Request cancelled|User cancelled the request)\.$/;
const HALTED =
  /^(Agent execution stopped: |Sending this message \(|The session has reached the maximum|A potential loop was detected)/;
const BLOCKED_BY_HOOK = /^Agent execution blocked: /;
const CUT_OFF = /^⚠\ufe0f?\s+(Response (?:stopped|truncated) .*)/;
const ONLY_ADVICE = /^(This request failed|Some internal tool attempts failed)\b.* Press F12 /;
const API_ERROR = /^\[API Error: /;
const FINAL_STATUSES = ['success', 'error', 'cancelled'];
const SUBAGENT_TOOL = 'invoke_agent';
const MOST_IDS = 256;

const readers = new WeakMap<object, MessageReader>();

export const readTranscriptLine: Adapter['readTranscriptLine'] = (line, key = {}) => {
  const reader = readers.get(key) ?? new MessageReader();
  readers.set(key, reader);
  return reader.read(line);
};

/** Reads one transcript. Its lines repeat, and none says that a turn has ended well. */
class MessageReader {
  /** A compaction writes messages again under new ids, and only the line after them tells that they are copies. */
  private pending: Message[] = [];
  private isCopying = false;
  private readonly seen = new Set<string>();
  /** Between a prompt and the model's last words. */
  private isInTurn = false;
  private prompt: { shown: string; sent: string } | undefined;
  /** It says why a response stopped before it writes the response. */
  private cutOff: string | undefined;

  read(line: Record<string, unknown>): TranscriptItem[] | 'malformed' | undefined {
    if (line.$patch) {
      this.pending = [];
      this.isCopying = false;
      return [];
    }
    if (line.$set) return this.flush();
    if (line.$rewindTo || line.sessionId) return [];
    if (typeof line.id !== 'string') return undefined;
    const message = asShape(MESSAGE, line);
    if (!message) return 'malformed';
    // Only the first of these has an id that is no UUID. Any other begins a history that replaces the one so far.
    const [text = ''] = message.type === 'user' ? textsOf(message.content) : [];
    if (text.startsWith('<session_context>') && message.id.includes('-') && this.prompt)
      this.isCopying = true;
    if (!this.isCopying) this.pending.push(message);
    return message.toolCalls ? this.flush() : [];
  }

  private flush(): TranscriptItem[] {
    return this.pending
      .splice(0)
      .flatMap((message) => [
        ...(this.isNew(message.id) ? this.itemsOf(message) : []),
        ...this.callsOf(message),
      ]);
  }

  private isNew(key: string): boolean {
    if (this.seen.has(key)) return false;
    this.seen.add(key);
    const [oldest = ''] = this.seen;
    if (this.seen.size > MOST_IDS) this.seen.delete(oldest);
    return true;
  }

  private itemsOf(message: Message): TranscriptItem[] {
    const { type, timestamp: at, content, model } = message;
    if (type === 'user') return this.promptOf(message);
    const text = textsOf(content).join('');
    if (text === '') return [];
    if (type !== 'gemini') return this.noticeOf(type, text, at);
    if (model === undefined) return [];
    const { cutOff } = this;
    this.cutOff = undefined;
    this.isInTurn = false;
    const words: TranscriptItem = { role: 'assistant', text, at, stop: 'finished' };
    const errors: TranscriptItem[] = cutOff === undefined ? [] : [{ role: 'error', text: cutOff, at }];
    // Its calls are written a moment later.
    return [words, ...errors, { role: 'turn-end', at, isProvisional: true }];
  }

  private promptOf({ content, displayContent, timestamp: at }: Message): TranscriptItem[] {
    const [sent = ''] = textsOf(content);
    const shown = displayContent ? textsOf(displayContent).join('') : sent;
    const isResult =
      Array.isArray(content) && content.some((part) => typeof part !== 'string' && !('text' in part));
    if (sent === '' || ASIDE.test(sent) || (isResult && !displayContent)) return [];
    const command = SHELL_MODE.exec(sent)?.[1];
    if (command !== undefined) return [{ role: 'user', text: `!${command}`, at, isCommand: true }];
    // When a hook or a check of its own has the model go on, it shows the turn's prompt again.
    const goesOn =
      displayContent && (shown === '' || (shown === this.prompt?.shown && sent !== this.prompt.sent));
    this.isInTurn = true;
    this.cutOff = undefined;
    if (goesOn)
      return [
        { role: 'turn-goes-on', at },
        { role: 'note', text: sent, at },
      ];
    this.prompt = { shown, sent };
    return [{ role: 'user', text: shown, at }];
  }

  private noticeOf(type: string, text: string, at: string): TranscriptItem[] {
    const note: TranscriptItem = { role: 'note', text, at };
    const cutOff = CUT_OFF.exec(text)?.[1];
    if (ONLY_ADVICE.test(text)) return [];
    if (CANCELLED.test(text)) return [note, this.end(at, true)];
    this.cutOff = cutOff ?? this.cutOff;
    const isLast = API_ERROR.test(text) || HALTED.test(text);
    if (!this.isInTurn)
      return isLast || BLOCKED_BY_HOOK.test(text) ? [note, { role: 'refusal', reason: text, at }] : [note];
    if (!isLast && type !== 'error' && !BLOCKED_BY_HOOK.test(text)) return cutOff === undefined ? [note] : [];
    const fault = faultOf(text, Date.parse(at));
    const error: TranscriptItem = {
      role: 'error',
      text,
      at,
      fault: fault && { ...fault, dropsPrompt: true },
    };
    // Any other error may be a server's or a hook's, after which the turn goes on.
    return isLast ? [error, this.end(at, false)] : [error];
  }

  private callsOf({ toolCalls = [], timestamp: at }: Message): TranscriptItem[] {
    const items = toolCalls.flatMap((call): TranscriptItem[] => [
      ...(this.isNew(call.id) ? announce(call, at) : []),
      ...(FINAL_STATUSES.includes(call.status) ? conclude(call, at) : []),
    ]);
    if (items.some(({ role }) => role === 'call')) this.isInTurn = true;
    return items;
  }

  private end(at: string, isInterrupted: boolean): TranscriptItem {
    this.isInTurn = false;
    return { role: 'turn-end', at, isInterrupted };
  }
}

function announce({ id, name, args }: Call, at: string): TranscriptItem[] {
  const command = name === 'run_shell_command' && typeof args.command === 'string' ? args.command : undefined;
  const request = `${name} ${JSON.stringify(args)}`;
  return [
    { role: 'call', call: { id, request, command }, at },
    { role: 'tool', text: command === undefined ? request : `${name} ${command}`, callId: id, at },
    ...(name === SUBAGENT_TOOL ? [{ role: 'subagent', id, name: String(args.agent_name), at } as const] : []),
  ];
}

function conclude({ id, name }: Call, at: string): TranscriptItem[] {
  const decided: TranscriptItem = { role: 'call-decided', id, at };
  return name === SUBAGENT_TOOL ? [decided, { role: 'work-end', id, at }] : [decided];
}
