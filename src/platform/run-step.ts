import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { tolerate } from '../base/errors.js';
import { atMost, throwIfAborted } from '../base/time.js';

const KEPT_BYTES = 16 * 1024;
const LAST_OUTPUT_MS = 300;

// Only this shell keeps the locks, so a daemon that a hook starts cannot.
const RUN = '"$@" 3<&- 4<&- 5<&-; exit $?';
// Descriptor 3 closes when tenure aborts or dies, even by SIGKILL.
const WATCH = `trap : TERM; { trap '' TERM; read -r _ <&3; kill -TERM 0; sleep 2; kill -KILL 0; } >/dev/null 2>&1 4<&- 5<&- &`;

export interface StepOptions {
  cwd: string;
  /** All that it gets. */
  environment: Record<string, string | undefined>;
  /** At most two, from `withFolderLock`. They last until it has ended. */
  locks: number[];
  /** With a signal, it and its children end at an abort, and with this process. Without one, it always finishes. */
  signal?: AbortSignal | undefined;
  onOutput?: ((chunk: Buffer) => void) | undefined;
}

export interface StepOutcome {
  /** As a shell gives it. */
  code: number;
  /** The end of both streams. */
  output: string;
}

/** Runs a step that may start a user's own commands. It is over when its process is, whoever still holds its pipes. */
export async function runStep(argv: string[], options: StepOptions): Promise<StepOutcome> {
  const { cwd, environment, locks, signal, onOutput } = options;
  throwIfAborted(signal);
  const child = spawn('/bin/sh', ['-c', `${signal ? WATCH : ''} ${RUN}`, 'sh', ...argv], {
    cwd,
    env: environment,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe', ...locks],
  });
  let output = Buffer.alloc(0);
  const streams = [child.stdout, child.stderr].flatMap((stream) => stream ?? []);
  const drained = Promise.allSettled(streams.map((stream) => once(stream, 'close')));
  for (const stream of streams)
    stream.on('data', (chunk: Buffer) => {
      output = Buffer.concat([output, chunk]).subarray(-KEPT_BYTES);
      onOutput?.(chunk);
    });
  const letGo = (): void => void child.stdio[3]?.destroy();
  signal?.addEventListener('abort', letGo);
  try {
    const [code, fatal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
    const { pid } = child;
    if (signal && pid) tolerate(['ESRCH'], () => process.kill(-pid, 'SIGKILL'));
    await atMost(LAST_OUTPUT_MS, drained);
    await setImmediate();
    throwIfAborted(signal);
    return { code: code ?? 128 + constants.signals[fatal], output: output.toString() };
  } finally {
    signal?.removeEventListener('abort', letGo);
    for (const stream of child.stdio) stream?.destroy();
  }
}
