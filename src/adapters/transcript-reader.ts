import fs from 'node:fs';
import { TenureError } from '../base/errors.js';
import { parseJsonObject } from '../base/json.js';
import type { Adapter, TranscriptItem } from './adapter.js';

const CHUNK_BYTES = 256 * 1024;
const NEWLINE = 10;

/** Reads a transcript that its program may still be adding to. */
export class TranscriptReader {
  private isRecognised = false;

  /** `offset` may lie inside a line, which is then passed over like a torn one. */
  constructor(
    private readonly adapter: Adapter,
    readonly path: string,
    private offset = 0,
  ) {}

  /** What the whole lines since the last call say. Throws `unknown-transcript` rather than leave out a message. */
  readNew(): TranscriptItem[] {
    const items: TranscriptItem[] = [];
    const isFromStart = this.offset === 0;
    for (const text of this.newLines()) {
      const line = parseJsonObject(text);
      const found = line && this.adapter.readTranscriptLine(line);
      if (found === 'malformed') throw this.unknownFormat();
      this.isRecognised ||= found !== undefined;
      items.push(...(found ?? []));
    }
    if (isFromStart && this.offset > 0 && !this.isRecognised) throw this.unknownFormat();
    return items;
  }

  private unknownFormat(): TenureError {
    return new TenureError(
      'unknown-transcript',
      `${this.path} is not in a format of ${this.adapter.name} that this tenure knows. Upgrade tenure, or read the screen with peek.`,
    );
  }

  private *newLines(): Generator<string> {
    // Without O_NONBLOCK, opening a FIFO waits for a writer for ever.
    const fd = fs.openSync(this.path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    try {
      let unfinished: Buffer[] = [];
      for (let position = this.offset; ;) {
        const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
        let rest = buffer.subarray(0, fs.readSync(fd, buffer, 0, CHUNK_BYTES, position));
        if (rest.length === 0) return;
        position += rest.length;
        for (let end = rest.indexOf(NEWLINE); end >= 0; end = rest.indexOf(NEWLINE)) {
          const line = Buffer.concat([...unfinished, rest.subarray(0, end)]).toString();
          unfinished = [];
          rest = rest.subarray(end + 1);
          this.offset = position - rest.length;
          yield line;
        }
        unfinished.push(rest);
      }
    } finally {
      fs.closeSync(fd);
    }
  }
}
