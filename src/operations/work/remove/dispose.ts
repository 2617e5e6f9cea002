import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ifPresent, TenureError } from '../../../base/errors.js';
import { lstatIfPresent } from '../../../base/files.js';
import { lastLines } from '../../../base/text.js';
import { releasePorts } from '../../../catalog/ports.js';
import { commandFor } from '../../../catalog/site.js';
import { forgetWorktree } from '../../../catalog/worktrees.js';
import { removeTree } from '../../../platform/remove-tree.js';
import type { Agent } from '../../../spec/types.js';
import { forgetSetups } from '../../../supervisor/setup/notes.js';
import {
  deleteBranch,
  forgetBranchSettings,
  removeIfEmpty,
  unregister,
} from '../../../supervisor/worktree/make.js';
import { adminFolderOf, registeredPath } from '../../../supervisor/worktree/repository.js';
import type { HeldWorktree } from '../held.js';
import { assess, type Assessment, type AssessOptions, tipToRemove, unmergedCommits } from './assess.js';
import { saveAll, saveByProducts } from './save.js';

export interface DisposeOrder extends AssessOptions {
  spec: { agent: Agent; path: string } | undefined;
  skipTeardown?: boolean | undefined;
  onOutput?: ((text: string) => unknown) | undefined;
}

/** Saves what must be saved, runs the teardown, and notes that the worktree may go. Any work in `assessment` is to be discarded. */
export async function release(
  held: HeldWorktree,
  assessment: Assessment,
  order: DisposeOrder,
): Promise<void> {
  const { site, busId } = held;
  // Before the teardown, which may delete some of it. A repeat saves it again, since it may have changed.
  const save = async (found: Assessment): Promise<void> =>
    held.note({ saved: [...(held.record.saved ?? []), await saveAll(held, found)] });
  const hasWork = assessment.work.length > 0;
  if (hasWork) await save(assessment);

  const { spec } = order;
  if (
    spec?.agent.teardown !== undefined &&
    assessment.isThere &&
    !held.record.isTornDown &&
    !order.skipTeardown
  ) {
    const { code, output } = await held.run('teardown', spec, order.onOutput);
    if (code !== 0)
      throw new TenureError(
        'teardown-failed',
        `Its teardown exited with ${code}${output && `: ${lastLines(output)}`}. ${held.record.path} was kept. Run this again or, to go on without the teardown: ${commandFor(site, 'rm', busId, ...(hasWork ? ['--discard'] : []), '--skip-teardown')}`,
      );
    held.note({ isTornDown: true });
    const before = assessment;
    assessment = await assess(held, order);
    // It is too late to refuse.
    if (assessment.work.join() !== before.work.join() && assessment.work.length > 0) await save(assessment);
  }
  const { work, byProducts, tip } = assessment;
  if (!hasWork && work.length === 0 && byProducts.length > 0)
    held.note({ saved: [...(held.record.saved ?? []), await saveByProducts(held, byProducts)] });
  held.note({ removing: { tip, isSaved: work.length > 0 } });
}

/** Deletes what `release` has let go, from wherever an earlier try has come to. False if the branch is still there. */
export async function deleteReleased(held: HeldWorktree): Promise<boolean> {
  const { site, git, record } = held;
  const { path, repository, branch, removing, made } = record;
  const doomed = join(dirname(path), `.${basename(path)}.removing`);
  const isBranchGone = await git.alone(repository, async (alone) => {
    // In one step, so that a crash leaves no half of a worktree that would seem to have been edited.
    if (adminFolderOf(repository, path)) ifPresent(() => fs.renameSync(path, doomed));
    const adminFolder = adminFolderOf(repository, path) ?? made?.adminFolder;
    if (adminFolder && (registeredPath(adminFolder) ?? path) === path) await unregister(adminFolder);

    const tip = await tipToRemove(alone, record);
    // Another removal may have taken the branch that held these commits too.
    const isFree =
      tip !== null &&
      tip === removing?.tip &&
      (removing.isSaved || (await unmergedCommits(alone, record, [tip], [branch])).length === 0);
    if (isFree) await deleteBranch(alone, repository, branch, tip);
    if ((await alone.commit(repository, `refs/heads/${branch}`)) !== undefined) return false;
    if (record.ownsBranch) await forgetBranchSettings(alone, repository, branch);
    return true;
  });
  if (lstatIfPresent(doomed)) await removeTree(doomed);
  await git.alone(repository, () => Promise.resolve(removeIfEmpty(dirname(path))));
  forgetSetups(site, path);
  forget(held);
  return isBranchGone;
}

export function forget({ site, busId }: Pick<HeldWorktree, 'site' | 'busId'>): void {
  releasePorts(site, busId);
  forgetWorktree(site, busId);
}
