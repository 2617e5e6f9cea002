import fs from 'node:fs';
import { resolve } from 'node:path';
import { tolerate } from '../base/errors.js';

// What execvp uses when PATH is unset.
const DEFAULT_PATH = '/bin:/usr/bin';

/** The failures on which execvp goes on to the next folder. */
const NOT_RUNNABLE = ['ENOENT', 'ENOTDIR', 'EACCES', 'ELOOP', 'ENAMETOOLONG'];

function isRunnable(path: string): boolean {
  const runnable = tolerate(NOT_RUNNABLE, () => {
    if (!fs.statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    fs.accessSync(path, fs.constants.X_OK);
    return true;
  });
  return runnable === true;
}

/** The file that execvp would run. */
export function findProgram(name: string, searchPath: string | undefined, cwd: string): string | undefined {
  const folders = name.includes('/') ? [''] : (searchPath ?? DEFAULT_PATH).split(':');
  return folders.map((folder) => resolve(cwd, folder, name)).find(isRunnable);
}
