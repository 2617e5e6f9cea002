import { join, relative } from 'node:path';
import { listFolder, lstatIfPresent } from '../../../base/files.js';
import { type DeletionBlocker, retained } from '../../../catalog/deletion/blocker.js';
import { TreeMeter } from '../../../catalog/deletion/measure-tree.js';
import { isInside } from '../../../supervisor/render/paths.js';
import type { EditFinder } from '../edits/edits.js';
import { gitLines } from './ask.js';
import { sortFiles } from './files.js';
import { gitFolderOf, hasGitFile, stateBlockers, type Worktree } from './state.js';

export interface Submodules {
  blockers: DeletionBlocker[];
  /** The folders of all that were judged, at any depth. */
  folders: string[];
}

/** Where git keeps the repositories of a worktree's submodules. They go with it. */
export function modulesFolder(adminFolder: string): string {
  return join(adminFolder, 'modules');
}

export function moduleBlockers(adminFolder: string): DeletionBlocker[] {
  return lstatIfPresent(modulesFolder(adminFolder))
    ? [retained('it holds the repositories of submodules')]
    : [];
}

/** A submodule may go if its files are as committed, and its repository holds only what it fetched. */
export async function judgeSubmodules(
  worktree: Worktree,
  topmost: string[],
  edits: EditFinder,
  isAsFetched?: (gitFolder: string) => boolean,
): Promise<Submodules> {
  const modules = modulesFolder(worktree.adminFolder);
  const unjudged = new Set((await new TreeMeter().measure(modules)).repositories);
  const blockers: DeletionBlocker[] = [];
  const folders = [...topmost];
  for (const folder of folders) {
    const gitFolder = hasGitFile(folder) ? await gitFolderOf(folder, '--git-dir') : undefined;
    const found: DeletionBlocker[] = [];
    if (gitFolder === undefined || !isInside(modules, gitFolder))
      found.push(retained('its files are not a checkout that git made for this worktree'));
    else {
      unjudged.delete(gitFolder);
      const files = await sortFiles(folder, { rendered: [], edits, takesExtras: true });
      folders.push(...files.submodules);
      found.push(...files.blockers, ...(await stateBlockers(gitFolder)));
      if (!isAsFetched?.(gitFolder)) found.push(...(await historyBlockers(worktree, gitFolder)));
    }
    const name = relative(worktree.path, folder);
    blockers.push(...found.map((one) => ({ ...one, reason: `in the submodule ${name}, ${one.reason}` })));
  }
  for (const gitFolder of unjudged)
    blockers.push(retained(`it holds ${gitFolder}, the repository of a submodule that is not checked out`));
  return { blockers, folders };
}

async function historyBlockers(worktree: Worktree, gitFolder: string): Promise<DeletionBlocker[]> {
  if (listFolder(join(gitFolder, 'worktrees')).length > 0) return [retained('it has worktrees of its own')];
  const words = ['rev-list', '-1', '--all', '--reflog', '--not', '--remotes'];
  const [commit] = await gitLines({ gitFolder }, words);
  if (commit !== undefined) return [retained(`no remote-tracking branch holds the commit ${commit}`)];

  // Nothing says whether a tag was fetched or made here, unless the main checkout's copy has it too.
  const listTags = (folder: string): Promise<string[]> =>
    gitLines({ gitFolder: folder }, ['for-each-ref', '--format=%(refname) %(objectname)', 'refs/tags']);
  const mainCopy = join(worktree.repository, relative(worktree.adminFolder, gitFolder));
  const elsewhere = new Set(lstatIfPresent(mainCopy) ? await listTags(mainCopy) : []);
  const tag = (await listTags(gitFolder)).find((line) => !elsewhere.has(line));
  return tag === undefined ? [] : [retained(`${tag.split(' ')[0]} may exist nowhere else`)];
}
