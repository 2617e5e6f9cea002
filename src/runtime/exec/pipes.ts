import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { Socket } from 'node:net';
import { bestEffort, tolerate } from '../../base/errors.js';
import { makeFolder } from '../../base/files.js';
import { Shortage } from '../../base/shortage.js';
import { hostPath, pipePath, type Site } from '../../catalog/paths.js';
import { findProgram } from '../../platform/programs.js';
import type { TaskLog } from '../log/task-log.js';

// Node cannot make a named pipe, and a process for each launch would double its cost.
const MADE_AT_ONCE = 32;
const CHUNK = Buffer.allocUnsafeSlow(64 * 1024);
// A child may write for ever.
const MOST_READS_TO_CATCH_UP = 32;

/** Makes the named pipes that a keeper's tasks write to. */
export class PipeMaker {
  private spares: string[] = [];

  constructor(private readonly keeperTag: string) {}

  /** Gives its path. `searchPath` is for a system whose programs are not in /usr/bin. */
  make(site: Site, tag: string, searchPath = ''): string {
    const path = pipePath(site, tag);
    const take = (): boolean => (fs.renameSync(this.spares.pop() ?? '', path), true);
    if (tolerate(['ENOENT'], take)) return path;

    this.removeSpares();
    makeFolder(hostPath(site, 'pipes'));
    const mkfifo = findProgram('mkfifo', `/usr/bin:/bin:${searchPath}`, '/');
    if (mkfifo === undefined) throw new Error('mkfifo is not installed');
    this.spares = Array.from({ length: MADE_AT_ONCE }, (_, index) =>
      pipePath(site, `${this.keeperTag}.${index}`),
    );
    const { error, stderr } = spawnSync(mkfifo, ['-m', '600', ...this.spares], { encoding: 'utf8' });
    if (!error && !stderr) return (take(), path);
    // Where inodes are short, spares would take the last of them.
    this.spares.reverse();
    const hasOne = tolerate(['ENOENT'], take);
    this.removeSpares();
    if (hasOne) return path;
    throw new Shortage(`no pipe can be made for its output: ${error?.message ?? stderr.split('\n')[0]}`);
  }

  removeSpares(): void {
    for (const spare of this.spares.splice(0)) bestEffort(() => fs.unlinkSync(spare));
  }
}

/**
 * The task's end of its pipe. It is open for reading too, so it never breaks, and keeps its content when the keeper dies.
 * Node makes its output non-blocking for every process that shares it. Their writes would then fail whenever the pipe
 * is full, and Node's own would be lost at an exit. So the keeper shares this end, and undoes that.
 */
export class WritingEnd {
  readonly fd: number;
  private readonly socket: Socket & { _handle?: { setBlocking(isBlocking: boolean): void } | null };

  constructor(path: string) {
    this.fd = fs.openSync(path, 'r+');
    this.socket = new Socket({ fd: this.fd, readable: false, writable: true });
    this.keepBlocking();
  }

  keepBlocking(): void {
    this.socket._handle?.setBlocking(true);
  }

  close(): void {
    this.socket.destroy();
  }
}

/** Copies a task's pipe into its log, until no process has the pipe open for writing. */
export class PipeReader {
  readonly ended: Promise<void>;
  private readonly fd: number;
  private readonly socket: Socket;

  constructor(
    private readonly path: string,
    private readonly log: TaskLog,
    onOutput: () => void = () => undefined,
  ) {
    this.fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    const callback = (length: number): boolean => {
      onOutput();
      log.write(CHUNK.subarray(0, length));
      // Node would read a pipe that stays full 32 times in a row, while the keeper's other tasks wait.
      const mayHaveMore = length === CHUNK.length;
      if (mayHaveMore) setImmediate(() => this.socket.resume());
      return !mayHaveMore;
    };
    const options = { fd: this.fd, readable: true, writable: false, onread: { buffer: CHUNK, callback } };
    this.socket = new Socket(options);
    this.socket.on('error', () => this.socket.destroy()).on('end', () => this.finish());
    this.ended = new Promise((resolve) => this.socket.on('close', () => resolve()));
  }

  /** Logs what is in the pipe now. */
  catchUp(): void {
    for (let reads = 0; reads < MOST_READS_TO_CATCH_UP && !this.socket.destroyed; reads += 1) {
      const length = tolerate(['EAGAIN'], () => fs.readSync(this.fd, CHUNK));
      if (length === undefined) return;
      if (length === 0) return this.finish();
      this.log.write(CHUNK.subarray(0, length));
    }
  }

  private finish(): void {
    bestEffort(() => fs.unlinkSync(this.path));
    this.socket.destroy();
  }
}
