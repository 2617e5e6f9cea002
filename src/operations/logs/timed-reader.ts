import fs from 'node:fs';
import { ifPresent } from '../../base/errors.js';
import { readAt } from '../../base/follow.js';
import { type Mark, parseMarks, timesPath } from '../../runtime/log/times.js';

export interface TimedLine {
  /** Null for output from before times were kept. */
  atMs: number | null;
  /** For output without a time: it came no later than this. */
  byMs?: number;
  /** Without its line end. */
  bytes: Buffer;
  /** It tells of a start or an exit, and is not the task's. */
  isEvent: boolean;
}

const NEWLINE = 0x0a;
const CHUNK_BYTES = 256 * 1024;
// A full-screen program may never end a line.
const LONGEST_LINE = 1024 * 1024;

/** One of a log's two files, with its marks. It is held open, so it can be read to its end after a rotation. */
class LogFile {
  readonly inode: number;
  private offset = 0;
  private atMs: number | null = null;
  private marks: Mark[] = [];
  private lastMark: Mark | undefined;
  private times: { fd: number; offset: number } | undefined;

  constructor(
    private readonly fd: number,
    private readonly path: string,
  ) {
    this.inode = fs.fstatSync(fd).ino;
  }

  static open(path: string): LogFile | undefined {
    return ifPresent(
      () => new LogFile(fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK), path),
    );
  }

  /** Output in pieces that each came at one time, and the events between them. */
  *readNew(): Generator<TimedLine> {
    // The size first: a mark is written before its bytes.
    const { size, mtimeMs } = fs.fstatSync(this.fd);
    if (size < this.offset) [this.offset, this.atMs, this.marks, this.lastMark] = [0, null, [], undefined];
    this.readMarks();
    const due = this.marks.filter(([offset]) => offset <= size);
    this.marks = this.marks.filter(([offset]) => offset > size);
    for (const [offset, atMs, event] of [...due, [size, null]] as const) {
      for (
        let bytes;
        (bytes = readAt(this.fd, this.offset, Math.min(offset - this.offset, CHUNK_BYTES))).length > 0;
      ) {
        this.offset += bytes.length;
        yield { atMs: this.atMs, byMs: atMs ?? mtimeMs, bytes, isEvent: false };
      }
      this.atMs = atMs ?? this.atMs;
      if (event !== undefined) yield { atMs, bytes: Buffer.from(event), isEvent: true };
    }
  }

  close(): void {
    for (const fd of [this.fd, this.times?.fd]) if (fd !== undefined) fs.closeSync(fd);
  }

  private readMarks(): void {
    const home = [this.path, `${this.path}.1`].find(
      (path) => fs.statSync(path, { throwIfNoEntry: false })?.ino === this.inode,
    );
    const isReplaced = this.times === undefined || fs.fstatSync(this.times.fd).nlink === 0;
    const fd = isReplaced && home ? ifPresent(() => fs.openSync(timesPath(home), 'r')) : undefined;
    if (fd !== undefined && this.times) fs.closeSync(this.times.fd);
    if (fd !== undefined) this.times = { fd, offset: 0 };
    if (!this.times) return;

    const text = readAt(
      this.times.fd,
      this.times.offset,
      fs.fstatSync(this.times.fd).size - this.times.offset,
    );
    const whole = text.subarray(0, text.lastIndexOf(NEWLINE) + 1);
    this.times.offset += whole.length;
    const marks = parseMarks(whole.toString());
    // A file that has lost its older half starts with marks that were read already.
    const seen = fd === undefined ? -1 : marks.findLastIndex((mark) => mark.join() === this.lastMark?.join());
    this.marks = this.marks.concat(marks.slice(seen + 1));
    this.lastMark = marks.at(-1) ?? this.lastMark;
  }
}

/** Reads a log as lines with their times, across rotations. */
export class TimedReader {
  private file: LogFile | undefined;
  private unfinished: TimedLine | undefined;
  private openedAtMs = 0;

  constructor(private readonly path: string) {}

  get hasUnfinishedLine(): boolean {
    return this.unfinished !== undefined;
  }

  /** A line without an end is kept back until `flush`. */
  *readNew(): Generator<TimedLine> {
    const inode = fs.statSync(this.path, { throwIfNoEntry: false })?.ino;
    if (this.file) yield* this.toLines(this.file);
    if (inode === undefined ? this.file !== undefined : inode === this.file?.inode) return;

    const next = LogFile.open(this.path);
    const previous = LogFile.open(`${this.path}.1`);
    // The previous file is news at the start, and if a whole file has gone by since the last read.
    const isNews = !this.file || (previous && fs.statSync(`${this.path}.1`).mtimeMs >= this.openedAtMs);
    if (previous && isNews && ![this.file?.inode, next?.inode].includes(previous.inode))
      yield* this.toLines(previous);
    this.close();
    this.file = next ?? previous;
    this.openedAtMs = Date.now();
    if (next) previous?.close();
    if (next) yield* this.toLines(next);
  }

  *flush(): Generator<TimedLine> {
    const { unfinished } = this;
    this.unfinished = undefined;
    if (unfinished) yield unfinished;
  }

  close(): void {
    this.file?.close();
    this.file = undefined;
  }

  private *toLines(file: LogFile): Generator<TimedLine> {
    for (const piece of file.readNew()) {
      if (piece.isEvent) yield* [...this.flush(), piece];
      for (let rest = piece.bytes; !piece.isEvent && rest.length > 0;) {
        const end = rest.indexOf(NEWLINE);
        const bytes = end < 0 ? rest : rest.subarray(0, end);
        const { unfinished } = this;
        this.unfinished = unfinished
          ? { ...unfinished, bytes: Buffer.concat([unfinished.bytes, bytes]) }
          : { ...piece, bytes };
        if (end >= 0 || this.unfinished.bytes.length > LONGEST_LINE) yield* this.flush();
        rest = rest.subarray(bytes.length + 1);
      }
    }
  }
}
