import fs from 'node:fs';
import { ifPresent } from '../../base/errors.js';
import { lstatIfPresent } from '../../base/files.js';
import type { RenderedFile } from '../../catalog/footprint.js';
import type { Period, WorktreeRecord } from '../../catalog/worktrees.js';
import { hashFile } from '../plugins/manifest.js';
import type { Git } from './git.js';

/** No program can set a file's ctime, so it shows when the file was last touched in any way. */
export function lastChangedIn({ ctimeMs }: fs.Stats, periods: Period[]): boolean {
  return periods.some(([fromMs, toMs]) => ctimeMs >= fromMs && ctimeMs < toMs);
}

/** Whether it came with the worktree, as a copy or from a hook, and has not been touched since. */
export function cameWithWorktree(stat: fs.Stats, record: WorktreeRecord | undefined): boolean {
  return !stat.isDirectory() && lastChangedIn(stat, record?.made ? [record.made.period] : []);
}

/**
 * The files that git neither tracks nor ignores, but for those that tenure put there, with one character for each byte.
 * Another repository is named as its folder, with a slash at the end.
 */
export async function untrackedWork(
  git: Git,
  worktree: string,
  record: WorktreeRecord | undefined,
  rendered: RenderedFile[],
): Promise<string[]> {
  const names = await git.records(worktree, ['ls-files', '-z', '--others', '--exclude-standard']);
  return names.filter((name) => {
    const path = Buffer.concat([Buffer.from(`${worktree}/`), Buffer.from(name, 'latin1')]);
    const stat = lstatIfPresent(path);
    if (!stat || cameWithWorktree(stat, record)) return false;
    const digests = stat.isFile() && rendered.find((file) => file.path === path.toString())?.sha256s;
    return !digests || !digests.includes(ifPresent(() => hashFile(path.toString())) ?? '');
  });
}
