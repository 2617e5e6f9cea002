import fs from 'node:fs';
import { dirname } from 'node:path';
import { bestEffort, errorOf, ifPresent } from '../../base/errors.js';
import { PRIVATE_FILE, PRIVATE_FOLDER, replaceFile, withDescriptor } from '../../base/files.js';
import { readAt } from '../../base/follow.js';
import { isShortage } from '../../base/shortage.js';
import { ensureIgnoredFolder } from '../../catalog/paths.js';
import { Backlog } from './backlog.js';
import { encodeMark, type Mark, parseMarks, removeTimes, timesPath } from './times.js';

const NEWLINE = 0x0a;
const MARK_EVERY_MS = 10;
const LEAST_ROOM_FOR_MARKS = 64 * 1024;
const LAST_MARK_BYTES = 2048;
const LONGEST_EVENT = 300;

// If someone has put a FIFO there, opening it must fail and not block every task of the keeper.
const { O_WRONLY, O_CREAT, O_APPEND, O_NONBLOCK } = fs.constants;
const APPEND = O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK;

/** By the log's path, so that a task's next launch writes after what the last one left. */
const backlogs = new Map<string, Backlog>();

export function isOutputWaiting(): boolean {
  return backlogs.size > 0;
}

/**
 * A task's output on disk, rotated at its limit. It is opened for each write, so it comes back if it is
 * deleted or moved. While it cannot be written, output waits in a backlog, and the task does not.
 */
export class TaskLog {
  /** Its size after the last write. */
  private knownSize = Infinity;
  private markedAtMs = -Infinity;
  private isInLine = false;

  constructor(
    private readonly path: string,
    private readonly limitBytes: number,
  ) {}

  /** Throws if it cannot be written. */
  create(): void {
    this.withFile(() => undefined);
  }

  write(data: Buffer): void {
    const backlog = backlogs.get(this.path);
    if (backlog) return backlog.add(data);
    const rest = this.tryToWrite(this.withoutWhatCannotLast(data));
    if (rest.length === 0) return;
    const started = new Backlog(
      (waiting) => this.tryToWrite(waiting),
      () => backlogs.delete(this.path),
    );
    backlogs.set(this.path, started);
    started.add(rest);
  }

  /** Lines that the rest of the same write would push out of both files. Each rotation holds up the keeper's other tasks. */
  private withoutWhatCannotLast(data: Buffer): Buffer {
    const lasting = 3 * this.limitBytes;
    if (data.length <= lasting) return data;
    const [from, to] = [data.indexOf(NEWLINE) + 1, data.lastIndexOf(NEWLINE, data.length - lasting) + 1];
    return from < to ? Buffer.concat([data.subarray(0, from), data.subarray(to)]) : data;
  }

  /** Gives what has to wait. */
  private tryToWrite(data: Buffer): Buffer {
    let rest = data;
    const failure = errorOf(() => {
      while (rest.length > 0) rest = rest.subarray(this.withFile((fd, size) => this.append(fd, size, rest)));
    });
    return isShortage(failure) ? rest : rest.subarray(rest.length);
  }

  /** Notes a start or an exit, which only `logs --timestamps` shows. */
  note(event: string): void {
    backlogs.get(this.path)?.flush();
    bestEffort(() =>
      this.withFile((_, size) => this.mark([size, Date.now(), event.slice(0, LONGEST_EVENT)])),
    );
    this.markedAtMs = -Infinity;
    this.isInLine = false;
  }

  private withFile<T>(use: (fd: number, size: number) => T): T {
    let fd = ifPresent(() => fs.openSync(this.path, APPEND, PRIVATE_FILE));
    if (fd === undefined) {
      ensureIgnoredFolder(dirname(this.path));
      fd = fs.openSync(this.path, APPEND, PRIVATE_FILE);
    }
    try {
      const { size } = fs.fstatSync(fd);
      if (size < this.knownSize) bestEffort(() => this.dropMarksIfPast(size));
      return use(fd, (this.knownSize = size));
    } finally {
      fs.closeSync(fd);
    }
  }

  /** Gives the number of bytes written. It rotates at the end of a line in the last eighth, or else at the limit. */
  private append(fd: number, size: number, data: Buffer): number {
    const room = Math.max(0, this.limitBytes - size);
    const wholeLines = data.length <= room ? data.length : data.subarray(0, room).lastIndexOf(NEWLINE) + 1;
    const part = data.subarray(0, wholeLines || room);
    if (part.length === 0) return (this.rotate(), 0);

    const nowMs = Date.now();
    const startsLine = !this.isInLine || size === 0 || part.subarray(0, -1).includes(NEWLINE);
    if (startsLine && (size === 0 || Math.abs(nowMs - this.markedAtMs) >= MARK_EVERY_MS))
      bestEffort(() => this.mark([size, (this.markedAtMs = nowMs)]));
    const written = fs.writeSync(fd, part);
    this.isInLine = part[written - 1] !== NEWLINE;
    this.knownSize += written;
    if (!this.isInLine && this.knownSize >= (this.limitBytes * 7) / 8) bestEffort(() => this.rotate());
    return written;
  }

  private rotate(): void {
    const previous = `${this.path}.1`;
    bestEffort(() => removeTimes(previous));
    ifPresent(() => fs.renameSync(this.path, previous));
    bestEffort(() => fs.renameSync(timesPath(this.path), timesPath(previous)));
    this.create();
  }

  private mark(mark: Mark): void {
    const path = timesPath(this.path);
    const add = (): number =>
      withDescriptor(path, APPEND, (fd) => (fs.writeSync(fd, encodeMark(mark)), fs.fstatSync(fd).size));
    const size = ifPresent(add) ?? (fs.mkdirSync(dirname(path), PRIVATE_FOLDER), add());
    if (size <= Math.max(this.limitBytes, LEAST_ROOM_FOR_MARKS)) return;
    // Very short lines, or starts without output, make more marks than log. The oldest lose their times.
    const marks = fs.readFileSync(path);
    replaceFile(path, marks.subarray(marks.indexOf(NEWLINE, marks.length >> 1) + 1));
  }

  /** Marks past the log's end belong to one that was deleted or emptied. */
  private dropMarksIfPast(logSize: number): void {
    const end = withDescriptor(timesPath(this.path), fs.constants.O_RDONLY | O_NONBLOCK, (fd) =>
      readAt(fd, Math.max(0, fs.fstatSync(fd).size - LAST_MARK_BYTES), LAST_MARK_BYTES).toString(),
    );
    if ((parseMarks(end).at(-1)?.[0] ?? 0) > logSize) removeTimes(this.path);
  }
}
