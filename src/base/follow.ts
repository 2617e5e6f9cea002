import fs from 'node:fs';
import { ifPresent } from './errors.js';
import { withDescriptor } from './files.js';

const CHUNK_BYTES = 64 * 1024;
const LANDMARK_BYTES = 256;
const NOTHING: Buffer = Buffer.alloc(0);

export function readAt(fd: number, position: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(Math.max(0, length));
  return buffer.subarray(0, fs.readSync(fd, buffer, 0, buffer.length, position));
}

function readFrom(path: string, position: number): Buffer {
  return (
    ifPresent(() =>
      withDescriptor(path, 'r', (fd) => readAt(fd, position, fs.fstatSync(fd).size - position)),
    ) ?? NOTHING
  );
}

/** The end of a file, with at least `count` line ends in it if it has that many, and the file's size. */
function readEnd(path: string, count: number): { end: Buffer; size: number } {
  const found = ifPresent(() =>
    withDescriptor(path, 'r', (fd) => {
      const { size } = fs.fstatSync(fd);
      const chunks: Buffer[] = [];
      for (let position = size, lineEnds = 0; position > 0 && lineEnds < count; position -= CHUNK_BYTES) {
        const start = Math.max(0, position - CHUNK_BYTES);
        const chunk = readAt(fd, start, position - start);
        for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lineEnds += 1;
        chunks.unshift(chunk);
      }
      return { end: Buffer.concat(chunks), size };
    }),
  );
  return found ?? { end: NOTHING, size: 0 };
}

/**
 * Reads a file that is rotated to `<path>.1`, by a rename or by a copy and a truncation. A truncation
 * leaves no other trace, so the reader knows its place by the bytes that it read last.
 */
export class Follower {
  private offset = 0;
  private landmark = NOTHING;
  private previousIdentity: string;

  constructor(private readonly path: string) {
    this.previousIdentity = this.identifyPrevious();
  }

  /** The last lines of both files. What `readNew` gives starts where they end. */
  readLast(count: number): Buffer {
    const { end, size } = readEnd(this.path, count + 1);
    this.offset = size;
    this.landmark = end.subarray(-LANDMARK_BYTES);
    const text = end.length < size ? end : Buffer.concat([readEnd(`${this.path}.1`, count + 1).end, end]);
    let start = text.at(-1) === 10 ? text.length - 1 : text.length;
    for (let lines = 0; lines < count && start >= 0; lines += 1)
      start = start === 0 ? -1 : text.lastIndexOf(10, start - 1);
    return count === 0 ? NOTHING : text.subarray(start + 1);
  }

  readNew(): Buffer {
    const identity = this.identifyPrevious();
    const fromLandmark = readFrom(this.path, this.offset - this.landmark.length);
    const isInPlace = fromLandmark.subarray(0, this.landmark.length).equals(this.landmark);
    if (isInPlace && (this.offset > 0 || identity === this.previousIdentity)) {
      this.previousIdentity = identity;
      return this.advance(fromLandmark.subarray(this.landmark.length));
    }
    const previous = readFrom(`${this.path}.1`, 0);
    const current = readFrom(this.path, 0);
    // Rotated again while it was being read; the next call sees both files at rest.
    if (identity !== this.identifyPrevious()) return NOTHING;
    const isBeingCopied = this.offset === 0 && current.subarray(0, previous.length).equals(previous);
    const rest = isBeingCopied ? NOTHING : previous.subarray(this.placeIn(previous, identity));
    this.previousIdentity = identity;
    this.offset = 0;
    this.landmark = NOTHING;
    return Buffer.concat([rest, this.advance(current)]);
  }

  private placeIn(previous: Buffer, identity: string): number {
    const { offset, landmark } = this;
    if (previous.subarray(offset - landmark.length, offset).equals(landmark)) return offset;
    const found = previous.indexOf(landmark);
    if (found >= 0) return found + landmark.length;
    // Either more than a whole file went by, or the log was emptied by hand and the previous one is old.
    return identity === this.previousIdentity ? previous.length : 0;
  }

  private advance(read: Buffer): Buffer {
    this.offset += read.length;
    this.landmark = Buffer.concat([this.landmark, read.subarray(-LANDMARK_BYTES)]).subarray(-LANDMARK_BYTES);
    return read;
  }

  private identifyPrevious(): string {
    const stat = fs.statSync(`${this.path}.1`, { throwIfNoEntry: false });
    return stat ? `${stat.ino} ${stat.size} ${stat.mtimeMs}` : '';
  }
}

const POLL_MS = 50;

/** Calls `poll` until `signal` aborts, and once more after that. */
export async function pollUntil(signal: AbortSignal, poll: () => Promise<void> | void): Promise<void> {
  while (!signal.aborted) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    await poll();
  }
}
