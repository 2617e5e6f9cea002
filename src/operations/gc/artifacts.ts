import fs from 'node:fs';
import { basename, dirname } from 'node:path';
import { ifPresent, messageOf } from '../../base/errors.js';
import { listFolder, lstatIfPresent } from '../../base/files.js';
import { pacer } from '../../base/pacer.js';
import { listMountPoints } from '../../platform/mounts.js';
import { MARKERS } from './artifact-names.js';
import type { Survey } from './survey.js';
import { isOffLimits } from './workspaces.js';

/** The file beside `path` that shows it to be a tool's output. A name alone shows nothing. */
export function markerOf(path: string): string | undefined {
  const marker = MARKERS.get(basename(path));
  const stat = marker && lstatIfPresent(path);
  if (!marker || !stat || !(stat.isDirectory() || stat.isSymbolicLink())) return undefined;
  return listFolder(dirname(path)).find((name) => marker.test(name));
}

/** Follows no symlink, and enters no mount. Of the other folders below `top`, it searches those that pass `enters`. */
export async function searchForArtifacts(
  survey: Survey,
  top: string,
  enters: (folder: string) => boolean,
): Promise<string[]> {
  const mounts = new Set(listMountPoints());
  const pause = pacer();
  const found: string[] = [];
  const pending = [top];
  for (let folder = pending.pop(); folder !== undefined; folder = pending.pop()) {
    try {
      if (folder !== top && !enters(folder)) continue;
      const entries = ifPresent(() => fs.readdirSync(folder, { withFileTypes: true })) ?? [];
      for (const entry of entries) {
        const path = `${folder}/${entry.name}`;
        if (entry.isFile() || isOffLimits(survey, path)) continue;
        if (markerOf(path) !== undefined) found.push(path);
        // Taking the artifacts out of installed packages would break them.
        else if (entry.isDirectory() && !MARKERS.has(entry.name) && !mounts.has(path)) pending.push(path);
      }
    } catch (error) {
      survey.errors.add(`${folder} cannot be searched: ${messageOf(error)}`);
    }
    await pause();
  }
  return found;
}
