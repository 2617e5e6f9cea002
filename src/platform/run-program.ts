import { TenureError } from '../base/errors.js';
import { shellCommand, toPlainLine } from '../base/text.js';

const QUESTION_TIMEOUT_MS = 120_000;
const CAUSE_LENGTH = 300;

export interface RunOptions {
  cwd: string;
  /** Added to this process's variables; undefined takes one away. */
  env?: Record<string, string | undefined>;
  /** `env` is all that it gets. */
  isWholeEnv?: boolean;
  input?: Buffer | string;
  /** Takes the output piece by piece, in place of `stdout`. */
  onOutput?: (chunk: Buffer) => void;
  timeoutMs?: number;
  /** Half of its work would do harm, so it gets no time limit, and finishes even if this process is killed. */
  mustFinish?: boolean;
  /** Ends it, and the call throws the signal's reason. */
  signal?: AbortSignal;
}

export interface Outcome {
  code: number;
  stdout: Buffer;
  stderr: string;
  /** Its complaint, as one line. */
  cause: string;
}

/** Throws if the program gives no exit code: it is missing, was killed, or took too long. */
export async function tryProgram([file = '', ...args]: string[], options: RunOptions): Promise<Outcome> {
  const { execa } = await import('execa');
  const {
    cwd,
    env,
    isWholeEnv,
    input = '',
    onOutput,
    timeoutMs = QUESTION_TIMEOUT_MS,
    mustFinish,
    signal,
  } = options;
  const child = execa(file, args, {
    cwd,
    env,
    extendEnv: !isWholeEnv,
    cancelSignal: signal,
    input,
    encoding: 'buffer',
    buffer: { stdout: !onOutput },
    stripFinalNewline: false,
    reject: false,
    ...(mustFinish ? { detached: true, cleanup: false } : { timeout: timeoutMs }),
  });
  if (onOutput) child.stdout.on('data', onOutput);
  // Its helpers hold the pipes, and may outlive it.
  signal?.addEventListener('abort', () => [child.stdout, child.stderr].forEach((pipe) => pipe.destroy()));
  const result = await child;
  signal?.throwIfAborted();
  if (result.code === 'ENOENT') throw new TenureError('not-found', `${file} is needed here; install it`);
  if (result.exitCode === undefined || result.timedOut || result.isMaxBuffer)
    throw new TenureError('io', toPlainLine(result.shortMessage ?? `${file} failed`, CAUSE_LENGTH));
  const stderr = Buffer.from(result.stderr).toString();
  return {
    code: result.exitCode,
    stdout: Buffer.from(result.stdout ?? []),
    stderr,
    cause: toPlainLine(stderr, CAUSE_LENGTH) || `exit code ${result.exitCode}`,
  };
}

/** The output of a program that must succeed, without its last newline. */
export async function runProgram(argv: string[], options: RunOptions): Promise<string> {
  const { code, stdout, cause } = await tryProgram(argv, options);
  if (code === 0) return stdout.toString().replace(/\n$/, '');
  throw new TenureError('io', `${toPlainLine(shellCommand(...argv), CAUSE_LENGTH)} failed (${cause})`);
}

export function linesOf(text: string): string[] {
  return text.split('\n').filter(Boolean);
}
