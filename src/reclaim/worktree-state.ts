import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { ifPresent, tolerate } from '../base/errors.js';
import { listFolder } from '../base/files.js';
import { type DeletionBlocker, retained, unknown } from '../deletion/blocker.js';
import { runGit } from '../workspace/git.js';

/** Files that git keeps in a worktree's own folder while an operation is unfinished. */
const OPERATIONS = new Map([
  ['MERGE_HEAD', 'a merge'],
  ['CHERRY_PICK_HEAD', 'a cherry-pick'],
  ['REVERT_HEAD', 'a revert'],
  ['sequencer', 'a cherry-pick or revert'],
  ['rebase-merge', 'a rebase'],
  ['rebase-apply', 'a rebase or am'],
  ['BISECT_LOG', 'a bisect'],
  ['index.lock', 'a git command'],
  ['HEAD.lock', 'a git command'],
]);

export interface Worktree {
  path: string;
  /** The git folder that it shares with its main checkout. */
  repository: string;
  /** Its own folder in there, which goes with it. */
  adminFolder: string;
  head: string;
  /** The full name of its branch, or `HEAD` if it is on none. */
  branch: string;
}

export function hasGitFile(path: string): boolean {
  return tolerate(['ENOENT', 'ENOTDIR'], () => fs.lstatSync(join(path, '.git')).isFile()) === true;
}

/** Undefined for a main checkout or a submodule, whose git folder is shared with no other. */
export async function openWorktree(path: string): Promise<Worktree | undefined> {
  if (!hasGitFile(path)) return undefined;
  const folder = async (flag: string): Promise<string> =>
    fs.realpathSync.native(resolve(path, await runGit(path, ['rev-parse', flag])));
  const [adminFolder, repository] = [await folder('--git-dir'), await folder('--git-common-dir')];
  if (adminFolder === repository) return undefined;
  const names = await runGit(path, ['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD', '--']);
  const [head = '', branch = ''] = names.split('\n');
  return { path, repository, adminFolder, head, branch };
}

/** The branches and tags that keep its head reachable once it is gone. */
export async function refsKeeping({ repository, head }: Worktree): Promise<string[]> {
  const words = [`--git-dir=${repository}`, 'for-each-ref', '--format=%(refname)', `--contains=${head}`];
  return (await runGit(repository, [...words, 'refs/heads', 'refs/tags', 'refs/remotes']))
    .split('\n')
    .filter(Boolean);
}

/** What would be lost with the worktree's own git folder, or would make git refuse. */
export async function stateBlockers({ path, adminFolder }: Worktree): Promise<DeletionBlocker[]> {
  const blockers: DeletionBlocker[] = [];
  const names = listFolder(adminFolder);
  const read = (name: string): string => fs.readFileSync(join(adminFolder, name), 'utf8').trim();
  if (ifPresent(() => fs.realpathSync.native(resolve(adminFolder, read('gitdir')))) !== join(path, '.git'))
    blockers.push(unknown('git knows this worktree by another path; see: git worktree repair'));
  if (names.includes('locked'))
    blockers.push(retained(`it is locked in git (${read('locked') || 'no reason given'})`));
  for (const operation of new Set(names.flatMap((name) => OPERATIONS.get(name) ?? [])))
    blockers.push(retained(`${operation} is in progress`));
  if (names.includes('modules')) blockers.push(retained('it holds the repositories of submodules'));
  if ((await runGit(path, ['for-each-ref', 'refs/worktree'])) !== '')
    blockers.push(retained('it has refs of its own, under refs/worktree'));

  // `git status` looks neither at files with these flags nor into the folder of an unused submodule.
  const index = await runGit(path, ['ls-files', '-z', '-v', '--stage']);
  for (const line of index.split('\0')) {
    const [, flag = 'H', mode, name = ''] = /^(\S) (\d+) [^\t]*\t(.*)$/s.exec(line) ?? [];
    const isUnwatched = /[a-zS]/.test(flag) && ifPresent(() => fs.lstatSync(join(path, name))) !== undefined;
    if (isUnwatched || (mode === '160000' && listFolder(join(path, name)).length > 0))
      return [...blockers, retained(`git does not report changes in ${name}`)];
  }
  return blockers;
}
