import { TenureError } from '../../../base/errors.js';
import { GIT_OPTIONS, gitVariables } from '../../../supervisor/render/git-command.js';
import { type Outcome, type RunOptions, tryProgram } from '../run-program.js';

const OPTIONS = [...GIT_OPTIONS, '--no-replace-objects'];
/** A partial clone would fetch an object that it lacks, and so would LFS. Here the question fails instead. */
const OFFLINE = { options: ['-c', 'lfs.url=file:///dev/null'], variables: { GIT_ALLOW_PROTOCOL: 'none' } };

/** A checkout, or a git folder by itself. */
export type Place = string | { gitFolder: string };

interface GitOptions extends Omit<RunOptions, 'cwd' | 'env'> {
  /** An exit code that means "no", and is no failure. */
  noCode?: number;
}

/** For what `runGit` cannot do: output as bytes, input, and an exit code as the answer. */
export async function askGit(place: Place, words: string[], options: GitOptions = {}): Promise<Outcome> {
  const cwd = typeof place === 'string' ? place : place.gitFolder;
  const env = { ...gitVariables(cwd), ...OFFLINE.variables, GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' };
  const where = typeof place === 'string' ? [] : [`--git-dir=${cwd}`];
  const outcome = await tryProgram(['git', ...OPTIONS, ...OFFLINE.options, ...where, ...words], {
    ...options,
    cwd,
    env,
  });
  if (outcome.code === 0 || outcome.code === options.noCode) return outcome;
  throw new TenureError('io', `git ${words[0]} failed in ${cwd} (${outcome.cause})`);
}

export async function gitLines(place: Place, words: string[], options?: GitOptions): Promise<string[]> {
  return (await askGit(place, words, options)).stdout.toString().split('\n').filter(Boolean);
}

/** For a command that answers with 0 or 1. */
export async function gitAgrees(place: Place, words: string[]): Promise<boolean> {
  return (await askGit(place, words, { noCode: 1 })).code === 0;
}
