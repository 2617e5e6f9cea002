import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { describeExit } from '../../runtime/exit.js';
import { toPlainLine } from '../../base/text.js';
import { CLUSTER_ACCESS } from '../launch/cluster-access.js';

export const PATIENCE_MS = 30_000;
const MOST_SHOWN_CHARACTERS = 300;
const RUN_AND_REMOVE = '/bin/sh -c "$1" || exit; rm -f -- "$2"; exit 0';

/**
 * Runs a shell command, and removes `file` if it succeeds. Gives how it failed, if it did.
 * Nothing waits for it, not even the end of this process.
 */
export function runCommand(command: string, input: string, file: string): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    const startMs = performance.now();
    const seconds = PATIENCE_MS / 1000;
    const script = ['/bin/sh', '-c', RUN_AND_REMOVE, 'sh', command, file];
    // timeout(1) ends the command's whole process group, and does so even if this process has gone by then.
    const child = spawn('timeout', ['-s', 'KILL', `${seconds}`, ...script], {
      detached: true,
      env: { ...process.env, ...Object.fromEntries(CLUSTER_ACCESS.map((name) => [name, undefined])) },
      stdio: ['pipe', 'ignore', 'pipe'],
    });
    let lastWords = '';
    child.on('error', reject).unref();
    if (child.pid === undefined) return;
    // It need not read its input.
    child.stdin.on('error', () => undefined).end(input);
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      lastWords = (lastWords + text).slice(-MOST_SHOWN_CHARACTERS);
    });
    (child.stderr as Socket).unref();
    // Not `close`, which a job that it leaves in the background would put off. Its last words may come a turn later.
    child.on('exit', (exitCode, signal) =>
      setImmediate(() => {
        const isLate = performance.now() - startMs >= PATIENCE_MS;
        const ending = isLate
          ? `was killed after ${seconds}s`
          : describeExit({ exitCode, signal, error: null });
        const said = toPlainLine(lastWords, MOST_SHOWN_CHARACTERS);
        resolve(exitCode === 0 ? undefined : said === '' ? ending : `${ending}: ${said}`);
      }),
    );
  });
}
