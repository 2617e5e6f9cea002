import fs from 'node:fs';
import { TenureError } from '../base/errors.js';
import { parseJsonObject } from '../base/json.js';
import type { Adapter } from './adapter.js';
import { linesOf } from './transcript-file.js';
import type { TranscriptItem } from './transcript-item.js';

/** Reads a transcript that its program may still be adding to. */
export class TranscriptReader {
  /** The last read stopped at its limit. */
  isBehind = false;
  private isRecognised = false;
  private inode: number | undefined;
  private latestMs = -Infinity;
  /** It reads a file that has replaced the first, and has not yet come to what is new. */
  private isRepeating = false;

  /** `offset` may lie inside a line, which is then passed over like a torn one. */
  constructor(
    private readonly adapter: Pick<Adapter, 'name' | 'readTranscriptLine'>,
    readonly path: string,
    public offset = 0,
    private readonly end = Infinity,
  ) {}

  /** What the whole lines since the last call say. Throws `unknown-transcript` rather than leave out a message. */
  readNew(): TranscriptItem[] {
    return [...this.newItems()];
  }

  *newItems(mostBytes = Infinity): Generator<TranscriptItem> {
    this.followReplacement();
    const isFromStart = this.offset === 0;
    for (const text of this.newLines(mostBytes)) {
      const line = parseJsonObject(text);
      const found = line && this.adapter.readTranscriptLine(line, this);
      if (found === 'malformed') throw this.unknownFormat();
      this.isRecognised ||= found !== undefined;
      yield* (found ?? []).filter((item) => this.isNew(item));
    }
    if (isFromStart && this.offset > 0 && !this.isRecognised) throw this.unknownFormat();
  }

  unknownFormat(): TenureError {
    return new TenureError(
      'unknown-transcript',
      `${this.path} is not in a format of ${this.adapter.name} that this tenure knows. Upgrade tenure, or read the screen with peek.`,
    );
  }

  /** A program may write its transcript anew, as at a rewind. */
  private followReplacement(): void {
    const { ino } = fs.statSync(this.path);
    if (ino !== (this.inode ?? ino)) [this.offset, this.isRepeating] = [0, true];
    this.inode = ino;
  }

  private isNew({ at }: TranscriptItem): boolean {
    const atMs = Date.parse(at ?? '');
    if (atMs > this.latestMs) [this.latestMs, this.isRepeating] = [atMs, false];
    return !this.isRepeating;
  }

  private *newLines(mostBytes: number): Generator<string> {
    const limit = this.offset + mostBytes;
    for (const line of linesOf(this.path, this.offset, this.end)) {
      this.isBehind = this.offset >= limit;
      if (this.isBehind) return;
      this.offset += line.length + 1;
      yield line.toString();
    }
  }
}

/** Whether anything was said in it, beyond a command such as /clear. One in a format that is not known may hold anything. */
export function holdsMessage(adapter: Adapter, path: string, end?: number): boolean {
  try {
    for (const item of new TranscriptReader(adapter, path, 0, end).newItems())
      if (item.role === 'assistant' || item.role === 'tool' || isPrompt(item)) return true;
    return false;
  } catch (error) {
    if (isUnknownFormat(error)) return true;
    throw error;
  }
}

/** What the user said, as far as the format is known. It reads no further than it is asked to. */
export function* promptsIn(adapter: Adapter, path: string, end?: number): Generator<string> {
  try {
    for (const item of new TranscriptReader(adapter, path, 0, end).newItems())
      if (item.role === 'user' && !item.isCommand) yield item.text;
  } catch (error) {
    if (!isUnknownFormat(error)) throw error;
  }
}

function isPrompt(item: TranscriptItem): boolean {
  return item.role === 'user' && !item.isCommand;
}

function isUnknownFormat(error: unknown): boolean {
  return error instanceof TenureError && error.code === 'unknown-transcript';
}
