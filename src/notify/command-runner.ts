import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { describeExit } from '../backends/exit.js';
import { messageOf } from '../base/errors.js';
import { toPlainLine } from '../base/text.js';
import { CLUSTER_ACCESS } from '../launch/cluster-access.js';

const PATIENCE_SECONDS = 30;
const MOST_AT_ONCE = 32;
const MOST_WAITING = 1000;
const MOST_SHOWN_CHARACTERS = 300;

/** Runs one shell command for each input. Nothing waits for it, not even the end of this process. */
export class CommandRunner {
  private readonly waiting: string[] = [];
  private running = 0;

  constructor(
    private readonly command: string,
    private readonly onFailure: (message: string) => void,
  ) {}

  add(input: string): void {
    if (this.waiting.push(input) > MOST_WAITING) {
      this.waiting.shift();
      this.onFailure(`is ${MOST_WAITING} events behind, so the oldest is dropped`);
    }
    this.startNext();
  }

  private startNext(): void {
    const input = this.running < MOST_AT_ONCE ? this.waiting.shift() : undefined;
    if (input === undefined) return;
    this.running += 1;
    void this.run(input)
      .catch((error) => this.onFailure(`failed to start: ${messageOf(error)}`))
      .finally(() => {
        this.running -= 1;
        setImmediate(() => this.startNext());
      });
  }

  private run(input: string): Promise<void> {
    return new Promise((resolve, reject) => {
      const startMs = performance.now();
      // timeout(1) ends the command's whole process group, and does so even if this process has gone by then.
      const child = spawn('timeout', ['-s', 'KILL', `${PATIENCE_SECONDS}`, '/bin/sh', '-c', this.command], {
        detached: true,
        env: { ...process.env, ...Object.fromEntries(CLUSTER_ACCESS.map((name) => [name, undefined])) },
        stdio: ['pipe', 'ignore', 'pipe'],
      });
      let lastWords = '';
      child.on('error', reject).unref();
      // It need not read its input.
      child.stdin.on('error', () => undefined).end(input);
      child.stderr.setEncoding('utf8').on('data', (text: string) => {
        lastWords = (lastWords + text).slice(-MOST_SHOWN_CHARACTERS);
      });
      (child.stderr as Socket).unref();
      // Not `close`, which a job that it leaves in the background would put off. Its last words may come a turn later.
      child.on('exit', (exitCode, signal) =>
        setImmediate(() => {
          const isLate = performance.now() - startMs >= PATIENCE_SECONDS * 1000;
          const ending = isLate
            ? `was killed after ${PATIENCE_SECONDS}s`
            : describeExit({ exitCode, signal, error: null });
          const said = toPlainLine(lastWords, MOST_SHOWN_CHARACTERS);
          if (exitCode !== 0) this.onFailure(said === '' ? ending : `${ending}: ${said}`);
          resolve();
        }),
      );
    });
  }
}
