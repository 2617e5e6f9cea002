import fs from 'node:fs';
import { tolerate } from '../base/errors.js';
import { listMountPoints } from '../process/mounts.js';
import { isInside } from '../workspace/paths.js';

export interface FreeSpace {
  /** The mount point. */
  path: string;
  beforeBytes: number;
  afterBytes: number;
}

function freeBytes(path: string): number {
  const { bavail, bsize } = fs.statfsSync(path);
  return bavail * bsize;
}

/** Notes the room on the file systems of `paths`. The returned function measures again. */
export function watchFreeSpace(paths: string[]): () => FreeSpace[] {
  const longestFirst = listMountPoints().sort((a, b) => b.length - a.length);
  const mounts = new Set(
    paths.map((path) => longestFirst.find((mount) => isInside(mount, `${path}/`)) ?? '/'),
  );
  const before = [...mounts].map((path) => ({ path, beforeBytes: freeBytes(path) }));
  // One that was unmounted meanwhile must not cost the receipt.
  return () =>
    before.flatMap((one) => tolerate(['ENOENT'], () => ({ ...one, afterBytes: freeBytes(one.path) })) ?? []);
}
