import { join } from 'node:path';
import { TenureError } from '../../../base/errors.js';
import { lstatIfPresent } from '../../../base/files.js';
import { listSome, shellCommand } from '../../../base/text.js';
import { branchOf } from '../../../supervisor/worktree/repository.js';
import { readable } from '../../gc/git/index-entries.js';
import { operationsIn } from '../../gc/git/state.js';
import type { HeldWorktree } from '../held.js';
import type { Move } from './base.js';
import { MergeRefusal } from './result.js';

/* What makes an agent's work unfit to be merged as it stands. */

export async function refuseUnfinished({ git, record, busId }: HeldWorktree): Promise<void> {
  const [operation] = await operationsIn(record.made?.adminFolder ?? record.repository);
  const unmerged = await git.records(record.path, ['ls-files', '-z', '--unmerged']);
  const problem = operation
    ? `${operation} is in progress`
    : unmerged.length > 0 && 'a conflict is unresolved';
  if (problem)
    throw new MergeRefusal(
      'unfinished',
      `In ${record.path}, ${problem}. Have ${busId} finish that, or do so yourself, then merge again.`,
    );
}

/** An agent may go on under a branch name of its own making. An older branch is someone else's, and must not be rebased. */
export async function refuseOtherBranch({ git, record, busId }: HeldWorktree, base: string): Promise<void> {
  const { path, branch, made } = record;
  const current = await branchOf(git, path);
  if (current === base)
    throw new TenureError('usage', `${path} is on ${base} itself, so there is nothing to merge into it.`);
  if (current === branch) return;

  const own = await git.commit(path, `refs/heads/${branch}`);
  const leftOut =
    own && (await git.text(path, ['rev-list', '-1', own, '--not', 'HEAD', `refs/heads/${base}`, '--']));
  const reflog = [
    'log',
    '--walk-reflogs',
    '--no-show-signature',
    '--date=unix',
    '--format=%gd',
    `refs/heads/${current}`,
    '--',
  ];
  const bornAtMs =
    current === null ? Infinity : 1000 * Number(/(\d+)\}$/.exec(await git.text(path, reflog))?.[1] ?? 0);
  // The reflog counts in whole seconds.
  if (!leftOut && bornAtMs + 1000 > (made?.period[0] ?? 0)) return;
  const cause = leftOut ? `which lacks commits of ${branch}` : `which ${busId} did not make`;
  throw new MergeRefusal(
    'other-branch',
    `${path} is on ${current ?? 'a detached head'}, ${cause}. To go back to ${branch}: ${shellCommand('git', '-C', path, 'switch', branch)}`,
  );
}

/** A submodule's commit that only this worktree has would leave the base unable to be checked out. */
export async function refuseUnpushedSubmodules(
  { git, record }: HeldWorktree,
  { from, to }: Move,
): Promise<void> {
  const records = await git.records(record.path, [
    'diff-tree',
    '-r',
    '-z',
    '--no-renames',
    '--ignore-submodules=none',
    from,
    to,
  ]);
  const unpushed: string[] = [];
  for (let index = 0; index < records.length; index += 2) {
    const [, mode, , commit = ''] = records[index]?.split(' ') ?? [];
    const name = readable(records[index + 1] ?? '');
    const folder = join(record.path, name);
    const words = ['rev-list', '-1', '--ignore-missing', commit, '--not', '--remotes', '--tags', '--'];
    if (mode === '160000' && lstatIfPresent(join(folder, '.git')) && (await git.text(folder, words)) !== '')
      unpushed.push(name);
  }
  if (unpushed.length > 0)
    throw new MergeRefusal(
      'unpushed-submodule',
      `The work needs a commit of the submodule ${listSome(unpushed)} that exists only in ${record.path}. Push it from there, then merge again.`,
      unpushed,
    );
}
