import { join } from 'node:path';
import { messageOf, TenureError, tolerate } from '../../../base/errors.js';
import { listFolder, lstatIfPresent, textIfPresent } from '../../../base/files.js';
import { listSome } from '../../../base/text.js';
import type { WorktreeRecord } from '../../../catalog/worktrees.js';
import type { Git } from '../../../supervisor/worktree/git.js';
import { checkoutsOn } from '../../../supervisor/worktree/repository.js';
import { bytesOf, readable } from '../../gc/git/index-entries.js';
import { MergeRefusal } from './result.js';

/** A move of a branch, from one commit to a later one. */
export interface Move {
  branch: string;
  from: string;
  to: string;
}

/** Throws if moving a checkout between two commits would meet an edit, or overwrite a file that git does not track. */
export async function refuseFilesInTheWay(
  git: Git,
  checkout: string,
  from: string,
  to: string,
  { isClean = false } = {},
): Promise<void> {
  const changes = async (filter: string): Promise<string[]> =>
    git.records(checkout, [
      'diff-tree',
      '-r',
      '-z',
      '--name-only',
      '--no-renames',
      `--diff-filter=${filter}`,
      from,
      to,
    ]);
  const status = [
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--untracked-files=no',
    '--ignore-submodules=all',
  ];
  const edited = new Set(isClean ? [] : (await git.records(checkout, status)).map((line) => line.slice(3)));
  const [added, others] = [await changes('A'), await changes('a')];
  // A folder in a new file's place is left to git, which knows whether it tracks what is in there.
  const isTaken = (name: string): boolean =>
    tolerate(['ENOTDIR'], () => lstatIfPresent(bytesOf(checkout, name)))?.isDirectory() === false;
  const files = [
    ...added.filter((name) => isTaken(name) || edited.has(name)),
    ...others.filter((name) => edited.has(name)),
  ].map(readable);
  if (files.length > 0)
    throw new MergeRefusal(
      'in-the-way',
      `The merge would overwrite what is not committed in ${checkout}: ${listSome(files, 10)}. Commit, stash or move that, then merge again.`,
      files,
    );
}

/** Throws unless the base can be moved now. Gives the checkout that is on it, if there is one. */
export async function refuseUnmovable(
  git: Git,
  record: WorktreeRecord,
  { branch, from, to }: Move,
): Promise<string | undefined> {
  const { repository } = record;
  if ((await git.commit(repository, `refs/heads/${branch}`)) !== from)
    throw new MergeRefusal(
      'base-moved',
      `${branch} has moved meanwhile, so the result is out of date. Merge again.`,
    );
  const gitFolders = [
    repository,
    ...listFolder(join(repository, 'worktrees')).map((name) => join(repository, 'worktrees', name)),
  ];
  // A checkout is on no branch while it rebases one.
  const isRebased = gitFolders
    .flatMap((folder) => [`${folder}/rebase-merge/head-name`, `${folder}/rebase-apply/head-name`])
    .some((path) => tolerate(['ENOTDIR'], () => textIfPresent(path)) === `refs/heads/${branch}\n`);
  if (isRebased)
    throw new MergeRefusal('in-the-way', `${branch} is being rebased. Finish that, then merge again.`);

  const [checkout] = await checkoutsOn(git, record, branch);
  if (checkout === undefined) return undefined;
  if (!lstatIfPresent(join(checkout, '.git')))
    throw new MergeRefusal(
      'in-the-way',
      `${branch} is checked out in ${checkout}, which is missing. Bring that back, or run git worktree prune.`,
    );
  await refuseFilesInTheWay(git, checkout, from, to);
  return checkout;
}

/** Moves the base only from where it was, and with it the files of the checkout that is on it. */
export async function moveBase(git: Git, record: WorktreeRecord, move: Move): Promise<void> {
  const { branch, from, to } = move;
  const ref = `refs/heads/${branch}`;
  const checkout = await refuseUnmovable(git, record, move);
  // A user's settings could make it anything but a fast-forward.
  const forward = [
    ...['-c', `branch.${branch}.mergeOptions=`, 'merge', '--quiet', '--ff-only', '--strategy=recursive'],
    ...['--no-squash', '--no-autostash', '--no-overwrite-ignore', to],
  ];
  let cause = 'git left it where it was';
  try {
    if (checkout !== undefined) await git.change(checkout, forward);
    else
      await git.change(record.repository, [
        'update-ref',
        '-m',
        `merge ${record.branch}: Fast-forward`,
        ref,
        to,
        from,
      ]);
  } catch (error) {
    if (!(error instanceof TenureError)) throw error;
    cause = messageOf(error);
  }
  // A hook may fail after the move, or commit on top of it.
  if (await git.isAncestor(record.repository, to, ref)) return;
  await refuseUnmovable(git, record, move);
  throw new MergeRefusal('in-the-way', `${branch} cannot be moved: ${cause}. See to that, then merge again.`);
}
