import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { basename, dirname } from 'node:path';
import { lstatIfPresent } from '../../../base/files.js';
import { pacer } from '../../../base/pacer.js';
import { listSome } from '../../../base/text.js';
import { type DeletionBlocker, retained } from '../../../catalog/deletion/blocker.js';
import type { RenderedFile } from '../../../catalog/footprint.js';
import { isAbandonedTemporary } from '../../../platform/temporary-files.js';
import { hashFile } from '../../../supervisor/plugins/manifest.js';
import { markerOf } from '../artifacts.js';
import type { EditFinder } from '../edits/edits.js';
import { findCopies, findUnrestorable } from './content.js';
import { bytesOf, type IndexEntry, type RawName, rawRecords, readable, readIndex } from './index-entries.js';

const STATUS = [
  'status',
  '--porcelain=v1',
  '-z',
  '--no-renames',
  '--untracked-files=normal',
  '--ignored=matching',
  '--ignore-submodules=none',
];

export interface SortOptions {
  rendered: RenderedFile[];
  edits: EditFinder;
  /** Whether a `dist` of copies, a symlink in place of a generated artifact and a submodule may go too. */
  takesExtras: boolean;
  /** The main checkout, if this is one of its linked worktrees. */
  main?: string | undefined;
  /** Whether the caller knows an untracked file to be no loss. */
  isSpared?: (name: RawName, stat: fs.Stats, isIgnored: boolean) => boolean;
}

export interface WorktreeFiles {
  blockers: DeletionBlocker[];
  /** Disposable, but not ignored, so git would refuse while they are there. */
  inTheWay: { artifacts: string[]; rendered: string[]; links: string[] };
  /** The submodules that have anything in their folders. Their content is not judged here. */
  submodules: string[];
  /** The folders that hold tracked files. */
  trackedFolders: Set<string>;
}

export function isUnchangedRender(rendered: RenderedFile[], path: string): boolean {
  const known = rendered.flatMap((file) => (file.path === path ? file.sha256s : []));
  const isScratch =
    isAbandonedTemporary(basename(path)) && rendered.some((file) => dirname(file.path) === dirname(path));
  if ((known.length === 0 && !isScratch) || !lstatIfPresent(path)?.isFile()) return false;
  return isScratch || known.includes(hashFile(path));
}

/**
 * Sorts all that is in a checkout into what can be made again and what would be lost. It goes by what is
 * on the disk, since many settings can hide a file from `git status`.
 */
export async function sortFiles(
  root: string,
  { rendered, edits, takesExtras, main, isSpared }: SortOptions,
): Promise<WorktreeFiles> {
  const status = await rawRecords(root, STATUS);
  const index = await readIndex(root);
  const namesWith = (code: RegExp): RawName[] =>
    status.flatMap((record) => (code.test(record) ? record.slice(3).replace(/\/$/, '') : []));
  const ignoredNames = new Set(namesWith(/^!!/));
  const folders = foldersOf(index.keys());
  const lost = { changed: namesWith(/^[^!?]/), untracked: [] as RawName[], ignored: [] as RawName[] };
  const inTheWay: WorktreeFiles['inTheWay'] = { artifacts: [], rendered: [], links: [] };
  const present: IndexEntry[] = [];
  const artifacts: string[] = [];
  const replaceable = new Set<RawName>();
  const pause = pacer();

  const disposableAs = (name: RawName, stat: fs.Stats): keyof typeof inTheWay | undefined => {
    if (!isUtf8(bytesOf(root, name))) return undefined;
    const path = `${root}/${readable(name)}`;
    if (markerOf(path) === undefined) return isUnchangedRender(rendered, path) ? 'rendered' : undefined;
    return stat.isDirectory() ? 'artifacts' : takesExtras ? 'links' : undefined;
  };
  /** False if something would be lost. One such file is enough to name for a whole folder. */
  const sortUntracked = (name: RawName, isInIgnored: boolean): boolean => {
    const stat = fs.lstatSync(bytesOf(root, name));
    const isIgnored = isInIgnored || ignoredNames.has(name);
    const sort = disposableAs(name, stat);
    if (sort !== undefined) {
      if (sort === 'artifacts') artifacts.push(`${root}/${readable(name)}`);
      if (!isIgnored) inTheWay[sort].push(`${root}/${readable(name)}`);
      return true;
    }
    if (stat.isDirectory()) {
      if (takesExtras && isIgnored)
        for (const file of findCopies({ root, index, main }, name)) replaceable.add(file);
      const children = fs.readdirSync(bytesOf(root, name), 'latin1');
      return children.every((child) => sortUntracked(`${name}/${child}`, isIgnored));
    }
    if (replaceable.has(name) || isSpared?.(name, stat, isIgnored)) return true;
    // A socket or a pipe holds nothing.
    if (!isIgnored && !stat.isFile() && !stat.isSymbolicLink()) return true;
    lost[isIgnored ? 'ignored' : 'untracked'].push(name);
    return false;
  };
  const pending = [''];
  for (let prefix = pending.pop(); prefix !== undefined; prefix = pending.pop()) {
    for (const child of fs.readdirSync(bytesOf(root, prefix), 'latin1')) {
      const name = prefix + child;
      const entry = index.get(name);
      if (entry) present.push(entry);
      else if (folders.has(name) && fs.lstatSync(bytesOf(root, name)).isDirectory()) pending.push(`${name}/`);
      else if (name !== '.git') sortUntracked(name, false);
    }
    await pause();
  }

  const submodules = present.filter(
    ({ isSubmodule, name }) => isSubmodule && !isEmptyFolder(bytesOf(root, name)),
  );
  const unwatched = present.filter(({ isUnwatched }) => isUnwatched);
  const unreported = [...unwatched, ...(takesExtras ? [] : submodules)].map(({ name }) => name);
  const blockers = [
    ...naming('it has uncommitted changes:', lost.changed),
    ...naming('it has untracked files:', lost.untracked),
    ...naming('it has ignored files:', lost.ignored),
    ...naming('git does not report changes in', unreported),
  ];
  const files = present.filter(({ isSubmodule }) => !isSubmodule);
  const differing = blockers.length === 0 ? await findUnrestorable(root, files) : undefined;
  if (differing)
    blockers.push(retained(`${readable(differing.name)} differs from what a checkout would give`));
  if (blockers.length === 0) for (const path of artifacts) blockers.push(...(await edits.blockersOf(path)));
  const pathOf = (name: RawName): string => `${root}/${readable(name)}`;
  return {
    blockers,
    inTheWay,
    submodules: submodules.map(({ name }) => pathOf(name)),
    trackedFolders: new Set([...folders].map(pathOf)),
  };
}

function isEmptyFolder(path: Buffer): boolean {
  return fs.lstatSync(path).isDirectory() && fs.readdirSync(path).length === 0;
}

function foldersOf(names: Iterable<RawName>): Set<RawName> {
  const folders = new Set<RawName>();
  for (const name of names)
    for (let folder = dirname(name); folder !== '.' && !folders.has(folder); folder = dirname(folder))
      folders.add(folder);
  return folders;
}

function naming(what: string, names: RawName[]): DeletionBlocker[] {
  return names.length === 0 ? [] : [retained(`${what} ${listSome(names.map(readable))}`)];
}
