import fs from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { ifPresent } from '../base/errors.js';
import { listFolder } from '../base/files.js';
import type { RenderedFile } from '../catalog/footprint.js';
import { type DeletionBlocker, retained } from '../deletion/blocker.js';
import { hashFile } from '../plugins/manifest.js';
import { isAbandonedTemporary } from '../process/temporary-files.js';
import { runGit } from '../workspace/git.js';
import { ancestors, isInside } from '../workspace/paths.js';
import { markerOf } from './artifacts.js';

const FILES_NAMED = 3;

export interface WorktreeFiles {
  blockers: DeletionBlocker[];
  /** Disposable, but not ignored, so git would refuse while they are there. */
  inTheWay: { artifacts: string[]; rendered: string[] };
}

export function isUnchangedRender(rendered: RenderedFile[], path: string): boolean {
  const known = rendered.flatMap((file) => (file.path === path ? file.sha256s : []));
  const isScratch =
    isAbandonedTemporary(basename(path)) && rendered.some((file) => dirname(file.path) === dirname(path));
  if ((known.length === 0 && !isScratch) || !ifPresent(() => fs.lstatSync(path))?.isFile()) return false;
  return isScratch || known.includes(hashFile(path));
}

/** Sorts all that differs from the worktree's head into what can be made again and what would be lost. */
export async function sortFiles(root: string, rendered: RenderedFile[]): Promise<WorktreeFiles> {
  const words = [
    'status',
    '--porcelain=v1',
    '-z',
    '--no-renames',
    '--untracked-files=all',
    '--ignored=matching',
    '--ignore-submodules=none',
  ];
  const entries = (await runGit(root, words)).split('\0').filter(Boolean);
  const tracked = (await runGit(root, ['ls-files', '-z'])).split('\0');
  const verdicts = new Map<string, boolean>();
  const isArtifact = (path: string): boolean => {
    if (!verdicts.has(path))
      verdicts.set(
        path,
        markerOf(path) !== undefined &&
          fs.lstatSync(path).isDirectory() &&
          !tracked.some((name) => isInside(relative(root, path), name)),
      );
    return verdicts.get(path) === true;
  };
  const artifactAround = (path: string): string | undefined =>
    [path, ...ancestors(path)].filter((folder) => isInside(root, folder)).findLast(isArtifact);
  /** Git names an ignored folder, but not what is in it. */
  const firstKeepsake = (path: string): string | undefined => {
    if (isArtifact(path) || isUnchangedRender(rendered, path)) return undefined;
    if (!fs.lstatSync(path).isDirectory()) return path;
    for (const name of listFolder(path)) {
      const found = firstKeepsake(join(path, name));
      if (found !== undefined) return found;
    }
    return undefined;
  };

  const lost: Record<'uncommitted changes' | 'untracked files' | 'ignored files', string[]> = {
    'uncommitted changes': [],
    'untracked files': [],
    'ignored files': [],
  };
  const artifacts = new Set<string>();
  const untrackedRenders: string[] = [];
  for (const entry of entries) {
    const path = join(root, entry.slice(3).replace(/\/$/, ''));
    const artifact = artifactAround(path);
    if (entry.startsWith('!!')) {
      const keepsake = artifact === undefined ? firstKeepsake(path) : undefined;
      if (keepsake !== undefined) lost['ignored files'].push(keepsake);
    } else if (!entry.startsWith('??')) lost['uncommitted changes'].push(path);
    else if (artifact !== undefined) artifacts.add(artifact);
    else if (isUnchangedRender(rendered, path)) untrackedRenders.push(path);
    else lost['untracked files'].push(path);
  }

  const blockers = Object.entries(lost).flatMap(([what, paths]) => {
    const named = paths
      .slice(0, FILES_NAMED)
      .map((path) => relative(root, path))
      .join(', ');
    const more = paths.length > FILES_NAMED ? ` and ${paths.length - FILES_NAMED} more` : '';
    return paths.length === 0 ? [] : retained(`it has ${what}: ${named}${more}`);
  });
  return { blockers, inTheWay: { artifacts: [...artifacts], rendered: untrackedRenders } };
}
