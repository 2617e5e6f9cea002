import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ifPresent, TenureError, tolerate } from '../../base/errors.js';
import { lstatIfPresent } from '../../base/files.js';
import { throwIfAborted } from '../../base/time.js';
import { isInside, readRegularFile } from '../render/paths.js';
import type { Git } from './git.js';

const LIST = '.worktreeinclude';
const COPY = fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL;

/** Copies the files that the list names and that git ignores. Nothing is overwritten. */
export async function copyIncluded(git: Git, source: string, worktree: string): Promise<void> {
  const list = [source, worktree].map((folder) => join(folder, LIST)).find((path) => lstatIfPresent(path));
  if (list === undefined) return;
  // git would match nothing, and say nothing.
  const text = readRegularFile(fs.realpathSync.native(list))?.bytes.toString() ?? '';
  if (text.includes('\0')) throw new TenureError('io', `${list} is UTF-16; save it as UTF-8`);
  if (/\r[^\n]/.test(text))
    throw new TenureError('io', `${list} ends its lines with CR alone; save it with LF`);
  const named = await git.call(source, ['ls-files', '-z', '--others', '--ignored', `--exclude-from=${list}`]);
  // The prefix keeps a leading colon from being read as a pattern.
  const input = Buffer.from(named.stdout.toString('latin1').replace(/[^\0]+/g, './$&'), 'latin1');
  const ignored = await git.records(source, ['check-ignore', '-z', '--stdin'], { input, noCode: 1 });

  const at = (root: string, name: string): Buffer =>
    Buffer.concat([Buffer.from(`${root}/`), Buffer.from(name, 'latin1')]);
  const usable = new Map([['.', true]]);
  /** False where the branch has a file or a symlink in the folder's place. */
  const makeParent = (folder: string): boolean => {
    if (!usable.has(folder) && makeParent(dirname(folder))) {
      const { mode } = fs.statSync(at(source, folder));
      tolerate(['EEXIST'], () => fs.mkdirSync(at(worktree, folder), mode | 0o700));
      usable.set(folder, fs.lstatSync(at(worktree, folder)).isDirectory());
    }
    return usable.get(folder) === true;
  };

  for (const name of ignored) {
    throwIfAborted(git.signal);
    const [from, to] = [at(source, name), at(worktree, name)];
    const stat = ifPresent(() => fs.lstatSync(from));
    // git names a folder only if it is another repository.
    if (!stat || stat.isDirectory() || !makeParent(dirname(name)) || lstatIfPresent(to)) continue;
    if (stat.isFile()) await fs.promises.copyFile(from, to, COPY);
    else if (stat.isSymbolicLink()) fs.symlinkSync(targetOf(from, source), to);
  }
}

/** A link within the checkout leads to the worktree's own file, and any other to the same file as before. */
function targetOf(link: Buffer, source: string): string {
  const target = fs.readlinkSync(link);
  const absolute = resolve(dirname(link.toString()), target);
  return isInside(source, absolute) ? target : absolute;
}
