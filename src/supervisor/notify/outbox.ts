import { spawn } from 'node:child_process';
import fs from 'node:fs';
import type { Socket } from 'node:net';
import { bestEffort, errnoOf, errorOf, ifPresent, messageOf } from '../../base/errors.js';
import { listFolder, replaceFile } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { toPlainLine } from '../../base/text.js';
import { formatDuration } from '../../base/units.js';
import { ensureHostFolder, hostPath, type Site } from '../../catalog/paths.js';
import { describeExit } from '../../runtime/exit.js';
import { CLUSTER_ACCESS } from '../launch/cluster-access.js';

const MOST_AT_ONCE = 32;
const MOST_KEPT = 10_000;
const RETRY_PAUSES_MS = [2000, 30_000, 300_000, 3_600_000];

const PATIENCE_MS = 30_000;
const MOST_SHOWN_CHARACTERS = 300;
const RUN_AND_REMOVE = '/bin/sh -c "$1" || exit; rm -f -- "$2"; exit 0';

/**
 * Runs a shell command, and removes `file` if it succeeds. Gives how it failed, if it did.
 * Nothing waits for it, not even the end of this process.
 */
function runCommand(command: string, input: string, file: string): Promise<string | undefined> {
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

interface Letter {
  input: string;
  failures: number;
  /** Infinity while its command runs. */
  dueAtMs: number;
  /** An earlier supervisor's command may deliver it yet. */
  isInherited: boolean;
}

/**
 * Notifications that no command has taken yet. Each is also a file, so that it outlasts the supervisor.
 * A file's time says until when a command may be at work on it.
 */
export class Outbox {
  /** By their paths, oldest first. */
  private readonly letters = new Map<string, Letter>();
  private running = 0;
  private isClosed = false;

  constructor(
    private readonly site: Site,
    private readonly command: string,
    private readonly onFailure: (message: string) => void,
  ) {
    for (const name of listFolder(hostPath(site, 'outbox')).sort())
      ifPresent(() => {
        const path = hostPath(site, 'outbox', name);
        const dueAtMs = performance.now() + Math.min(fs.statSync(path).mtimeMs - Date.now(), PATIENCE_MS);
        this.letters.set(path, {
          input: fs.readFileSync(path, 'utf8'),
          failures: 0,
          dueAtMs,
          isInherited: true,
        });
      });
  }

  /** On a full disk it is kept only in memory. */
  add(at: string, input: string): void {
    const { site, letters } = this;
    const path = hostPath(site, 'outbox', `${Date.parse(at)}-${sha256(input).slice(0, 16)}.json`);
    if (letters.has(path)) return;
    bestEffort(() => {
      ensureHostFolder(site, 'outbox');
      replaceFile(path, input, { stagingFolder: hostPath(site, 'staging') });
    });
    letters.set(path, { input, failures: 0, dueAtMs: 0, isInherited: false });
    if (letters.size <= MOST_KEPT) return;
    const [oldest = path] = letters.keys();
    this.drop(oldest);
    this.onFailure(`is ${MOST_KEPT} events behind, so the oldest is dropped`);
  }

  sendDue(): void {
    for (const [path, letter] of this.letters) {
      if (this.isClosed || this.running >= MOST_AT_ONCE) return;
      if (letter.dueAtMs > performance.now()) continue;
      if (letter.isInherited && errnoOf(errorOf(() => fs.statSync(path))) === 'ENOENT')
        this.letters.delete(path);
      else void this.send(path, letter);
    }
  }

  /** What is left is the next supervisor's. */
  close(): void {
    this.isClosed = true;
  }

  private async send(path: string, letter: Letter): Promise<void> {
    const busyFor = (ms: number): void =>
      bestEffort(() => fs.utimesSync(path, new Date(), new Date(Date.now() + ms)));
    letter.dueAtMs = Infinity;
    this.running += 1;
    busyFor(PATIENCE_MS);
    const failure = await runCommand(this.command, letter.input, path).catch(
      (error) => `failed to start: ${messageOf(error)}`,
    );
    this.running -= 1;
    const pauseMs = RETRY_PAUSES_MS[letter.failures];
    if (failure === undefined || pauseMs === undefined) this.drop(path);
    else {
      busyFor(0);
      letter.failures += 1;
      letter.dueAtMs = performance.now() + pauseMs;
    }
    const next = pauseMs === undefined ? 'not tried again' : `tried again in ${formatDuration(pauseMs)}`;
    if (failure !== undefined) this.onFailure(`${failure}; it is ${next}`);
    setImmediate(() => this.sendDue());
  }

  private drop(path: string): void {
    this.letters.delete(path);
    bestEffort(() => fs.unlinkSync(path));
  }
}
