import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { listFolder, lstatIfPresent } from '../../../base/files.js';
import { plural, shellCommand } from '../../../base/text.js';
import type { Declarations } from '../../../catalog/declarations.js';
import { placeBlockers } from '../../../catalog/deletion/blocker.js';
import type { WorktreeRecord } from '../../../catalog/worktrees.js';
import { readRecords } from '../../../runtime/record-store.js';
import { renderSubject } from '../../../supervisor/launch/rendering.js';
import { isInside } from '../../../supervisor/render/paths.js';
import { readSetups } from '../../../supervisor/setup/notes.js';
import type { Git } from '../../../supervisor/worktree/git.js';
import { adminFolderOf, checkoutsOn, realPlace } from '../../../supervisor/worktree/repository.js';
import { cameWithWorktree, lastChangedIn } from '../../../supervisor/worktree/untracked.js';
import { CacheFinder } from '../../gc/cache-owners.js';
import { EditFinder } from '../../gc/edits/edits.js';
import { sortFiles } from '../../gc/git/files.js';
import { filesBelow, bytesOf, type RawName } from '../../gc/git/index-entries.js';
import { Repository } from '../../gc/git/repository.js';
import { MergeProver } from '../../gc/git/merge-proof.js';
import { leftBehindBlockers, readHead, stateBlockers, type Worktree } from '../../gc/git/state.js';
import { judgeSubmodules, moduleBlockers } from '../../gc/git/submodules.js';
import { renderedFor } from '../find.js';
import type { HeldWorktree } from '../held.js';

/** What removing a worktree and its branch would cost. */
export interface Assessment {
  /** Undefined if git does not list it any more. */
  worktree: Worktree | undefined;
  isThere: boolean;
  /** Null if the branch is gone, or is to stay. */
  tip: string | null;
  /** Why some work exists only there. */
  work: string[];
  /** Commits are among it. */
  hasCommits: boolean;
  /** Files from the time of a setup, check or teardown. Those most likely wrote them, but a person may have. */
  byProducts: RawName[];
  edits: EditFinder;
}

export interface AssessOptions {
  acceptUnproven?: boolean | undefined;
  /** Other branches that are about to go, and so keep no commit. */
  alsoGoing?: string[];
}

/** Reasons not to remove it even with its work saved. */
export function findObstacles({ site, busId, record }: HeldWorktree, declarations: Declarations): string[] {
  const { path, repository } = record;
  const adminFolder = adminFolderOf(repository, path);
  const isIn = (folder: string): boolean => isInside(path, `${realPlace(folder)}/`);
  const users = [
    ...declarations.all.flatMap(({ agent, file }) =>
      agent?.workspace && agent.host === site.host && isIn(renderSubject(site, agent, file.path).workspace)
        ? agent.busId
        : [],
    ),
    ...readRecords(site).records.flatMap(({ claim }) => (claim && isIn(claim.cwd) ? claim.agent : [])),
  ];
  const obstacles = [...new Set(users)].flatMap((user) => (user === busId ? [] : `${user} works in it too`));
  if (isIn(site.catalog)) obstacles.push('it holds the catalog');
  if (adminFolder && lstatIfPresent(join(adminFolder, 'locked')))
    obstacles.push(
      `it is locked in git; to unlock it: ${shellCommand('git', `--git-dir=${repository}`, 'worktree', 'unlock', path)}`,
    );
  if (listFolder(path).length === 0) return obstacles;
  if (!adminFolder || !lstatIfPresent(join(path, '.git')))
    obstacles.push('git does not know it as a worktree any more');
  return [...obstacles, ...placeBlockers(path).map(({ reason }) => reason)];
}

export async function assess(
  held: HeldWorktree,
  { acceptUnproven = false, alsoGoing = [] }: AssessOptions,
): Promise<Assessment> {
  const { site, busId, git, record } = held;
  const { path, repository, branch } = record;
  const adminFolder = adminFolderOf(repository, path);
  const worktree =
    adminFolder === undefined
      ? undefined
      : { path, repository, adminFolder, ...(await readHead(adminFolder)) };
  const isThere = listFolder(path).length > 0;
  const tip = await tipToRemove(git, record);
  const runs = [...readSetups(site, path).runs, ...record.runs];
  const isGenerated = (stat: fs.Stats): boolean =>
    cameWithWorktree(stat, record) || lastChangedIn(stat, runs);
  const edits = new EditFinder(new CacheFinder(new Set()), acceptUnproven, isGenerated);

  const going = [...(tip === null ? [] : [branch]), ...alsoGoing];
  const work = await unmergedCommits(git, record, [tip ?? [], worktree?.head ?? []].flat(), going);
  const hasCommits = work.length > 0;
  const byProducts: RawName[] = [];
  if (!worktree) return { worktree, isThere, tip, work, hasCommits, byProducts, edits };

  const blockers = [...(await stateBlockers(worktree.adminFolder)), ...(await leftBehindBlockers(worktree))];
  if (isThere) {
    const files = await sortFiles(path, {
      rendered: renderedFor(site, busId),
      edits,
      takesExtras: true,
      main: basename(repository) === '.git' ? dirname(repository) : undefined,
      isSpared(name, stat, isIgnored) {
        if (cameWithWorktree(stat, record)) return true;
        // People look into a worktree while its setup runs, so there only an ignored file passes.
        const isByProduct = lastChangedIn(stat, isIgnored ? runs : record.runs);
        if (isByProduct) byProducts.push(name);
        return isByProduct;
      },
    });
    const isAsFetched = (gitFolder: string): boolean => hasOnlyFirstRefs(gitFolder, record);
    blockers.push(
      ...files.blockers,
      ...(await judgeSubmodules(worktree, files.submodules, edits, isAsFetched)).blockers,
    );
  } else {
    const staged = await git.call(worktree.adminFolder, ['diff-index', '--cached', '--quiet', 'HEAD', '--'], {
      noCode: 1,
    });
    if (staged.code !== 0) work.push('its index holds changes that were never committed');
    blockers.push(...moduleBlockers(worktree.adminFolder));
  }
  return {
    worktree,
    isThere,
    tip,
    work: [...work, ...blockers.map(({ reason }) => reason)],
    hasCommits,
    byProducts,
    edits,
  };
}

/** Null unless tenure made the branch, and no other checkout is on it. */
export async function tipToRemove(git: Git, record: WorktreeRecord): Promise<string | null> {
  const { repository, branch, path, ownsBranch } = record;
  if (!ownsBranch || (await checkoutsOn(git, record, branch)).some((checkout) => checkout !== path))
    return null;
  return (await git.commit(repository, `refs/heads/${branch}`)) ?? null;
}

/** Says so if these commits lead to any that no staying branch or tag has, in that form or another. */
export async function unmergedCommits(
  git: Git,
  { repository, base }: WorktreeRecord,
  tips: string[],
  going: string[],
): Promise<string[]> {
  const staying = [
    '--not',
    ...going.map((branch) => `--exclude=${branch}`),
    '--branches',
    '--tags',
    '--remotes',
  ];
  const count = async (...commits: string[]): Promise<number> =>
    Number(await git.text(repository, ['rev-list', '--count', ...commits, ...staying, '--']));
  const unmerged: string[] = [];
  for (const tip of new Set(tips)) {
    if ((await count(tip)) === 0) continue;
    const bases = [
      ...(base === null ? [] : [`refs/heads/${base}`]),
      ...(await (await Repository.open(repository)).defaultRefs()),
    ];
    const refs: string[] = [];
    for (const ref of new Set(bases))
      if (!going.includes(ref.replace('refs/heads/', '')) && (await git.commit(repository, ref)))
        refs.push(ref);
    if (!(await new MergeProver({ gitFolder: repository }).prove(tip, refs))) unmerged.push(tip);
  }
  return unmerged.length === 0
    ? []
    : [`it has ${plural(await count(...unmerged), 'commit')} that no other branch has`];
}

/** Whether a submodule's repository has had no commit, branch or tag since it was cloned. */
function hasOnlyFirstRefs(gitFolder: string, record: WorktreeRecord): boolean {
  return listFolder(gitFolder)
    .filter((name) => /^(HEAD|refs|packed-refs|logs|reftable|worktrees)$/.test(name))
    .flatMap((name) => filesBelow(gitFolder, name))
    .every((name) => cameWithWorktree(fs.lstatSync(bytesOf(gitFolder, name)), record));
}
