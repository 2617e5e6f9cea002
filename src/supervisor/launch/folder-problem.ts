import fs from 'node:fs';
import { messageOf, tolerate } from '../../base/errors.js';

/** Why `path` cannot serve as a folder, starting with the path. */
export function folderProblem(path: string): string | undefined {
  try {
    const stat = tolerate(['ENOENT', 'ENOTDIR'], () => fs.statSync(path));
    if (stat === undefined) return `${path} does not exist; create it or fix the spec`;
    return stat.isDirectory() ? undefined : `${path} is not a folder`;
  } catch (error) {
    return `${path} cannot be read: ${messageOf(error)}`;
  }
}
