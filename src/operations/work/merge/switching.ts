import { join } from 'node:path';
import { messageOf, TenureError } from '../../../base/errors.js';
import { lstatIfPresent } from '../../../base/files.js';
import type { WorktreeRecord } from '../../../catalog/worktrees.js';
import { type Git, NO_HOOKS } from '../../../supervisor/worktree/git.js';
import type { HeldWorktree } from '../held.js';
import { commitFiles, findUncommitted } from './commits.js';

/*
 * The check needs the agent's packages and settings, so its worktree is put on the result, and back if the merge fails.
 * Each step is one call of git that finishes whatever happens to tenure, and none of them can drop an edit.
 */

type Merging = NonNullable<WorktreeRecord['merging']>;

export async function switchToResult(held: HeldWorktree, merging: Merging): Promise<void> {
  const { git, record } = held;
  held.note({ merging });
  if (merging.work !== merging.head)
    await git.change(record.path, [...NO_HOOKS, 'reset', '--quiet', merging.work]);
  if (merging.result !== merging.work) await moveFiles(git, record.path, merging.result);
}

async function moveFiles(git: Git, worktree: string, commit: string): Promise<void> {
  await git.change(worktree, ['update-index', '-q', '--refresh']);
  await git.change(worktree, [...NO_HOOKS, 'reset', '--quiet', '--keep', commit]);
  if (lstatIfPresent(join(worktree, '.gitmodules')))
    await git.change(worktree, ['submodule', '--quiet', 'update', '--init', '--recursive'], {
      mayBeCut: true,
    });
}

/** Puts what a failed check has changed into a commit, so that it can be undone with the rest. Gives that commit. */
export async function setChangesAside(held: HeldWorktree): Promise<string | undefined> {
  const { git, record } = held;
  const { merging } = record;
  const changes = await findUncommitted(held);
  const isOnResult = merging && (await git.commit(record.path, 'HEAD')) === merging.result;
  if (!isOnResult || changes.all.length === 0 || changes.nested.length > 0) return undefined;
  const aside = await commitFiles(held, changes, {
    parent: merging.result,
    message: 'What changed while the check ran',
    runsHooks: false,
  });
  held.note({ merging: { ...merging, aside } });
  await git.change(record.path, [...NO_HOOKS, 'reset', '--quiet', aside]);
  return aside;
}

/** Undoes `switchToResult`, however far that came. Gives the reason if the worktree has to stay as it is. */
export async function switchBack(held: HeldWorktree): Promise<string | undefined> {
  const { merging, path } = held.record;
  if (!merging) return undefined;
  const git = held.git.unabortable;
  const { head, index, work, result, aside } = merging;
  const now = await git.commit(path, 'HEAD');
  let cause: string | undefined;
  try {
    if (![head, work, result, aside].includes(now)) cause = 'it has a new commit';
    else if (now !== head) {
      if (now !== work) await moveFiles(git, path, work);
      if (work !== head) await git.change(path, ['read-tree', index]);
      if (work !== head) await git.change(path, [...NO_HOOKS, 'reset', '--quiet', '--soft', head]);
    }
  } catch (error) {
    if (!(error instanceof TenureError)) throw error;
    cause = messageOf(error);
  }
  held.note({ merging: undefined });
  return cause;
}
