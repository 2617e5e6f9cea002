import type { ApiFault } from './api-fault.js';
import type { Question, ToolCall, TranscriptItem } from './transcript-item.js';

const MOST_CALLS = 64;
// Prompts and reports that have waited for a turn's end begin the next one together.
const ONE_START_MS = 100;

/** One turn, as the program has recorded it so far. */
export interface RecordedTurn {
  id: string | undefined;
  /** NaN if the transcript does not say. */
  atMs: number;
  prompts: { text: string; atMs: number }[];
  isCommand: boolean;
  /** All that the model has said since its last tool call, or else the last that it said before. */
  answer: string | null;
  hasOutput: boolean;
  /** When it first called a tool. */
  calledAtMs?: number;
  /** The model's last word was that it had finished. */
  hasFinished: boolean;
  error: string | null;
  /** Only with an `error` that may pass. */
  fault?: ApiFault | undefined;
  /** Of a program that records a limit's reset apart from its error. */
  resetsAtMs?: number | null;
  /** The program has begun it by itself, at a usage limit's reset. */
  isAfterLimit?: boolean;
  /** The subagents that it has started and not heard from. */
  helpers: string[];
  /** The work from before whose end it was told of. */
  heard: { id: string; isStopped: boolean }[];
  questions: Question[];
  /** `left`: another turn began, with no mark at the end of this one. */
  end: 'done' | 'interrupted' | 'refused' | 'left' | null;
  /** Its `end` holds only once the program rests, or another turn begins. */
  isProvisional?: boolean;
}

type Said = Extract<TranscriptItem, { text: string }>;

/** Gathers one transcript's items into turns. It reads nothing itself. */
export class TurnLog {
  turns: RecordedTurn[] = [];
  /** The calls that may be waiting for an approval, oldest first. */
  readonly undecided = new Map<string, ToolCall>();
  /** The calls that have no result yet. */
  readonly unanswered = new Map<string, ToolCall>();
  /** By their ids, the commands that may still run. */
  readonly jobs = new Map<string, string>();
  /** By their ids, the names of the subagents that no turn waits for. */
  readonly subagents = new Map<string, string>();
  /** The subagents that any turn has started and not heard from. */
  readonly helpers = new Set<string>();
  private readonly calls = new Map<string, ToolCall>();
  private latest: RecordedTurn | undefined;
  /** What comes between the answer so far and the model's next words. Undefined if those replace it. */
  private joint: string | undefined;

  get open(): RecordedTurn | undefined {
    return this.latest?.end === null ? this.latest : undefined;
  }

  /** The model's last output was words, and no call. */
  get endsInWords(): boolean {
    return this.joint !== undefined;
  }

  add(item: TranscriptItem): void {
    const atMs = Date.parse(item.at ?? '');
    if (this.latest?.isProvisional && goesOn(item))
      Object.assign(this.latest, { end: null, isProvisional: false });
    const { open } = this;
    switch (item.role) {
      case 'turn-start': {
        const turn = (item.isWithinTurn && open) || this.turnFor(atMs, item.turnId);
        return void (item.isAfterLimit && (turn.isAfterLimit = true));
      }
      case 'limit-reset':
        return void (open && (open.resetsAtMs = item.resetsAtMs));
      case 'user':
        return this.addPrompt(item, atMs);
      case 'assistant':
        return this.addWords(open ?? this.turnFor(atMs, item.turnId), item);
      case 'error': {
        const turn = item.isCommand ? this.turns.findLast(({ isCommand }) => isCommand) : open;
        return void (turn && Object.assign(turn, { error: item.text, fault: item.fault }));
      }
      case 'refusal':
        return void this.turns.push({ ...newTurn(atMs), end: 'refused', error: item.reason });
      case 'turn-end':
        if (open && item.isProvisional) open.isProvisional = true;
        return this.close(item.isInterrupted ? 'interrupted' : 'done');
      case 'tool':
        return void (this.calls.has(item.callId ?? '') || this.noteToolUse());
      case 'call':
        remember(this.calls, item.call.id, item.call);
        remember(this.undecided, item.call.id, item.call);
        remember(this.unanswered, item.call.id, item.call);
        if (item.isOfSubagent) return;
        if (open) open.calledAtMs ??= atMs;
        return this.noteToolUse();
      case 'call-decided':
        if (!item.isRunning) this.unanswered.delete(item.id);
        return void this.undecided.delete(item.id);
      case 'job': {
        const command = this.calls.get(item.callId)?.command;
        return void (command !== undefined && remember(this.jobs, item.id, command));
      }
      case 'helper':
        this.helpers.add(item.id);
        return void open?.helpers.push(item.id);
      case 'subagent':
        return remember(this.subagents, item.id, item.name);
      case 'work-end':
        return this.endWork(item.id, item.isStopped ?? false);
      case 'questions':
        return void open?.questions.push(...item.questions);
      case 'jobs-end':
        return this.jobs.clear();
      case 'turn-goes-on':
      case 'note':
    }
  }

  close(end: NonNullable<RecordedTurn['end']>): void {
    if (this.open) this.open.end = end;
    this.undecided.clear();
    this.unanswered.clear();
  }

  private turnFor(atMs: number, id: string | undefined): RecordedTurn {
    const { open } = this;
    const isBare = open?.prompts.length === 0 && open.heard.length === 0;
    const isSameStart = open && !open.hasOutput && (isBare || atMs - open.atMs < ONE_START_MS);
    if (open && (isSameStart || (id !== undefined && id === open.id))) return open;
    this.close('left');
    if (this.latest?.isProvisional) this.latest.isProvisional = false;
    this.joint = undefined;
    this.latest = { ...newTurn(atMs), id };
    this.turns.push(this.latest);
    return this.latest;
  }

  private addPrompt({ text, isCommand, isWithinTurn, turnId }: Said, atMs: number): void {
    const prompt = { text, atMs };
    // A person may give one in the middle of a turn, which goes on.
    if (isCommand)
      return void this.turns.push({ ...newTurn(atMs), prompts: [prompt], isCommand, end: 'done' });
    const turn = (isWithinTurn && this.open) || this.turnFor(atMs, turnId);
    turn.prompts.push(prompt);
    turn.questions = [];
    turn.hasFinished = false;
  }

  private addWords(turn: RecordedTurn, { text, stop }: Said): void {
    turn.answer = this.joint === undefined ? text : joined(turn.answer ?? '', this.joint, text);
    turn.hasOutput = true;
    turn.hasFinished = stop === 'finished';
    turn.error = null;
    this.joint = stop === 'for-calls' ? undefined : stop === 'cut-short' ? '' : '\n\n';
  }

  private noteToolUse(): void {
    if (this.open) Object.assign(this.open, { hasOutput: true, hasFinished: false });
    this.joint = undefined;
  }

  private endWork(id: string, isStopped: boolean): void {
    const { open } = this;
    this.jobs.delete(id);
    this.helpers.delete(id);
    if (this.subagents.delete(id)) return;
    // No turn begins in which it could report.
    const waiting = isStopped && !open && this.turns.findLast(({ helpers }) => helpers.includes(id));
    if (waiting) waiting.end = 'interrupted';
    if (open?.helpers.includes(id)) open.helpers = open.helpers.filter((other) => other !== id);
    else if (open && open.heard.length < MOST_CALLS) open.heard.push({ id, isStopped });
  }
}

function goesOn(item: TranscriptItem): boolean {
  if (item.role === 'turn-end') return !!item.isInterrupted;
  return item.role === 'call'
    ? !item.isOfSubagent
    : item.role === 'assistant' || item.role === 'turn-goes-on';
}

function newTurn(atMs: number): RecordedTurn {
  return {
    id: undefined,
    atMs,
    prompts: [],
    isCommand: false,
    answer: null,
    hasOutput: false,
    hasFinished: false,
    error: null,
    helpers: [],
    heard: [],
    questions: [],
    end: null,
  };
}

function joined(before: string, joint: string, text: string): string {
  return joint === '' ? before + text : [before.trimEnd(), text].filter(Boolean).join(joint);
}

/** A transcript need not mark the end of each, so the oldest is forgotten. */
function remember<T>(map: Map<string, T>, key: string, value: T): void {
  map.set(key, value);
  const [oldest = ''] = map.keys();
  if (map.size > MOST_CALLS) map.delete(oldest);
}
