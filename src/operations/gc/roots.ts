import { basename, dirname, join, relative } from 'node:path';
import { listFolder, lstatIfPresent } from '../../base/files.js';
import { listMountPoints } from '../../platform/mounts.js';
import { MANIFEST_NAME } from '../../supervisor/plugins/manifest.js';
import { findCheckout } from '../../supervisor/render/git.js';
import { ancestors, isInside } from '../../supervisor/render/paths.js';
import { MARKERS } from './artifact-names.js';
import { searchForArtifacts } from './artifacts.js';
import { isTooWide } from './holders/borrowed.js';
import type { Survey } from './survey.js';

/* The folders that `--root` names. */

/** What looks like build output in here is a part of an installed program. */
function isInstallation(folder: string): boolean {
  return (
    /^(node_modules|(site|dist)-packages)$/.test(basename(folder)) ||
    lstatIfPresent(join(folder, MANIFEST_NAME)) !== undefined
  );
}

export function projectCheckout(path: string): string | undefined {
  const checkout = findCheckout(path);
  return checkout === undefined || isTooWide(checkout) ? undefined : checkout;
}

/** Says which folders at or below a root its search goes into. */
function entryRule({ options: { maxDepth } }: Survey, root: string): (folder: string) => boolean {
  const device = lstatIfPresent(root)?.dev;
  return (folder) => {
    if (folder === root) return root !== '/' && ![root, ...ancestors(root)].some(isInstallation);
    if (maxDepth !== null && relative(root, folder).split('/').length >= maxDepth) return false;
    // Outside a checkout, hidden folders are where programs install themselves.
    if (basename(folder).startsWith('.') && projectCheckout(folder) === undefined) return false;
    return lstatIfPresent(folder)?.dev === device && !isInstallation(folder);
  };
}

export async function findArtifactsInRoots(survey: Survey): Promise<string[]> {
  const found: string[] = [];
  for (const root of survey.options.roots) {
    const enters = entryRule(survey, root);
    if (enters(root)) found.push(...(await searchForArtifacts(survey, root, enters)));
    else survey.notes.add(`${root} is a part of an installed package or plugin, so it is not searched`);
  }
  return found;
}

/** The project that an artifact belongs to, if the search of a root reaches it. */
export function projectInRoots(survey: Survey, path: string): string | undefined {
  const mounts = new Set(listMountPoints());
  const foldersUpTo = (root: string): string[] =>
    [...ancestors(path)].filter((one) => isInside(root, `${one}/`));
  const root = survey.options.roots.find(
    (one) =>
      isInside(one, path) &&
      foldersUpTo(one).every(entryRule(survey, one)) &&
      !foldersUpTo(one).some(
        (folder) => folder !== one && (mounts.has(folder) || MARKERS.has(basename(folder))),
      ),
  );
  if (root === undefined) return undefined;
  const isMarked = (folder: string): boolean =>
    !isTooWide(folder) && listFolder(folder).some((name) => MARKERS.get(basename(path))?.test(name));
  return projectCheckout(path) ?? foldersUpTo(root).findLast(isMarked) ?? dirname(path);
}
