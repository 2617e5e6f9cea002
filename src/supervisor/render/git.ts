import fs from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { TenureError, tolerate } from '../../base/errors.js';
import { lstatIfPresent } from '../../base/files.js';
import { escapeControls, shellCommand } from '../../base/text.js';
import { type GitOptions, tryGit } from '../../platform/git.js';
import type { Environment } from '../../spec/expand.js';
import { ancestors } from './paths.js';
import { Refusal } from './refusal.js';

const GIT_TIMEOUT_MS = 30_000;
/** A `.git` folder with any of these is a repository, if perhaps a damaged one. */
const REPOSITORY_PARTS = ['HEAD', 'index', 'objects', 'refs', 'packed-refs', 'commondir'];

/** The nearest checkout around `path`, which may be a submodule or a linked worktree. Runs no git. */
export function findCheckout(path: string): string | undefined {
  for (const folder of ancestors(path)) if (lstatIfPresent(join(folder, '.git'))) return folder;
  return undefined;
}

/** Like `findCheckout`, but it passes over a `.git` folder that holds no repository, as git does. */
export function findRepository(path: string): string | undefined {
  const checkout = findCheckout(path);
  if (checkout === undefined) return undefined;
  const names = tolerate(['ENOTDIR', 'ENOENT'], () => fs.readdirSync(join(checkout, '.git')));
  return names?.every((name) => !REPOSITORY_PARTS.includes(name)) ? findRepository(checkout) : checkout;
}

/** Those of `paths` that are in the index of `checkout`, whether or not they are on the disk. */
export async function findTracked(
  checkout: string,
  paths: string[],
  environment: Environment,
): Promise<string[]> {
  const names = paths.map((path) => relative(checkout, path));
  const listed = new Set(
    (await runGit(checkout, ['ls-files', '-z', '--cached', '--', ...names], environment)).split('\0'),
  );
  return paths.filter((path) => listed.has(relative(checkout, path)));
}

/** Linked worktrees share this file with their main checkout; git reads no other. */
export async function findExcludeFile(checkout: string, environment: Environment): Promise<string> {
  return resolve(checkout, await runGit(checkout, ['rev-parse', '--git-path', 'info/exclude'], environment));
}

/** Asks git about a checkout. Throws a `Refusal` if it cannot answer. `environment` may add to git's settings. */
export async function runGit(checkout: string, words: string[], environment?: Environment): Promise<string> {
  const result = await outputOf(checkout, words, { timeoutMs: GIT_TIMEOUT_MS, settings: environment });
  if ('stdout' in result) return result.stdout;
  const next = shellCommand('git', '-C', checkout, 'status');
  throw new Refusal(`git cannot inspect the checkout ${checkout} (${result.cause}); see ${next}.`);
}

/** Never forced, so git's own check for changes stands behind the caller's. */
export async function removeWorktree(repository: string, worktree: string): Promise<void> {
  const words = [
    `--git-dir=${repository}`,
    '-c',
    'status.showUntrackedFiles=all',
    'worktree',
    'remove',
    '--',
    worktree,
  ];
  // Half a worktree would read as edited for ever, so git finishes even if this process is killed.
  const result = await outputOf(repository, words, { mustFinish: true });
  if ('cause' in result) throw new Refusal(`git did not remove the worktree (${result.cause}).`);
}

async function outputOf(
  folder: string,
  words: string[],
  options: GitOptions,
): Promise<{ stdout: string } | { cause: string }> {
  try {
    const { code, stdout, stderr, cause } = await tryGit(folder, words, options);
    if (code === 0) return { stdout: stdout.toString().replace(/\n$/, '') };
    return { cause: escapeControls(stderr.split('\n', 1).join()) || cause };
  } catch (error) {
    if (!(error instanceof TenureError)) throw error;
    if (error.code !== 'not-found') return { cause: error.message };
    throw new Refusal(`git is needed to inspect the checkout ${folder}; install it.`);
  }
}
