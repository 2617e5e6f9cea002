import { basename, dirname } from 'node:path';
import { shellCommand } from '../../../base/text.js';
import { type DeletionBlocker, retained, withinGrace } from '../../../catalog/deletion/blocker.js';
import { type Measurement, TreeMeter } from '../../../catalog/deletion/measure-tree.js';
import type { Site } from '../../../catalog/paths.js';
import { commandFor } from '../../../catalog/site.js';
import { listWorktreeOwners, readLeft, readWorktree } from '../../../catalog/worktrees.js';
import { isInside } from '../../../supervisor/render/paths.js';
import { sortFiles } from '../git/files.js';
import { describeProof, type MergeProof } from '../git/merge-proof.js';
import { judgeRegistration } from '../git/registration.js';
import { removeJudgedWorktree } from '../git/remove.js';
import { isOnDefaultBranch, type Repository } from '../git/repository.js';
import {
  hasGitFile,
  leftBehindBlockers,
  openWorktree,
  refKeeping,
  registrationBlockers,
  stateBlockers,
  unkeptHead,
  type Worktree,
} from '../git/state.js';
import { judgeSubmodules, moduleBlockers } from '../git/submodules.js';
import type { Owner } from '../owner.js';
import { scopeWords } from '../scope.js';
import type { Survey } from '../survey.js';
import { departedWorkspaces, formerUsers, holderBlockers, isOffLimits } from '../workspaces.js';

export const worktrees: Owner = {
  growth: ({ repos }) =>
    repos.length === 0
      ? 'each agent with its own worktree leaves a checkout; have it commit before it retires, and run "tenure gc apply --kind worktree" on a timer'
      : `merging a branch does not remove its worktree; run "${shellCommand('tenure', 'gc', 'apply', '--kind', 'worktree', ...scopeWords({ repos }))}" on a timer`,

  list: async (survey) => [
    ...departedWorkspaces(survey).filter(hasGitFile),
    ...(await survey.repositories()).flatMap((repository) => [...repository.registrations().keys()]),
  ],

  judgeRecord: judgeRegistration,

  async judge(survey, path, tree) {
    const [former] = formerUsers(survey, (folder) => folder === path);
    const repositories = await survey.repositories();
    const isListed = repositories.some((one) => one.registrations().has(path));
    const worktree = former || isListed ? await openWorktree(path) : undefined;
    const named = repositories.find(({ gitFolder }) => gitFolder === worktree?.repository);
    if (!worktree || (!former && !named)) return undefined;

    const { head, repository, adminFolder } = worktree;
    const keeper = await refKeeping(worktree);
    const rendered = survey.departed().flatMap((footprint) => footprint.rendered);
    const main = basename(repository) === '.git' ? dirname(repository) : undefined;
    const files = await sortFiles(path, {
      rendered,
      edits: survey.edits,
      takesExtras: named !== undefined,
      main,
    });
    const submodules = named
      ? await judgeSubmodules(worktree, files.submodules, survey.edits)
      : { blockers: moduleBlockers(adminFolder), folders: [] };
    // What lies loose in a tracked folder has been judged file by file.
    const nested = tree.repositories.filter(
      (folder) =>
        folder !== path && !submodules.folders.includes(folder) && !files.trackedFolders.has(folder),
    );
    const blockers = nested.map((folder) => retained(`${folder} is another git checkout or repository`));
    if (isInside(path, `${survey.site.catalog}/`)) blockers.push(retained('it holds the catalog'));
    if (isOffLimits(survey, `${path}/resources`)) blockers.push(retained("it is an agent's seat"));
    if (isInside(path, repository)) blockers.push(retained('it holds its own repository'));
    if (survey.options.repos.includes(path)) blockers.push(retained('it is the checkout that --repo names'));
    if (await isOnDefaultBranch(worktree, named))
      blockers.push(retained('it is the checkout of the default branch'));
    blockers.push(...teardownBlockers(survey.site, path));
    if (keeper === undefined) blockers.push(unkeptHead(path, 'NAME'));
    blockers.push(...registrationBlockers(worktree), ...(await stateBlockers(adminFolder)));
    blockers.push(
      ...(await leftBehindBlockers(worktree, named?.areHeld)),
      ...files.blockers,
      ...submodules.blockers,
    );

    const proof = await named?.proveMerged(head);
    if (named && !former) blockers.push(...(await unownedBlockers(survey, named, worktree, tree, proof)));
    blockers.push(...(await holderBlockers(survey, path)));

    const git = ['git', `--git-dir=${repository}`, 'worktree'];
    return {
      summary: `clean worktree${former ? ` of ${former.agent}` : ''}; ${proof ? `${describeProof(proof)}; ` : ''}its commits stay on ${keeper}`,
      blockers,
      recovery: shellCommand(...git, 'add', '--detach', path, head),
      action: shellCommand(...git, 'remove', path),
      agent: former?.agent ?? null,
      gitHead: head,
      ...(proof && { proof }),
      remove: () => removeJudgedWorktree(worktree, files, rendered),
    };
  },
};

/** gc runs no command of a spec. */
function teardownBlockers(site: Site, path: string): DeletionBlocker[] {
  return listWorktreeOwners(site)
    .filter((busId) => {
      const record = readLeft(site, busId)?.hasTeardown ? readWorktree(site, busId) : undefined;
      return record?.path === path && !record.isTornDown;
    })
    .map((busId) =>
      retained(`its teardown has not run; to run that and remove it: ${commandFor(site, 'rm', busId)}`),
    );
}

/** With no agent whose end releases it, a worktree must show by itself that its work is over. */
async function unownedBlockers(
  survey: Survey,
  repository: Repository,
  { adminFolder }: Worktree,
  tree: Measurement,
  proof: MergeProof | undefined,
): Promise<DeletionBlocker[]> {
  const defaultRefs = await repository.defaultRefs();
  const usedAtMs = Math.max(tree.writtenAtMs, (await new TreeMeter().measure(adminFolder)).writtenAtMs);
  return [
    ...(proof ? [] : [retained(`its head is not proven to be in ${defaultRefs.join(' or ')}`)]),
    ...withinGrace('it is not in use', usedAtMs, survey.options.graceMs),
  ];
}
