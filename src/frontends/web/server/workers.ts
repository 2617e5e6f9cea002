import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { buffer, text } from 'node:stream/consumers';
import { builtFile } from '../../../base/build-info.js';
import { TenureError } from '../../../base/errors.js';
import { LineSplitter } from '../../../base/lines.js';
import { lastLines } from '../../../base/text.js';
import type { Context } from '../../../operations/table/operation.js';
import type { Order } from '../worker/order.js';

/** One job in a process of its own; see ../worker/main.ts. `callerLeft` tells it so, unless the server itself is ending. */
export class Worker {
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly ended: Promise<[unknown[], string]>;

  constructor(order: Order, { environment, signal }: Context, callerLeft: AbortSignal, cwd?: string) {
    const options = { cwd, env: environment, detached: true };
    const child = (this.child = spawn(process.execPath, [builtFile('tenure.cjs'), 'serve-worker'], options));
    this.ended = Promise.all([once(child, 'close'), text(child.stderr)]);
    // `answer` and `stream` report a failure, but may come to wait for it only later.
    this.ended.catch(() => undefined);
    if (child.pid === undefined)
      throw new TenureError('io', 'No process could be started for this request, so nothing was done.');
    const tell = (): void => void (signal.aborted || child.kill());
    if (callerLeft.aborted) tell();
    callerLeft.addEventListener('abort', tell);
    // One that ends before it has read gives no answer, which is reported.
    child.stdin.on('error', () => undefined);
    this.send(order);
  }

  /** What it has yet to read. */
  get backlogBytes(): number {
    return this.child.stdin.writableLength;
  }

  send(message: object): void {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** The document is passed on unread, since it may be large. */
  async answer(): Promise<{ document: Buffer; exitCode: number }> {
    const [document, [[exitCode]]] = await Promise.all([buffer(this.child.stdout), this.ended]);
    if (typeof exitCode !== 'number' || document.at(-1) !== 0x0a) throw await this.death();
    return { document, exitCode };
  }

  /** The worker is held up while `pass` is. */
  async stream(pass: (line: string) => Promise<void>): Promise<void> {
    const lines = new LineSplitter();
    for await (const bytes of this.child.stdout)
      for (const line of lines.split(bytes as Buffer)) await pass(line.toString());
    const [[exitCode]] = await this.ended;
    if (exitCode !== 0) throw await this.death();
  }

  private async death(): Promise<TenureError> {
    const [[exitCode, signal], words] = await this.ended;
    const ending = `ended with ${String(signal ?? exitCode)} and gave no answer, so a change may have been made`;
    return new TenureError('internal', `The process for this request ${ending}. ${lastLines(words)}`.trim());
  }
}
