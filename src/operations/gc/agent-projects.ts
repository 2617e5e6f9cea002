import { relative } from 'node:path';
import { messageOf } from '../../base/errors.js';
import { lstatIfPresent } from '../../base/files.js';
import { shellCommand } from '../../base/text.js';
import { ancestors } from '../../supervisor/render/paths.js';
import { searchForArtifacts } from './artifacts.js';
import { isOnDefaultBranch } from './git/repository.js';
import { openWorktree } from './git/state.js';
import { projectCheckout } from './roots.js';
import type { Survey } from './survey.js';

/**
 * The linked worktree or seat that `folder` is in, which its agent's end releases. Undefined for what is the user's,
 * whoever worked there: a main checkout, a submodule, or a folder in no checkout.
 */
export async function agentsProject({ site }: Survey, folder: string): Promise<string | undefined> {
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
