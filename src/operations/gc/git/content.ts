import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { basename } from 'node:path';
import { tolerate } from '../../../base/errors.js';
import { addFile } from '../../../base/hash.js';
import { pacer } from '../../../base/pacer.js';
import { askGit } from './ask.js';
import { bytesOf, filesBelow, type IndexEntry, type RawName } from './index-entries.js';

/*
 * `git status` compares what a filter makes of a file, and skips one whose size and time are as noted.
 * Neither shows that a checkout would bring the same bytes back, so the bytes are read here.
 */

/** The id that git would give these very bytes. `sample` is any id of the repository, to tell its hash by. */
export function blobIdOf(path: Buffer, sample: string): string {
  const stat = fs.lstatSync(path);
  const target = stat.isSymbolicLink() ? fs.readlinkSync(path, 'buffer') : undefined;
  const hash = createHash(sample.length === 40 ? 'sha1' : 'sha256');
  hash.update(`blob ${target?.length ?? stat.size}\0`);
  return (target ? hash.update(target) : addFile(hash, path)).digest('hex');
}

/** One of these tracked files whose bytes are neither in git nor what a checkout would write. */
export async function findUnrestorable(root: string, entries: IndexEntry[]): Promise<IndexEntry | undefined> {
  const pause = pacer();
  const converted: IndexEntry[] = [];
  for (const entry of entries) {
    const path = bytesOf(root, entry.name);
    if (blobIdOf(path, entry.objectId) !== entry.objectId) {
      // Git converts no symlink, and cannot be asked about such a name on a line of input.
      if (!fs.lstatSync(path).isFile() || /^[ \t]|[\r\n]/.test(entry.name)) return entry;
      converted.push(entry);
    }
    await pause();
  }
  return findUnlikeCheckout(root, converted);
}

/** Git does not say how long each converted file is, so all are compared as one, and halved if they differ. */
async function findUnlikeCheckout(root: string, entries: IndexEntry[]): Promise<IndexEntry | undefined> {
  if (entries.length === 0) return undefined;
  const [onDisk, checkedOut] = [createHash('sha256'), createHash('sha256')];
  for (const { name, objectId } of entries)
    addFile(onDisk.update(`${objectId}\n`), bytesOf(root, name)).update('\n');
  await askGit(root, ['cat-file', '--batch=%(objectname)', '--filters'], {
    input: Buffer.from(entries.map(({ name, objectId }) => `${objectId} ${name}\n`).join(''), 'latin1'),
    onOutput: (bytes) => checkedOut.update(bytes),
  });
  if (onDisk.digest().equals(checkedOut.digest())) return undefined;
  const half = Math.floor(entries.length / 2);
  if (half === 0) return entries[0];
  return (
    (await findUnlikeCheckout(root, entries.slice(0, half))) ??
    (await findUnlikeCheckout(root, entries.slice(half))) ??
    entries[0]
  );
}

/* People keep their own files in a `dist` too, and nothing shows whether a built one was edited. */

export interface Checkout {
  root: string;
  index: Map<RawName, IndexEntry>;
  /** The main checkout, which gc never removes. */
  main: string | undefined;
}

/** The files below `name`, if that is a `dist`, whose bytes are in git or in the main checkout too. */
export function findCopies(checkout: Checkout, name: RawName): RawName[] {
  if (basename(name) !== 'dist') return [];
  const { root, index } = checkout;
  const trackedIds = new Set([...index.values()].map(({ objectId }) => objectId));
  const [sample = ''] = trackedIds;
  return filesBelow(root, name).filter((file) => {
    const id = blobIdOf(bytesOf(root, file), sample);
    return trackedIds.has(id) || idInMain(checkout, file, sample) === id;
  });
}

/** A symlink there may lead back to the very file that is judged. */
function idInMain({ main }: Checkout, name: RawName, sample: string): string | undefined {
  if (main === undefined) return undefined;
  const path = bytesOf(main, name);
  const real = tolerate(['ENOENT', 'ENOTDIR', 'ELOOP'], () => fs.realpathSync.native(path, 'buffer'));
  return real?.equals(path) && fs.lstatSync(path).isFile() ? blobIdOf(path, sample) : undefined;
}
