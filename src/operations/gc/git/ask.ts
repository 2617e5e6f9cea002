import { TenureError } from '../../../base/errors.js';
import { type GitOptions, tryGit } from '../../../platform/git.js';
import type { Outcome } from '../../../platform/run-program.js';

/** A partial clone would fetch an object that it lacks, and so would LFS. Here the question fails instead. */
const OFFLINE = { options: ['-c', 'lfs.url=file:///dev/null'], variables: { GIT_ALLOW_PROTOCOL: 'none' } };

/** A checkout, or a git folder by itself. */
export type Place = string | { gitFolder: string };

interface Question extends Pick<GitOptions, 'input' | 'onOutput' | 'mustFinish'> {
  /** An exit code that means "no", and is no failure. */
  noCode?: number;
}

/** For what `runGit` cannot do: output as bytes, input, and an exit code as the answer. */
export async function askGit(place: Place, words: string[], options: Question = {}): Promise<Outcome> {
  const cwd = typeof place === 'string' ? place : place.gitFolder;
  const env = { ...OFFLINE.variables, GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' };
  const where = typeof place === 'string' ? [] : [`--git-dir=${cwd}`];
  const flags = ['--no-replace-objects', ...OFFLINE.options, ...where];
  const outcome = await tryGit(cwd, [...flags, ...words], { ...options, env });
  if (outcome.code === 0 || outcome.code === options.noCode) return outcome;
  throw new TenureError('io', `git ${words[0]} failed in ${cwd} (${outcome.cause})`);
}

export async function gitLines(place: Place, words: string[], options?: Question): Promise<string[]> {
  return (await askGit(place, words, options)).stdout.toString().split('\n').filter(Boolean);
}

/** For a command that answers with 0 or 1. */
export async function gitAgrees(place: Place, words: string[]): Promise<boolean> {
  return (await askGit(place, words, { noCode: 1 })).code === 0;
}
