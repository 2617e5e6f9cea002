import fs from 'node:fs';
import { bestEffort, TenureError } from '../../../base/errors.js';
import type { RenderedFile } from '../../../catalog/footprint.js';
import { removeTree } from '../../../platform/remove-tree.js';
import { removeWorktree } from '../../../supervisor/render/git.js';
import { readRegularFile } from '../../../supervisor/render/paths.js';
import { removeArtifact } from '../edits/edits.js';
import { isUnchangedRender, type WorktreeFiles } from './files.js';
import { refsKeeping, type Worktree } from './state.js';
import { modulesFolder } from './submodules.js';

/** Clears what would make git refuse, so that git need not be forced. If it refuses anyway, small things come back. */
export async function removeJudgedWorktree(
  worktree: Worktree,
  { inTheWay, submodules }: WorktreeFiles,
  rendered: RenderedFile[],
): Promise<void> {
  const refs = await refsKeeping(worktree);
  for (const path of inTheWay.artifacts) await removeArtifact(path);
  for (const path of submodules) {
    await removeTree(path);
    // To git, an empty folder is a submodule that is not checked out.
    fs.mkdirSync(path);
  }
  await removeTree(modulesFolder(worktree.adminFolder));
  const undo: (() => void)[] = [];
  try {
    for (const path of inTheWay.links) {
      const target = fs.readlinkSync(path, 'buffer');
      undo.push(() => fs.symlinkSync(target, path));
      fs.unlinkSync(path);
    }
    for (const path of inTheWay.rendered) {
      const file = readRegularFile(path);
      // One that was edited since the check stays, and makes git refuse.
      if (!file || !isUnchangedRender(rendered, path)) continue;
      undo.push(() => fs.writeFileSync(path, file.bytes, { flag: 'wx', mode: file.mode }));
      await removeTree(path);
    }
    await removeWorktree(worktree.repository, worktree.path);
  } catch (error) {
    for (const step of undo) bestEffort(step);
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
