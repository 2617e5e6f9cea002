import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { addFile } from '../../../base/hash.js';
import { pacer } from '../../../base/pacer.js';
import { askGit } from './ask.js';
import { bytesOf, type IndexEntry } from './index-entries.js';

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
