import fs from 'node:fs';
import { bestEffort, TenureError } from '../../base/errors.js';
import { shellCommand } from '../../base/text.js';
import type { RenderedFile } from '../../catalog/footprint.js';
import { retained } from '../../deletion/blocker.js';
import { removeTree } from '../../deletion/remove-tree.js';
import { removeWorktree } from '../../workspace/git.js';
import { type FileState, isInside, readRegularFile } from '../../workspace/paths.js';
import type { Owner } from '../owner.js';
import { agentBlockers, departedWorkspaces, formerUsers, isOffLimits } from '../workspaces.js';
import { isUnchangedRender, sortFiles, type WorktreeFiles } from '../worktree-files.js';
import { hasGitFile, openWorktree, refsKeeping, stateBlockers, type Worktree } from '../worktree-state.js';

export const worktrees: Owner = {
  growth:
    'each agent with its own worktree leaves a checkout; have it commit before it retires, and run "tenure gc apply --kind worktree" on a timer',

  list: (survey) => departedWorkspaces(survey).filter(hasGitFile),

  async judge(survey, path, checkouts) {
    const former = formerUsers(survey, (folder) => folder === path);
    const worktree = former[0] && (await openWorktree(path));
    if (!former[0] || !worktree) return undefined;
    const { head, repository } = worktree;
    const refs = await refsKeeping(worktree);
    const rendered = survey.departed().flatMap((footprint) => footprint.rendered);
    const blockers = checkouts.flatMap((nested) =>
      nested === path ? [] : retained(`${nested} is another git checkout`),
    );
    if (isInside(path, `${survey.site.catalog}/`)) blockers.push(retained('it holds the catalog'));
    if (isOffLimits(survey, `${path}/resources`)) blockers.push(retained("it is an agent's seat"));
    if (isInside(path, repository)) blockers.push(retained('it holds its own repository'));
    if (refs.length === 0)
      blockers.push(
        retained(
          `no branch or tag holds its head; to keep it: ${shellCommand('git', '-C', path, 'branch', 'NAME')}`,
        ),
      );
    blockers.push(...(await stateBlockers(worktree)));
    const files = await sortFiles(path, rendered);
    // An agent that worked in one of its folders has the same grace, and must have ended too.
    const within = formerUsers(survey, (folder) => isInside(path, `${folder}/`));
    blockers.push(...files.blockers, ...(await agentBlockers(survey, within, path)));
    const keeper = refs.includes(worktree.branch) ? worktree.branch : refs[0];
    return {
      summary: `clean worktree of ${former[0].agent}; its commits stay on ${keeper}`,
      blockers,
      recovery: shellCommand('git', `--git-dir=${repository}`, 'worktree', 'add', '--detach', path, head),
      agent: former[0].agent,
      gitHead: head,
      remove: () => remove(worktree, refs, files.inTheWay, rendered),
    };
  },
};

async function remove(
  worktree: Worktree,
  refs: string[],
  inTheWay: WorktreeFiles['inTheWay'],
  rendered: RenderedFile[],
): Promise<void> {
  for (const path of inTheWay.artifacts) await removeTree(path);
  const taken = new Map<string, FileState>();
  try {
    for (const path of inTheWay.rendered) {
      const file = readRegularFile(path);
      // One that was edited since the check stays, and makes git refuse.
      if (!file || !isUnchangedRender(rendered, path)) continue;
      taken.set(path, file);
      await removeTree(path);
    }
    await removeWorktree(worktree.repository, worktree.path);
  } catch (error) {
    for (const [path, { bytes, mode }] of taken)
      bestEffort(() => fs.writeFileSync(path, bytes, { flag: 'wx', mode }));
    throw error;
  }
  const remaining = await refsKeeping(worktree);
  const lost = refs.filter((ref) => !remaining.includes(ref));
  if (lost.length > 0)
    throw new TenureError(
      'io',
      `The worktree is gone, but ${lost.join(', ')} no longer holds its head ${worktree.head}.`,
    );
}
