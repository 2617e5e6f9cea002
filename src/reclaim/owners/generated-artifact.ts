import { basename, dirname, relative } from 'node:path';
import { retained } from '../../deletion/blocker.js';
import { removeTree } from '../../deletion/remove-tree.js';
import { findCheckout, runGit } from '../../workspace/git.js';
import { isInside } from '../../workspace/paths.js';
import { findArtifacts, markerOf } from '../artifacts.js';
import type { Owner } from '../owner.js';
import { agentBlockers, departedWorkspaces, formerUsers, isOffLimits } from '../workspaces.js';

export const generatedArtifacts: Owner = {
  growth:
    'each retired agent leaves its build output; run "tenure gc apply --kind generated-artifact" on a timer',

  async list(survey) {
    const found: string[] = [];
    for (const workspace of departedWorkspaces(survey))
      found.push(...(await findArtifacts(survey, workspace)));
    return found;
  },

  async judge(survey, path, checkouts) {
    const marker = markerOf(path);
    if (marker === undefined || isOffLimits(survey, path)) return undefined;
    const checkout = findCheckout(path);
    const former = formerUsers(
      survey,
      (folder) => isInside(folder, path) && !(checkout !== undefined && isInside(folder, checkout)),
    );
    if (!former[0]) return undefined;

    const blockers = checkouts.map((nested) => retained(`${nested} is a git checkout, which may hold work`));
    if (isInside(path, `${survey.site.catalog}/`)) blockers.push(retained('it holds the catalog'));
    if (
      checkout !== undefined &&
      (await runGit(checkout, ['ls-files', '-z', '--', relative(checkout, path)])) !== ''
    )
      blockers.push(retained('git tracks files in it'));
    blockers.push(...(await agentBlockers(survey, former, path)));
    return {
      summary: `untracked ${basename(path)} beside ${marker}, left by ${former[0].agent}`,
      blockers,
      recovery: `install or build again in ${dirname(path)}`,
      agent: former[0].agent,
      gitHead: null,
      remove: () => removeTree(path),
    };
  },
};
