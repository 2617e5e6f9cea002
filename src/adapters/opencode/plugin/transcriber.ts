import type { Failure } from '../mirror-lines.js';
import type { ErrorInfo, Message, Part, Status, StoredMessage } from './api.js';
import type { MirrorFile, NewLine } from './mirror-file.js';

const ABORTED = 'MessageAbortedError';
// An abort reaches a subagent first. Its parent hears this, and may finish before the abort reaches it too.
const SUBAGENT_ABORTED = 'Task cancelled';
const MOST_BODY_CHARACTERS = 2000;
/** After these, OpenCode asks the model again. */
const GOES_ON = ['tool-calls', 'unknown'];

const COMPACTED_INSTEAD = {
  name: 'Compacted',
  text: 'OpenCode compacted the conversation, and did not answer',
};

type End = Pick<Extract<NewLine, { type: 'end' }>, 'outcome' | 'failure'>;

/** Turns one session's messages into lines. Of a subagent's, only the calls and the tokens count. */
export class Transcriber {
  status: Status = { type: 'idle' };
  lastEnd: End | undefined;
  private readonly messages = new Map<string, Message>();
  /** The message of each part that is a prompt. */
  private readonly prompts = new Map<string, string>();
  /** The prompts that came in a turn, and that the model has not been given yet. */
  private waiting: { key: string; message?: string; text: string }[] = [];
  private isOpen = false;
  private hasPrompt = false;
  private reply: Message | undefined;
  /** The state of each call of that reply. */
  private calls = new Map<string, string>();
  /** A response that is cut off and tried again leaves its words behind, so they wait for its end. */
  private words = new Map<string, string>();
  private error: ErrorInfo | undefined;
  private isHalting = false;
  private hasLostSubagent = false;
  /** Set while stored messages are copied. */
  private pastMs: number | undefined;

  constructor(
    readonly file: MirrorFile,
    private readonly isSubagent: boolean,
  ) {}

  takeMessage(message: Message): void {
    const isNew = !this.messages.has(message.id);
    this.messages.set(message.id, message);
    if (message.role !== 'assistant' || !(isNew || message.id === this.reply?.id)) return;
    if (isNew) this.noteReplyTo(message.parentID);
    if (isNew)
      [this.calls, this.words, this.error] = [
        new Map<string, string>(),
        new Map<string, string>(),
        undefined,
      ];
    this.reply = message;
    if (message.time.completed !== undefined) this.writeWords();
  }

  takePart(part: Part): void {
    const message = this.messages.get(part.messageID);
    if (!message) return;
    const of = { key: part.id, ...(!this.isSubagent && { message: message.id }) };
    if (part.type === 'text' && !part.synthetic && !part.ignored && !this.isSubagent) {
      if (message.role === 'user') {
        if (this.prompts.has(part.id)) return;
        this.prompts.set(part.id, message.id);
        this.waiting.push({ ...of, text: part.text });
        if (!this.isOpen) this.writePrompts();
      } else if (message.id === this.reply?.id) this.words.set(part.id, part.text);
    } else if (part.type === 'tool' && part.state.status !== 'pending') {
      const { id, tool, state } = part;
      if (message.id === this.reply?.id && !part.metadata?.providerExecuted) this.calls.set(id, state.status);
      this.hasLostSubagent ||= this.isOpen && tool === 'task' && state.error === SUBAGENT_ABORTED;
      this.writeWords();
      this.add({ ...of, type: 'call', id, tool, input: state.input, isOfSubagent: this.isSubagent });
      if (state.status !== 'running') this.add({ ...of, key: `${id} result`, type: 'result', id });
    } else if (part.type === 'step-finish') {
      this.writeWords(part.reason);
      this.add({ key: part.id, type: 'response', model: message.modelID ?? '', tokens: part.tokens });
    }
  }

  /** With some providers a remark is stored only after the call that it leads up to. */
  takeDelta(partId: string, delta: string): void {
    const text = this.words.get(partId);
    if (text !== undefined) this.words.set(partId, text + delta);
  }

  takeError(error: ErrorInfo): void {
    this.error = error;
    this.isHalting = true;
  }

  takeStatus(status: Status): void {
    if (status.type === 'retry') this.words.clear();
    if (status.type !== 'idle') {
      if (this.status.type === 'idle') this.begin();
      this.status = status;
      return;
    }
    // At an error it says "idle" twice, and stores the reply in between.
    const isEarly = this.isHalting && this.reply !== undefined && this.reply.time.completed === undefined;
    this.isHalting = false;
    if (isEarly) return;
    if (this.status.type !== 'idle') this.lastEnd = this.end();
    this.status = status;
  }

  /** A one-shot call may exit at the first "idle". */
  endIfFailed(): void {
    if (this.isOpen && this.error && this.error.name !== ABORTED) this.end();
  }

  /** Copies what was said while no plugin watched. A turn that its program did not live to finish gets no end. */
  takeStored(stored: StoredMessage[], forkedAtMs: number): void {
    for (const [index, { info, parts }] of stored.entries()) {
      this.pastMs = info.time.completed ?? info.time.created;
      this.takeMessage({ ...info, time: { created: info.time.created } });
      // A fork's copies were paid for in the conversation that they come from.
      for (const part of parts)
        if (part.type === 'step-finish' && info.time.created < forkedAtMs) this.writeWords(part.reason);
        else this.takePart(part);
      this.takeMessage(info);
      if (info.role === 'user' || stored[index + 1]?.info.role === 'assistant') continue;
      if (info.time.completed !== undefined) this.end();
      else this.forgetTurn();
    }
    this.writePrompts();
    this.pastMs = undefined;
  }

  /** With no pause, OpenCode goes on from a finished answer to a prompt that has waited. That is a turn of its own. */
  private noteReplyTo(parentId = ''): void {
    const isToEarlier =
      [...this.prompts.values()].includes(parentId) &&
      this.waiting.every(({ message }) => message !== parentId);
    if (this.waiting.length === 0 || isToEarlier) return;
    if (this.ending().outcome === 'done') this.end();
    this.writePrompts();
  }

  private writePrompts(): void {
    for (const prompt of this.waiting.splice(0)) {
      this.add({ ...prompt, type: 'prompt', isWithinTurn: this.isOpen });
      this.isOpen = this.hasPrompt = true;
    }
  }

  private begin(): void {
    if (!this.isOpen && !this.isSubagent) this.add({ type: 'start' });
    this.isOpen = true;
    this.error = undefined;
    this.isHalting = false;
  }

  private end(): End {
    const { reply } = this;
    const end = this.ending();
    this.writeWords();
    if (end.outcome !== 'done') this.writePrompts();
    if (!this.isSubagent)
      this.add({ type: 'end', ...end, key: reply && `${reply.id} end`, message: reply?.id });
    this.forgetTurn();
    this.writePrompts();
    return end;
  }

  private ending(): End {
    const { reply, calls } = this;
    const error = reply?.error ?? this.error;
    if (error && error.name !== ABORTED) return { outcome: 'failed', failure: failureOf(error) };
    if (error || !reply || this.hasLostSubagent) return { outcome: 'interrupted' };
    if (reply.summary === true && [...this.prompts.values()].includes(reply.parentID ?? ''))
      return { outcome: 'failed', failure: COMPACTED_INSTEAD };
    // A person's own shell command is stored as a call, with no word of the model's.
    const isShell =
      !this.hasPrompt && reply.finish === undefined && [...calls.values()].includes('completed');
    const isFinished = !GOES_ON.includes(reply.finish ?? 'unknown') && ![...calls.values()].includes('error');
    return { outcome: isShell || isFinished ? 'done' : 'interrupted' };
  }

  private forgetTurn(): void {
    this.isOpen = this.hasPrompt = this.hasLostSubagent = false;
    this.reply = this.error = undefined;
  }

  private writeWords(reason?: string): void {
    const { reply } = this;
    const finish = this.calls.size > 0 ? 'tool-calls' : reason;
    for (const [key, text] of this.words) {
      if (text.trim() === '') continue;
      const line = { key, message: reply?.id, text };
      this.add(reply?.summary === true ? { ...line, type: 'summary' } : { ...line, type: 'words', finish });
    }
    this.words.clear();
  }

  private add(line: NewLine): void {
    this.file.add(line, this.pastMs);
  }
}

function failureOf({ name, data = {} }: ErrorInfo): Failure {
  return {
    name,
    text: data.message || name,
    status: data.statusCode,
    isRetryable: data.isRetryable,
    body: data.responseBody?.slice(0, MOST_BODY_CHARACTERS),
    retryAfter: data.responseHeaders?.['retry-after'],
  };
}
