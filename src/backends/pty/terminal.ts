import fs from 'node:fs';
import { constants } from 'node:os';
import type { ReadStream } from 'node:tty';
import { type IPty, spawn } from 'node-pty';
import { bestEffort, errnoOf, errorOf } from '../../base/errors.js';
import type { Exit } from '../exit.js';
import type { SpawnPlan } from '../keeper/launch.js';
import type { TerminalSize } from '../keeper/protocol.js';

const MAX_QUEUED_INPUT_BYTES = 1024 * 1024;
const SLOWEST_RETRY_MS = 200;
// A grandchild may hold the terminal and write for ever.
const MAX_FINAL_READS = 256;

/** The parts of node-pty that its types leave out. Its version is pinned for their sake. */
type UnixPty = IPty & { fd: number; _socket: ReadStream };

export interface TerminalListener {
  output(data: Buffer): void;
  exit(exit: Exit): void;
}

/** A process on a pseudo-terminal: node-pty, with its traps worked round. */
export class Terminal {
  private readonly pty: UnixPty;
  private isOpen = true;
  private input: Buffer[] = [];
  private inputBytes = 0;
  private retry: NodeJS.Timeout | undefined;

  constructor(plan: SpawnPlan, size: TerminalSize, listener: TerminalListener) {
    // node-pty copies the environment by assignment, which drops a variable named __proto__.
    const dropped = Object.getOwnPropertyDescriptor(plan.environment, '__proto__');
    const prefix = dropped ? [`__proto__=${String(dropped.value)}`, plan.file] : [];
    this.pty = spawn(dropped ? '/usr/bin/env' : plan.file, [...prefix, ...plan.args], {
      cwd: plan.cwd,
      env: plan.environment,
      cols: size.columns,
      rows: size.rows,
    }) as UnixPty;

    // node-pty turns on the terminal's UTF-8 line editing only if it also decodes the output.
    // Latin-1 maps bytes to characters one to one, so the log still gets the exact bytes.
    const socket = this.pty._socket.setEncoding('latin1');
    this.pty.onData((text) => listener.output(Buffer.from(text, 'latin1')));

    // node-pty destroys the stream while output is still unread, in it and in the kernel.
    const destroy = socket.destroy.bind(socket);
    socket.destroy = (error) => {
      if (this.isOpen) {
        this.isOpen = false;
        clearTimeout(this.retry);
        while (socket.read() !== null);
        this.readRemainder(listener);
      }
      return destroy(error);
    };

    // Death by a signal is reported as exit code 0 beside the signal's number.
    this.pty.onExit(({ exitCode, signal }) =>
      listener.exit(
        signal
          ? { exitCode: null, signal: signalName(signal), error: null }
          : { exitCode, signal: null, error: null },
      ),
    );
  }

  get pid(): number {
    return this.pty.pid;
  }

  /** False, and nothing is written, if the task has left too much input unread. */
  write(data: Buffer, maxQueuedBytes = MAX_QUEUED_INPUT_BYTES): boolean {
    if (!this.isOpen || this.inputBytes + data.length > maxQueuedBytes) return false;
    this.inputBytes += data.length;
    if (this.input.push(data) === 1) this.flush(1);
    return true;
  }

  resize({ columns, rows }: TerminalSize): void {
    // Once closed, the descriptor may be another task's terminal.
    if (this.isOpen) this.pty.resize(columns, rows);
  }

  pause(): void {
    this.pty.pause();
  }

  resume(): void {
    this.pty.resume();
  }

  // node-pty's own write spins at full CPU, with an unbounded queue, when the task does not read.
  private flush(delayMs: number): void {
    const [first = Buffer.alloc(0)] = this.input;
    const unsent = this.input.length === 1 ? first : Buffer.concat(this.input);
    let written = 0;
    const failure = errorOf(() => (written = fs.writeSync(this.pty.fd, unsent)));
    this.inputBytes = failure && errnoOf(failure) !== 'EAGAIN' ? 0 : unsent.length - written;
    this.input = this.inputBytes === 0 ? [] : [unsent.subarray(written)];
    if (this.inputBytes === 0) return;
    const nextMs = written > 0 ? 1 : Math.min(SLOWEST_RETRY_MS, delayMs * 2);
    this.retry = setTimeout(() => this.flush(nextMs), nextMs);
  }

  private readRemainder(listener: TerminalListener): void {
    // The end of the output shows as EIO or EAGAIN.
    bestEffort(() => {
      for (let reads = 0; reads < MAX_FINAL_READS; reads += 1) {
        const chunk = Buffer.allocUnsafe(4096);
        const length = fs.readSync(this.pty.fd, chunk);
        if (length === 0) return;
        listener.output(chunk.subarray(0, length));
      }
    });
  }
}

function signalName(signal: number): string {
  return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0] ?? `SIG${signal}`;
}
