import { basename, dirname, join, relative } from 'node:path';
import { messageOf } from '../../../base/errors.js';
import { lstatIfPresent } from '../../../base/files.js';
import { shellCommand } from '../../../base/text.js';
import { type DeletionBlocker, retained } from '../../../catalog/deletion/blocker.js';
import { OTHER_CHECKOUT_MARKS } from '../../../catalog/deletion/measure-tree.js';
import { findCheckout } from '../../../supervisor/render/git.js';
import { ancestors, isInside } from '../../../supervisor/render/paths.js';
import { forgetSetups } from '../../../supervisor/setup/notes.js';
import { markerOf, searchForArtifacts } from '../artifacts.js';
import { removeArtifact } from '../edits/edits.js';
import { gitLines } from '../git/ask.js';
import { isOnDefaultBranch } from '../git/repository.js';
import { openWorktree } from '../git/state.js';
import type { Owner } from '../owner.js';
import { findArtifactsInRoots, projectCheckout, projectInRoots } from '../roots.js';
import { scopeWords } from '../scope.js';
import type { Survey } from '../survey.js';
import { departedWorkspaces, formerUsers, holderBlockers, isOffLimits } from '../workspaces.js';

export const generatedArtifacts: Owner = {
  growth: ({ roots, maxDepth }) =>
    `each ${roots.length === 0 ? 'retired agent' : 'idle project'} leaves its build output; run "${shellCommand('tenure', 'gc', 'apply', '--kind', 'generated-artifact', ...scopeWords({ roots, maxDepth }))}" on a timer`,

  async list(survey) {
    const found = await findArtifactsInRoots(survey);
    for (const workspace of departedWorkspaces(survey))
      found.push(...(await findArtifacts(survey, workspace)));
    return found;
  },

  async judge(survey, path, tree) {
    const marker = markerOf(path);
    if (marker === undefined || isOffLimits(survey, path)) return undefined;
    const checkout = findCheckout(path);
    const former = formerUsers(
      survey,
      (folder) => isInside(folder, path) && !(checkout !== undefined && isInside(folder, checkout)),
    );
    const agent = former[0]?.agent ?? null;
    const project =
      (agent === null ? undefined : await agentsProject(survey, dirname(path))) ??
      projectInRoots(survey, path);
    if (project === undefined) return undefined;

    const blockers = tree.repositories.map((nested) =>
      retained(`${nested} is a git checkout or another repository, which may hold work`),
    );
    if (isInside(path, `${survey.site.catalog}/`)) blockers.push(retained('it holds the catalog'));
    blockers.push(...(await trackingBlockers(path, checkout)));
    if (blockers.length === 0) blockers.push(...(await survey.edits.blockersOf(path)));
    blockers.push(...(await holderBlockers(survey, project)));
    return {
      summary: `untracked ${basename(path)} beside ${marker}, ${agent === null ? 'in a project that nobody is in' : `left by ${agent}`}`,
      blockers,
      recovery: `install or build again in ${dirname(path)}`,
      agent,
      remove() {
        // An agent that goes on in this workspace needs it made again.
        for (const folder of ancestors(path)) forgetSetups(survey.site, folder);
        return removeArtifact(path);
      },
    };
  },
};

async function trackingBlockers(path: string, checkout: string | undefined): Promise<DeletionBlocker[]> {
  for (const folder of ancestors(path)) {
    if (folder === checkout)
      return (await gitLines(folder, ['ls-files', '--', relative(folder, path)])).length === 0
        ? []
        : [retained('git tracks files in it')];
    const mark = OTHER_CHECKOUT_MARKS.find((name) => lstatIfPresent(join(folder, name)));
    if (mark !== undefined) return [retained(`${join(folder, mark)} may track files in it, and is not git`)];
  }
  return [];
}

/**
 * The linked worktree or seat that `folder` is in, which its agent's end releases. Undefined for what is the user's,
 * whoever worked there: a main checkout, a submodule, or a folder in no checkout.
 */
async function agentsProject({ site }: Survey, folder: string): Promise<string | undefined> {
  const checkout = projectCheckout(`${folder}/.git`);
  if (checkout === undefined)
    return [folder, ...ancestors(folder)].find((one) =>
      /^agents\/[^/]+\/[^/]+$/.test(relative(site.catalog, one)),
    );
  const worktree = await openWorktree(checkout);
  return worktree && !(await isOnDefaultBranch(worktree)) ? checkout : undefined;
}

/** Those that an agent has left in its workspace. Enters no other checkout, since that may be anyone's. */
export async function findArtifacts(survey: Survey, workspace: string): Promise<string[]> {
  const found = await searchForArtifacts(survey, workspace, (folder) => !lstatIfPresent(`${folder}/.git`));
  try {
    if (found.length === 0 || (await agentsProject(survey, workspace)) !== undefined) return found;
  } catch (error) {
    survey.errors.add(messageOf(error));
    return found;
  }
  if (survey.options.roots.length === 0)
    survey.notes.add(
      `${workspace} is your own project, so its build output stays; to offer it, add ${shellCommand('--root', workspace)}`,
    );
  return [];
}
