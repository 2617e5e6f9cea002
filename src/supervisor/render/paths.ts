import fs from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { errnoOf, ifPresent, tolerate } from '../../base/errors.js';
import { withDescriptor } from '../../base/files.js';
import { destinationProblem } from '../../spec/render-operands.js';
import { Refusal } from './refusal.js';

export interface FileState {
  bytes: Buffer;
  mode: number;
}

export function isInside(folder: string, path: string): boolean {
  return path.startsWith(folder) && (folder === '/' || path[folder.length] === '/');
}

/** The folders above an absolute path, nearest first. */
export function* ancestors(path: string): Generator<string> {
  for (let folder = path; folder !== '/';) yield (folder = dirname(folder));
}

export function realWorkspace(workspace: string): string {
  const real = tolerate(['ENOENT', 'ENOTDIR'], () => fs.realpathSync.native(workspace));
  if (real === undefined)
    throw new Refusal(`The workspace ${workspace} does not exist; create it, or fix the path.`, 'bad-path');
  if (!fs.statSync(real).isDirectory())
    throw new Refusal(`The workspace ${workspace} is not a folder; fix the path.`, 'bad-path');
  return real;
}

/** The file that a write to `destination` would reach. `workspace` must be a real path. */
export function realDestination(workspace: string, destination: string): string {
  const problem = destinationProblem(destination);
  if (problem) throw new Refusal(`The destination ${JSON.stringify(destination)} ${problem}.`);
  const written = join(workspace, destination);
  const real = followLinks(written);
  if (!isInside(workspace, real))
    throw new Refusal(
      `${written} leaves the workspace by a symlink, to ${real}; choose another destination.`,
    );
  if (basename(real) === '.git') throw new Refusal(`${real} belongs to git; choose another destination.`);
  return real;
}

/** Like realpath, for a path whose end may not exist yet. A dangling symlink still says where it leads. */
export function followLinks(path: string): string {
  try {
    return fs.realpathSync.native(path);
  } catch (error) {
    if (errnoOf(error) === 'ENOTDIR')
      throw new Refusal(`A file stands where ${path} needs a folder; move it away.`);
    // A loop of symlinks is ELOOP, so the recursion below ends.
    if (errnoOf(error) !== 'ENOENT') throw error;
  }
  const folder = followLinks(dirname(path));
  if (basename(path) === '..') throw new Refusal(`${path} goes through a missing folder; fix the symlink.`);
  const last = join(folder, basename(path));
  const target = tolerate(['ENOENT', 'EINVAL'], () => fs.readlinkSync(last));
  if (target === undefined) return last;
  // Not join(): it would cancel a ".." against a name that is itself a symlink.
  return followLinks(isAbsolute(target) ? target : `${folder}/${target}`);
}

/** Undefined if the file is proven not to exist. */
export function readRegularFile(path: string): FileState | undefined {
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  return ifPresent(() =>
    withDescriptor(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK, (fd) => {
      const stats = fs.fstatSync(fd);
      if (!stats.isFile())
        throw new Refusal(
          `${path} is ${stats.isDirectory() ? 'a folder' : 'a special file'}; name a regular file.`,
        );
      return { bytes: fs.readFileSync(fd), mode: stats.mode & 0o7777 };
    }),
  );
}
