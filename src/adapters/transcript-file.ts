import { Decompress } from 'fzstd';
import fs from 'node:fs';
import { messageOf, TenureError } from '../base/errors.js';
import { readAt } from '../base/follow.js';
import { LineSplitter } from '../base/lines.js';

const CHUNK_BYTES = 256 * 1024;
/** How much a keeper reads before it serves its other terminals. A fork or a resume may bring a hundred times as much. */
export const SLICE_BYTES = 1024 * 1024;
// Far above a message with pictures, and far below the longest string that Node can make.
const LONGEST_LINE_MIB = 128;
const PART_ID = /([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\bses_\w+)(\/events)?\.jsonl(\.zst)?$/;

/** A conversation may lie in several files, its parts. Each one's name, or its folder's, ends in an id that stays when it is moved. */
export function partIdOf(path: string): string | undefined {
  return PART_ID.exec(path)?.[1];
}

/** Nothing is added to such a file: the program unpacks it first. */
export function isCompressed(path: string): boolean {
  return path.endsWith('.zst');
}

/** The whole lines between two offsets, which count bytes as they were before any compression. */
export function* linesOf(path: string, start = 0, end = Infinity): Generator<Buffer> {
  const lines = new LineSplitter();
  for (const chunk of (isCompressed(path) ? unpackedChunks : chunks)(path, start, end)) {
    yield* lines.split(chunk);
    if (lines.unfinishedBytes > LONGEST_LINE_MIB * 1024 * 1024)
      throw new TenureError(
        'unknown-transcript',
        `${path} has a line of over ${LONGEST_LINE_MIB} MiB, which tenure does not read.`,
      );
  }
}

function* chunks(path: string, start: number, end: number): Generator<Buffer> {
  // Without O_NONBLOCK, opening a FIFO waits for a writer for ever.
  const fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  try {
    for (let position = start; ;) {
      const chunk = readAt(fd, position, Math.min(CHUNK_BYTES, end - position));
      if (chunk.length === 0) return;
      position += chunk.length;
      yield chunk;
    }
  } finally {
    fs.closeSync(fd);
  }
}

function* unpackedChunks(path: string, start: number, end: number): Generator<Buffer> {
  const ready: Buffer[] = [];
  let position = 0;
  const decoder = new Decompress((bytes) => {
    ready.push(Buffer.from(bytes.subarray(Math.max(0, start - position), Math.max(0, end - position))));
    position += bytes.length;
  });
  const unpack = (bytes: Uint8Array, isLast: boolean): Buffer[] => {
    try {
      decoder.push(bytes, isLast);
    } catch (error) {
      throw new TenureError('io', `${path} is damaged: ${messageOf(error)}`);
    }
    return ready.splice(0);
  };
  for (const chunk of chunks(path, 0, Infinity)) {
    yield* unpack(chunk, false);
    if (position >= end) return;
  }
  yield* unpack(new Uint8Array(), true);
}
