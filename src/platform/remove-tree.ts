import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { basename, dirname } from 'node:path';
import { errnoOf, ifPresent, TenureError } from '../base/errors.js';
import { pacer } from '../base/pacer.js';
import { mountOfDescriptor } from './mounts.js';

const OPEN_FOLDER = fs.constants.O_RDONLY | fs.constants.O_DIRECTORY | fs.constants.O_NOFOLLOW;

/** For what tenure has staged in a folder of its own, where nobody else links or mounts anything. */
export function removeStaged(path: string): void {
  fs.rmSync(path, { recursive: true, force: true });
}

/**
 * Deletes a file or folder, following no symlink and crossing no mount. Each name is reached through
 * the descriptor of its folder, so a folder that is swapped for a symlink midway leads nowhere.
 */
export async function removeTree(path: string): Promise<void> {
  const parent = ifPresent(() => fs.openSync(dirname(path), OPEN_FOLDER));
  if (parent === undefined) return;
  try {
    if (fs.readlinkSync(`/proc/self/fd/${parent}`) !== dirname(path))
      throw new TenureError('io', `There is a symlink on the way to ${path}, so it was not deleted.`);
    await removeEntry(parent, Buffer.from(basename(path)), path, mountOfDescriptor(parent), pacer());
  } finally {
    fs.closeSync(parent);
  }
}

async function removeEntry(
  parent: number,
  name: Buffer,
  shownPath: string,
  mount: string,
  pause: ReturnType<typeof pacer>,
): Promise<void> {
  const bytes = Buffer.concat([Buffer.from(`/proc/self/fd/${parent}/`), name]);
  const entry = isUtf8(name) ? bytes.toString() : bytes;
  try {
    if (!fs.lstatSync(entry).isDirectory()) return fs.unlinkSync(entry);
    const folder = fs.openSync(entry, OPEN_FOLDER);
    try {
      if (mountOfDescriptor(folder) !== mount)
        throw new TenureError('io', `${shownPath} is a mount point, so the deletion stopped there.`);
      // Some build tools make their folders read-only.
      if ((fs.fstatSync(folder).mode & 0o700) !== 0o700) fs.fchmodSync(folder, 0o700);
      for (const child of fs.readdirSync(`/proc/self/fd/${folder}`, 'buffer')) {
        await removeEntry(folder, child, `${shownPath}/${child.toString()}`, mount, pause);
        await pause();
      }
    } finally {
      fs.closeSync(folder);
    }
    fs.rmdirSync(entry);
  } catch (error) {
    const errno = errnoOf(error);
    if (errno === undefined) throw error;
    if (errno !== 'ENOENT') throw new TenureError('io', `${shownPath} cannot be deleted (${errno}).`);
  }
}
