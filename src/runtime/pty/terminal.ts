import fs from 'node:fs';
import { constants } from 'node:os';
import type { ReadStream } from 'node:tty';
import { type IPty, spawn } from 'node-pty';
import { bestEffort, errnoOf, errorOf } from '../../base/errors.js';
import type { Exit } from '../exit.js';
import type { SpawnPlan } from '../keeper/launch.js';
import type { Size } from '../screen/grid.js';

// A grandchild may hold the terminal and write for ever.
const MAX_FINAL_READS = 256;
// Linux hands over 4 KiB at most. After half of that, more is likely to wait, and one batch is cheaper to log.
const MORE_WAITS_AFTER_BYTES = 2048;
// The other terminals wait meanwhile.
const LONGEST_BATCH_MS = 0.5;
const BATCH = Buffer.allocUnsafeSlow(64 * 1024);

/** The parts of node-pty that its types leave out. Its version is pinned for their sake. */
type UnixPty = IPty & { fd: number; ptsName: string; _socket: ReadStream };

export interface TerminalListener {
  output(data: Buffer): void;
  exit(exit: Exit): void;
}

/** A process on a pseudo-terminal: node-pty, with its traps worked round. */
export class Terminal {
  private readonly pty: UnixPty;
  private isOpen = true;

  constructor(plan: SpawnPlan, size: Size, listener: TerminalListener) {
    // node-pty copies the environment by assignment, which drops a variable named __proto__.
    const dropped = Object.getOwnPropertyDescriptor(plan.environment, '__proto__');
    const prefix = dropped ? [`__proto__=${String(dropped.value)}`, plan.file] : [];
    this.pty = spawn(dropped ? '/usr/bin/env' : plan.file, [...prefix, ...plan.args], {
      cwd: plan.claim.cwd,
      env: plan.environment,
      cols: size.columns,
      rows: size.rows,
    }) as UnixPty;

    // node-pty turns on the terminal's UTF-8 line editing only if it also decodes the output.
    // Latin-1 maps bytes to characters one to one, so the log still gets the exact bytes.
    const socket = this.pty._socket.setEncoding('latin1');
    this.pty.onData((text) => {
      const mayReadOn = text.length >= MORE_WAITS_AFTER_BYTES && this.isOpen && socket.readableLength === 0;
      const data = Buffer.from(text, 'latin1');
      listener.output(mayReadOn ? Buffer.concat([data, this.readWaiting()]) : data);
    });

    // node-pty destroys the stream while output is still unread, in it and in the kernel.
    const destroy = socket.destroy.bind(socket);
    socket.destroy = (error) => {
      if (this.isOpen) {
        this.isOpen = false;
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

  /** The path of the task's side. */
  get device(): string {
    return this.pty.ptsName;
  }

  /** Gives the number of bytes that there was room for; undefined if the terminal is closed. */
  write(data: Buffer): number | undefined {
    if (!this.isOpen) return undefined;
    let written = 0;
    const failure = errorOf(() => (written = fs.writeSync(this.pty.fd, data)));
    return failure && errnoOf(failure) !== 'EAGAIN' ? undefined : written;
  }

  resize({ columns, rows }: Size): void {
    // Once closed, the descriptor may be another task's terminal.
    if (this.isOpen) this.pty.resize(columns, rows);
  }

  setPaused(isPaused: boolean): void {
    if (isPaused) this.pty.pause();
    else this.pty.resume();
  }

  /** The result holds only until the next call. A read that fails here fails again for the stream. */
  private readWaiting(): Buffer {
    let length = 0;
    const untilMs = performance.now() + LONGEST_BATCH_MS;
    const hasRoom = (): boolean => length < BATCH.length && performance.now() < untilMs;
    bestEffort(() => {
      for (let last = Infinity; last >= MORE_WAITS_AFTER_BYTES && hasRoom(); length += last)
        last = fs.readSync(this.pty.fd, BATCH, length, BATCH.length - length, null);
    });
    return BATCH.subarray(0, length);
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
