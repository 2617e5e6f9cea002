import { TenureError } from '../../base/errors.js';
import { lstatIfPresent } from '../../base/files.js';
import { lastLines } from '../../base/text.js';
import { tryGit, variablesAsAgent } from '../../platform/git.js';
import { withFolderLock } from '../../platform/locks.js';
import { runStep } from '../../platform/run-step.js';
import type { Environment } from '../../spec/expand.js';

/** No daemon and no upkeep may outlast a call. */
const SETTINGS = ['core.fsmonitor=false', 'gc.auto=0', 'maintenance.auto=false', 'submodule.recurse=false'];
const OPTIONS = ['--no-optional-locks', ...SETTINGS.flatMap((setting) => ['-c', setting])];
export const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null'];
const LONGEST_CALL_MS = 3_600_000;

export interface CallOptions {
  input?: Buffer | string;
  env?: Record<string, string>;
  /** An exit code that means "no", and is no failure. */
  noCode?: number;
}

/** git with a user's or an agent's own settings. `folder` is a checkout or a git folder. A failure is thrown, in git's words. */
export class Git {
  constructor(
    readonly environment: Environment,
    readonly signal: AbortSignal,
    readonly locks: number[] = [],
    private readonly isAlone = false,
  ) {}

  /** For undoing, which an abort must not stop. */
  get unabortable(): Git {
    return new Git(this.environment, new AbortController().signal, this.locks, this.isAlone);
  }

  /** git's own writers of a repository's settings and list of worktrees fail if they meet, so tenure's take turns. */
  alone<T>(repository: string, work: (git: Git) => Promise<T>): Promise<T> {
    if (this.isAlone) return work(this);
    const { environment, signal, locks } = this;
    return withFolderLock(repository, { signal }, (lock) =>
      work(new Git(environment, signal, [...locks, lock], true)),
    );
  }

  async call(
    folder: string,
    words: string[],
    { noCode, ...options }: CallOptions = {},
  ): Promise<{ code: number; stdout: Buffer; stderr: string }> {
    const outcome = await tryGit(folder, [...OPTIONS, ...placeOf(folder), ...words], {
      ...options,
      asAgent: this.environment,
      timeoutMs: LONGEST_CALL_MS,
    });
    if (outcome.code === 0 || outcome.code === noCode) return outcome;
    throw failure(words, outcome.code, outcome.stderr);
  }

  async text(folder: string, words: string[], options?: CallOptions): Promise<string> {
    return (await this.call(folder, words, options)).stdout.toString().replace(/\n$/, '');
  }

  /** What a call with `-z` gives, with one character for each byte, since git's paths need not be UTF-8. */
  async records(folder: string, words: string[], options?: CallOptions): Promise<string[]> {
    return (await this.call(folder, words, options)).stdout.toString('latin1').split('\0').filter(Boolean);
  }

  /** Undefined if the name leads to no commit. */
  async commit(folder: string, name: string): Promise<string | undefined> {
    const words = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`];
    return (await this.text(folder, words, { noCode: 1 })) || undefined;
  }

  async isAncestor(folder: string, older: string, newer: string): Promise<boolean> {
    return (await this.call(folder, ['merge-base', '--is-ancestor', older, newer], { noCode: 1 })).code === 0;
  }

  /** A write. Half of it would do harm, so it finishes even if this process is killed, unless it `mayBeCut`. */
  async change(folder: string, words: string[], { mayBeCut = false } = {}): Promise<void> {
    const { code, output } = await runStep(['git', ...OPTIONS, ...placeOf(folder), ...words], {
      cwd: folder,
      environment: variablesAsAgent(this.environment),
      locks: this.locks,
      signal: mayBeCut ? this.signal : undefined,
    });
    if (code !== 0) throw failure(words, code, output);
  }
}

function failure(words: string[], code: number, complaint: string): TenureError {
  const verb = words.find((word, index) => !word.startsWith('-') && words[index - 1] !== '-c');
  return new TenureError('io', `git ${verb} failed: ${lastLines(complaint) || `exit code ${code}`}`);
}

/** Else git would pass over a damaged checkout, and answer for one further up. */
function placeOf(folder: string): string[] {
  return [lstatIfPresent(`${folder}/.git`) ? '--git-dir=.git' : '--git-dir=.'];
}
