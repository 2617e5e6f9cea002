import { TenureError } from '../base/errors.js';
import type { Adapter } from './adapter.js';
import type { TranscriptItem } from './transcript-item.js';
import { adapterCalled } from './adapters.js';
import type { Conversation } from './conversation.js';
import { isCompressed, partIdOf } from './transcript-file.js';
import { TranscriptReader } from './transcript-reader.js';

/** A file of which the first `bytes` belong to a conversation. */
export interface Part {
  path: string;
  bytes: number;
}

/** The files that hold a conversation, the oldest first and `path` last. Throws if one is gone. */
export function partsOf({ adapter, home }: Conversation, path: string): Part[] {
  const parts = [{ path, bytes: Infinity }];
  for (let later = path; ;) {
    const base = adapterCalled(adapter).baseOf?.(later);
    if (!base) return parts;
    const earlier = adapterCalled(adapter).findPart?.(home, base.id);
    if (earlier === undefined)
      throw new TenureError('not-found', `${later} goes on from the transcript ${base.id}, which is gone`);
    if (parts.some((part) => part.path === earlier))
      throw new TenureError('io', `${earlier} is damaged: it goes on from itself`);
    parts.unshift({ path: earlier, bytes: base.bytes });
    later = earlier;
  }
}

/** Reads a conversation as it now is, and then what is added, through every rewind, fork and move of its files. */
export class HistoryReader {
  private readers = new Map<string, TranscriptReader>();
  private last: TranscriptReader | undefined;

  /** What has not been given yet. `path` is the conversation's latest file. */
  *newItems(conversation: Conversation, path: string): Generator<TranscriptItem> {
    if (path === this.last?.path) {
      if (!isCompressed(path)) yield* this.last.newItems();
      return;
    }
    const parts = partsOf(conversation, path);
    const earlier = this.readers;
    this.readers = new Map();
    for (const part of parts) {
      const id = partIdOf(part.path) ?? conversation.id;
      const adapter = withoutUndone(adapterCalled(conversation.adapter), part.path);
      this.last = new TranscriptReader(adapter, part.path, earlier.get(id)?.offset, part.bytes);
      this.readers.set(id, this.last);
      yield* this.last.newItems();
    }
  }
}

function withoutUndone(adapter: Adapter, path: string): Adapter {
  const isUndone = adapter.findUndone?.(path);
  if (!isUndone) return adapter;
  return {
    ...adapter,
    readTranscriptLine: (line, reader) => (isUndone(line) ? [] : adapter.readTranscriptLine(line, reader)),
  };
}
