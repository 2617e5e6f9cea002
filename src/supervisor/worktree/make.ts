import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, TenureError, tolerate } from '../../base/errors.js';
import { lstatIfPresent, makeFolder } from '../../base/files.js';
import { beginPeriod, type WorktreeRecord } from '../../catalog/worktrees.js';
import { removeTree } from '../../platform/remove-tree.js';
import { type Git, NO_HOOKS } from './git.js';
import { copyIncluded } from './include.js';
import type { Origin } from './origin.js';
import { adminFolderOf, checkoutsOn } from './repository.js';

/** Makes the branch if it is new, the checkout, its submodules and its copies. If one fails, none of them is left. */
export async function makeWorktree(
  git: Git,
  record: WorktreeRecord,
  { createAt, tracks }: Pick<Origin, 'createAt' | 'tracks'>,
): Promise<NonNullable<WorktreeRecord['made']>> {
  const { repository, path, branch } = record;
  let newTip: string | undefined;
  try {
    const endPeriod = beginPeriod();
    const hasSubmodules = await git.alone(repository, async (alone) => {
      makeFolder(dirname(path));
      if (createAt !== null) {
        await alone.change(repository, ['branch', tracks ? '--track' : '--no-track', '--', branch, createAt]);
        newTip = await alone.commit(repository, `refs/heads/${branch}`);
      }
      await checkOut(alone, record);
      if (!lstatIfPresent(join(path, '.gitmodules'))) return false;
      await alone.change(path, ['submodule', '--quiet', 'init']);
      return true;
    });
    if (hasSubmodules)
      await git.change(path, ['submodule', '--quiet', 'update', '--init', '--recursive'], { mayBeCut: true });
    const source = await sourceOfCopies(git, record);
    if (source !== undefined) await copyIncluded(git, source, path);
    const adminFolder = adminFolderOf(repository, path);
    if (adminFolder === undefined) throw new TenureError('io', `git does not list ${path} as a worktree`);
    return { adminFolder, period: await endPeriod() };
  } catch (error) {
    await git.unabortable.alone(repository, async (alone) => {
      await unmake(record);
      if (newTip !== undefined) await deleteBranch(alone, repository, branch, newTip);
    });
    throw error;
  }
}

async function checkOut(git: Git, { repository, path, branch }: WorktreeRecord): Promise<void> {
  try {
    await git.change(repository, ['worktree', 'add', '--quiet', '--', path, branch], { mayBeCut: true });
  } catch (error) {
    // git removes a worktree that it could not finish, and keeps one whose hook has failed.
    if (git.signal.aborted || !adminFolderOf(repository, path)) throw error;
    const cause = messageOf(error).replace(/^git worktree failed: /, '');
    throw new TenureError('io', `its post-checkout hook failed, so the worktree was removed again: ${cause}`);
  }
}

/** A bare repository has no files, so the checkout of the base stands in. */
async function sourceOfCopies(git: Git, record: WorktreeRecord): Promise<string | undefined> {
  const { source, base } = record;
  const isCheckout =
    lstatIfPresent(join(source, '.git')) &&
    (await git.text(source, ['rev-parse', '--is-bare-repository'])) === 'false';
  if (isCheckout) return source;
  return (base === null ? [] : await checkoutsOn(git, record, base)).find((path) => lstatIfPresent(path));
}

/** For a worktree that nobody has worked in. A folder that git does not list is someone else's. */
export async function unmake({ repository, path }: WorktreeRecord): Promise<void> {
  const adminFolder = adminFolderOf(repository, path);
  if (adminFolder !== undefined) {
    await removeTree(path);
    await unregister(adminFolder);
  }
  removeIfEmpty(dirname(path));
}

/** Without this file, git passes over the rest, however much of it a crash leaves. */
export async function unregister(adminFolder: string): Promise<void> {
  await removeTree(join(adminFolder, 'gitdir'));
  await removeTree(adminFolder);
}

/** Only a folder that tenure has named, and under the repository's lock, since git may be about to fill it. */
export function removeIfEmpty(folder: string): void {
  if (folder.endsWith('.worktrees')) tolerate(['ENOENT', 'ENOTEMPTY', 'EBUSY'], () => fs.rmdirSync(folder));
}

/** Fails if the branch has moved from `tip`. */
export async function deleteBranch(git: Git, repository: string, branch: string, tip: string): Promise<void> {
  await git.change(repository, [...NO_HOOKS, 'update-ref', '-d', `refs/heads/${branch}`, tip]);
  await forgetBranchSettings(git, repository, branch);
}

export async function forgetBranchSettings(git: Git, repository: string, branch: string): Promise<void> {
  const names = await git.text(repository, ['config', '--local', '--name-only', '--list']);
  if (names.split('\n').some((name) => name.replace(/\.[^.]+$/, '') === `branch.${branch}`))
    await git.change(repository, ['config', '--local', '--remove-section', `branch.${branch}`]);
}
