import fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { tolerate } from '../../../base/errors.js';
import { realPathIfPresent } from '../../../base/files.js';
import { ancestors, isInside } from '../../../supervisor/render/paths.js';
import { MARKERS } from '../artifact-names.js';

/* What work in one folder depends on elsewhere, without keeping a file of it open. */

/** What an agent cannot reach, it cannot be using. */
const UNREACHABLE = ['ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES', 'ENAMETOOLONG'];
const MAX_HOPS = 40;

export interface Borrowed {
  folder: string;
  /** The symlink that leads there. */
  link?: string;
  /** It is a main checkout, or is reached by a symlink other than one in place of the folder's own build output. */
  isIndirect?: boolean;
}

function entryAt(folder: string, name: string): fs.Stats | undefined {
  return tolerate(UNREACHABLE, () => fs.lstatSync(join(folder, name), { throwIfNoEntry: false }));
}

export function realPathOf(path: string): string {
  return tolerate(UNREACHABLE, () => fs.realpathSync.native(path)) ?? path;
}

/** A home folder, or one above it, is nobody's project. */
export function isTooWide(folder: string): boolean {
  const home = realPathIfPresent(homedir()) ?? homedir();
  return folder === home || isInside(folder, home) || /^\/(root|home(\/[^/]+)?)?$/.test(folder);
}

/** The top of the checkout that `folder` is in. */
export function checkoutAround(folder: string): string | undefined {
  return [folder, ...ancestors(folder)].find((one) => entryAt(one, '.git'));
}

/** Node looks for packages in every folder above, which a checkout with its own has no need of. */
export function packagesAbove(start: string): string[] {
  const found: string[] = [];
  for (const folder of [start, ...ancestors(start)]) {
    if (!entryAt(folder, 'node_modules')) continue;
    found.push(join(folder, 'node_modules'));
    if (entryAt(folder, '.git')) break;
  }
  return found;
}

/** Undefined unless `checkout` is a linked worktree. Runs no git, since every agent's folder is asked about. */
function repositoryOfWorktree(checkout: string): string | undefined {
  const read = (path: string): string | undefined =>
    tolerate(UNREACHABLE, () => fs.readFileSync(path, 'utf8').replace(/^gitdir: |\r?\n$/g, ''));
  const admin = entryAt(checkout, '.git')?.isFile() ? read(join(checkout, '.git')) : undefined;
  const common = admin && read(resolve(checkout, admin, 'commondir'));
  return admin && common ? realPathOf(resolve(checkout, admin, common)) : undefined;
}

/** Hooks and tools in a linked worktree often run what is installed in the main checkout. */
function mainCheckoutsOf(folder: string): string[] {
  return [folder, ...ancestors(folder)].flatMap((one) => {
    const repository = repositoryOfWorktree(one);
    return repository !== undefined && basename(repository) === '.git' ? dirname(repository) : [];
  });
}

/** Each place that a symlink passes through, since losing any of them breaks it. */
function hopsOf(link: string): string[] {
  const hops: string[] = [];
  for (let path = link; hops.length < MAX_HOPS;) {
    const target = tolerate([...UNREACHABLE, 'EINVAL'], () => fs.readlinkSync(path));
    if (target === undefined) break;
    path = resolve(realPathOf(dirname(path)), target);
    hops.push(path);
  }
  return [...new Set([...hops, realPathOf(link)])];
}

/** `folder` must be a real path. Unless `isDeep`, only its top and its own packages are searched. */
export function borrowedBy(folder: string, isDeep: boolean, mounts: ReadonlySet<string>): Borrowed[] {
  const borrowed: Borrowed[] = mainCheckoutsOf(folder).map((main) => ({ folder: main, isIndirect: true }));
  let usesPackages = false;
  const pending: { path: string; artifact?: string }[] = [{ path: folder }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { path: parent, artifact } = next;
    const entries = tolerate(UNREACHABLE, () => fs.readdirSync(parent, { withFileTypes: true })) ?? [];
    const has = (name: string): boolean => entries.some((entry) => entry.name === name);
    if (parent !== folder && has('.git') && repositoryOfWorktree(parent) !== undefined) continue;
    usesPackages ||= has('package.json') && (parent === folder || !has('node_modules'));
    for (const entry of entries) {
      const { name } = entry;
      const path = join(parent, name);
      if (entry.isSymbolicLink()) {
        const hops = hopsOf(path).filter((hop) => artifact === undefined || !isInside(artifact, hop));
        // A linked package finds its own dependencies from where it really is.
        const packages = hops.flatMap((hop) => (entryAt(hop, 'package.json') ? packagesAbove(hop) : []));
        const isIndirect = parent !== folder || !MARKERS.has(name);
        borrowed.push(...[...hops, ...packages].map((one) => ({ folder: one, link: path, isIndirect })));
      } else if (!entry.isDirectory() || name === '.git' || name === '.tenure' || mounts.has(path)) continue;
      // Tools put their links near the top of what they install, and the rest of it is vast.
      else if (artifact !== undefined) {
        if (parent === artifact && /^(@.*|\.?bin)$/.test(name)) pending.push({ path, artifact });
      } else if (MARKERS.has(name)) pending.push({ path, artifact: path });
      else if (isDeep) pending.push({ path });
    }
  }
  const packages = usesPackages ? packagesAbove(folder) : [];
  return [...borrowed, ...packages.flatMap((path) => [{ folder: path }, { folder: realPathOf(path) }])];
}
