import fs from 'node:fs';
import { tolerate } from '../../base/errors.js';
import { listMountPoints } from '../../platform/mounts.js';
import { isInside } from '../../supervisor/render/paths.js';

/** A mount that was taken away, or that only root may look at, as an engine's often is, must not cost the result. */
const OUT_OF_SIGHT = ['ENOENT', 'EACCES'];

export interface FreeSpace {
  /** The mount point. */
  path: string;
  beforeBytes: number;
  afterBytes: number;
}

export interface Room {
  /** The mount point. */
  path: string;
  totalBytes: number;
  freeBytes: number;
}

/** The mount point of the file system that holds a real path. */
export function volumeOf(path: string): string {
  const around = listMountPoints().filter((mount) => isInside(mount, `${path}/`));
  return around.sort((a, b) => b.length - a.length)[0] ?? '/';
}

export function measureRoom(volumes: string[]): Room[] {
  return [...new Set(volumes)].flatMap((path) => {
    const stat = tolerate(OUT_OF_SIGHT, () => fs.statfsSync(path));
    return stat ? { path, totalBytes: stat.blocks * stat.bsize, freeBytes: stat.bavail * stat.bsize } : [];
  });
}

/** Notes the room on these file systems. The returned function measures again. */
export function watchFreeSpace(volumes: string[]): () => FreeSpace[] {
  const before = measureRoom(volumes);
  return () =>
    before.flatMap(({ path, freeBytes: beforeBytes }) =>
      measureRoom([path]).map(({ freeBytes: afterBytes }) => ({ path, beforeBytes, afterBytes })),
    );
}
