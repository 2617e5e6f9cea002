import fs from 'node:fs';
import { listMountPoints } from '../../platform/mounts.js';
import type { OpenPaths } from '../../platform/open-paths.js';
import { inUse, type DeletionBlocker, unknown } from './blocker.js';

/* Reasons not to delete a path, whatever it holds. */

export function placeBlockers(path: string): DeletionBlocker[] {
  if (fs.lstatSync(path).isSymbolicLink()) return [unknown('it is a symlink')];
  const real = fs.realpathSync.native(path);
  if (real !== path) return [unknown(`a symlink on the way to it leads to ${real}`)];
  return listMountPoints()
    .filter((mount) => mount === path || mount.startsWith(`${path}/`))
    .map((mount) => unknown(`${mount} is a mount point`));
}

export function openFileBlockers(path: string, openPaths: OpenPaths): DeletionBlocker[] {
  return openPaths.usersOf(path).map(inUse);
}
