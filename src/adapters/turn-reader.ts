import type { TranscriptItem } from './adapter.js';
import { ADAPTERS } from './adapters.js';
import type { Conversation } from './conversation.js';
import { transcriptOf } from './conversations.js';
import { TranscriptReader } from './transcript-reader.js';

// Once a transcript has not grown for this long, a turn's lines are all there, even with no mark at their end.
const QUIET_MS = 2000;

/** A prompt that was typed, and where to look for it. */
export interface TypedPrompt {
  conversation: Conversation;
  /** Where the transcript ended before it. */
  offset: number;
  text: string;
  /** ISO 8601, like `endedAt`. */
  typedAt: string;
  /** When the program reported the turn's end; null if it has not. */
  endedAt: string | null;
}

export interface TurnText {
  /** The last thing that the model said, whole. */
  answer: string;
  error: string | null;
}

/** Finds one prompt's turn in a transcript. Late lines of the turn before and lines of the next may lie around it. */
export class TurnReader {
  private reader: TranscriptReader | undefined;
  private readonly items: TranscriptItem[] = [];
  private grownAtMs = performance.now();

  constructor(private readonly prompt: TypedPrompt) {}

  /** Undefined until all of the turn is there. */
  read(): TurnText | undefined {
    const { conversation, offset } = this.prompt;
    const path = this.reader ? undefined : transcriptOf(conversation);
    if (path !== undefined) this.reader = new TranscriptReader(ADAPTERS[conversation.adapter], path, offset);
    for (const item of this.reader?.readNew() ?? []) {
      this.items.push(item);
      this.grownAtMs = performance.now();
    }
    const isQuiet = performance.now() - this.grownAtMs > QUIET_MS;
    const start = this.findPrompt(isQuiet);
    if (start < 0) return undefined;
    const rest = this.items.slice(start + 1);
    const end = rest.findIndex(
      ({ role, at }) => role === 'turn-end' || (role === 'user' && this.isAfterEnd(at)),
    );
    if (end >= 0) return toText(rest.slice(0, end));
    const last = rest.at(-1)?.role;
    return last === 'error' || (last === 'assistant' && isQuiet) ? toText(rest) : undefined;
  }

  private findPrompt(isQuiet: boolean): number {
    const letters = (text: string): string => text.replace(/[\s\p{C}\u2400-\u2421]/gu, '');
    const typed = letters(this.prompt.text);
    const isCandidate = ({ role, at }: TranscriptItem): boolean =>
      role === 'user' && Date.parse(at ?? '') >= Date.parse(this.prompt.typedAt);
    const exact = this.items.findIndex(
      (item) => isCandidate(item) && 'text' in item && letters(item.text).includes(typed),
    );
    // A program may rewrite a prompt, as by putting a label for an image's path. Then its time must tell alone.
    return exact < 0 && isQuiet
      ? this.items.findIndex((item) => isCandidate(item) && !this.isAfterEnd(item.at))
      : exact;
  }

  private isAfterEnd(at: string | null): boolean {
    return Date.parse(at ?? '') > Date.parse(this.prompt.endedAt ?? '');
  }
}

function toText(items: TranscriptItem[]): TurnText {
  const texts = items.filter((item) => item.role !== 'turn-end');
  const said = texts.filter(({ role }) => role === 'assistant');
  const last = said.at(-1);
  const parts =
    last?.messageId === undefined
      ? said.slice(-1)
      : said.filter(({ messageId }) => messageId === last.messageId);
  return {
    answer: parts.map(({ text }) => text).join('\n\n'),
    error: texts.findLast(({ role }) => role === 'error')?.text ?? null,
  };
}
