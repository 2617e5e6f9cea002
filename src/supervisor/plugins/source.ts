import fs from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { TenureError, tolerate } from '../../base/errors.js';
import { PRIVATE_FOLDER, writeDurably } from '../../base/files.js';
import { isInside } from '../render/paths.js';
import {
  type Entry,
  generationOf,
  MANIFEST_FORMAT,
  MANIFEST_NAME,
  stampOf,
  toEntry,
  walkPlugin,
} from './manifest.js';

const PARALLEL_FLUSHES = 16;

/** A folder to install, as it was read. */
export interface Source {
  /** The real path. */
  folder: string;
  entries: Entry[];
  generation: string;
}

function refusal(message: string): TenureError {
  return new TenureError('invalid-plugin', `${message} Nothing was installed.`);
}

/** Reads and hashes a folder, and refuses what an immutable copy could not hold. */
export function readSource(path: string, catalog: string): Source {
  if (path === '') throw new TenureError('usage', 'The folder to install is an empty word; give its path.');
  const folder = tolerate(['ENOENT', 'ENOTDIR'], () => fs.realpathSync.native(path));
  if (folder === undefined)
    throw new TenureError('not-found', `There is no folder ${resolve(path)} to install.`);
  if (!fs.statSync(folder).isDirectory())
    throw refusal(`${folder} is not a folder; put the plugin's files in one.`);
  if (isInside(folder, `${catalog}/`))
    throw refusal(`${folder} holds the catalog itself; give the plugin's own folder.`);
  const entries = walkPlugin(folder).map((found) => toEntry(folder, found));
  if (entries.length === 0) throw refusal(`${folder} is empty; give the folder with the plugin's files.`);
  for (const entry of entries) {
    const inside = join(folder, entry.path);
    if (entry.type === 'special') throw refusal(`${inside} is a socket, FIFO or device; remove it.`);
    if (entry.type === 'link' && !staysInside(folder, entry.path, entry.target))
      throw refusal(
        `${inside} is a symlink to ${entry.target}, which could change under a running task; replace it by a copy, or by a relative link within the folder.`,
      );
  }
  return { folder, entries, generation: generationOf(entries) };
}

function staysInside(folder: string, link: string, target: string): boolean {
  if (isAbsolute(target) || join(dirname(link), target, '/').startsWith('../')) return false;
  const real = tolerate(['ENOENT', 'ENOTDIR', 'ELOOP'], () => fs.realpathSync.native(join(folder, link)));
  return real === undefined || isInside(folder, `${real}/`);
}

/** Copies a source to `staged`, with read-only files and a manifest, and flushes it to the disk. */
export async function stageSource({ folder, entries, generation }: Source, staged: string): Promise<void> {
  fs.mkdirSync(staged, PRIVATE_FOLDER);
  for (const entry of entries) {
    const copy = join(staged, entry.path);
    if (entry.type === 'link') fs.symlinkSync(entry.target, copy);
    else if (entry.type !== 'file') fs.mkdirSync(copy, PRIVATE_FOLDER);
    else {
      fs.copyFileSync(join(folder, entry.path), copy, fs.constants.COPYFILE_FICLONE);
      fs.chmodSync(copy, entry.executable ? 0o500 : 0o400);
    }
  }
  const copied = walkPlugin(staged);
  if (generationOf(copied.map((found) => toEntry(staged, found))) !== generation)
    throw refusal(`${folder} changed while it was being copied; retry when nothing writes to it.`);
  const stamps = copied.map(({ stat }) => stampOf(stat));
  writeDurably(join(staged, MANIFEST_NAME), MANIFEST_FORMAT.encode({ entries, stamps }), 0o400);
  await flush([staged, ...entries.flatMap(({ type, path }) => (type === 'link' ? [] : join(staged, path)))]);
}

/** Several at once, so that the file system can put them in one commit. */
async function flush(paths: string[]): Promise<void> {
  const work = async (): Promise<void> => {
    for (let path = paths.pop(); path !== undefined; path = paths.pop()) {
      const handle = await fs.promises.open(path, 'r');
      await handle.sync().finally(() => handle.close());
    }
  };
  await Promise.all(Array.from({ length: PARALLEL_FLUSHES }, work));
}
