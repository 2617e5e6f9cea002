import fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { TenureError, tolerate } from '../../base/errors.js';
import { listFolder, listIfFolder, lstatIfPresent, realPathIfPresent } from '../../base/files.js';
import type { WorktreeRecord } from '../../catalog/worktrees.js';
import { findRepository } from '../render/git.js';
import { ancestors } from '../render/paths.js';
import type { Git } from './git.js';

/** The top of the checkout, or the bare repository, that `folder` is in. */
export function findSource(folder: string): string | undefined {
  const checkout = findRepository(join(folder, '.git'));
  for (const above of ancestors(join(folder, '.git')))
    if (above === checkout || isGitFolder(above)) return above;
  return undefined;
}

function isGitFolder(folder: string): boolean {
  const has = (name: string): boolean => !!tolerate(['ENOTDIR'], () => lstatIfPresent(join(folder, name)));
  return basename(folder) !== '.git' && ['HEAD', 'objects', 'refs'].every(has);
}

/** The git folder that all worktrees of `source` share. */
export async function repositoryOf(git: Git, source: string): Promise<string> {
  const names = listIfFolder(source);
  if (!names.includes('.git') && !names.includes('HEAD'))
    throw new TenureError('not-found', `${source} is not the top of a git checkout, nor a bare repository`);
  return fs.realpathSync.native(resolve(source, await git.text(source, ['rev-parse', '--git-common-dir'])));
}

/** Where a repository's worktrees go: beside the project, so that no tool finds them inside it. */
export function worktreesFolder(repository: string): string {
  return `${repository.replace(/(\/\.bare|\/?\.git)(\/(modules|worktrees)\/.*)?$/s, '')}.worktrees`;
}

/** The real path of something that need not exist yet. */
export function realPlace(path: string): string {
  return realPathIfPresent(path) ?? join(realPlace(dirname(path)), basename(path));
}

/** Null if it is on none. */
export async function branchOf(git: Git, folder: string): Promise<string | null> {
  const ref = await git.text(folder, ['symbolic-ref', '--quiet', 'HEAD'], { noCode: 1 });
  return ref.startsWith('refs/heads/') ? ref.slice('refs/heads/'.length) : null;
}

/** The folder in the repository that belongs to the linked worktree at `path`, whether or not that is still there. */
export function adminFolderOf(repository: string, path: string): string | undefined {
  return listFolder(join(repository, 'worktrees'))
    .map((name) => join(repository, 'worktrees', name))
    .find((folder) => registeredPath(folder) === path);
}

export function registeredPath(adminFolder: string): string | undefined {
  const text = tolerate(['ENOENT', 'ENOTDIR'], () => fs.readFileSync(join(adminFolder, 'gitdir'), 'utf8'));
  return text === undefined ? undefined : dirname(resolve(adminFolder, text.replace(/\r?\n$/, '')));
}

/** The checkouts that are on a branch, whether or not their folders are there. */
export async function checkoutsOn(
  git: Git,
  { repository, source }: Pick<WorktreeRecord, 'repository' | 'source'>,
  branch: string,
): Promise<string[]> {
  const [ref, format] = [`refs/heads/${branch}`, '--format=%(refname)%00%(worktreepath)%00'];
  const [name, path] = (await git.text(repository, ['for-each-ref', format, ref])).split('\0');
  if (name !== ref || !path) return [];
  if (adminFolderOf(repository, path)) return [path];
  // For the main checkout, git may name the git folder.
  const setting = (...words: string[]): Promise<string> =>
    git.text(repository, ['config', ...words], { noCode: 1 });
  if ((await setting('--bool', 'core.bare')) === 'true') return [];
  const elsewhere = await setting('core.worktree');
  if (elsewhere) return [resolve(repository, elsewhere)];
  if (basename(repository) === '.git') return [dirname(repository)];
  if (source !== repository && !adminFolderOf(repository, source)) return [source];
  throw new TenureError(
    'not-found',
    `the checkout of ${branch} that belongs to ${repository} cannot be found`,
  );
}
