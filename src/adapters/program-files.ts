import fs from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';
import * as v from 'valibot';
import { tolerate } from '../base/errors.js';
import { withDescriptor } from '../base/files.js';
import type { Environment } from '../spec/expand.js';

// A transcript's first line may hold the model's instructions, which fill some pages.
const HEADING_BYTES = 1024 * 1024;

export const ABSOLUTE_PATH = v.pipe(v.string(), v.check(isAbsolute));

export function homeFolder(environment: Environment): string {
  return environment.get('HOME') || homedir();
}

/** The text of a file that a program is told to read. One that is missing is for the program to complain of. */
export function readNamedFile(path: string): string | undefined {
  // Reading a pipe would wait, and take away what the program is to get.
  return tolerate(['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'], () =>
    fs.statSync(path).isFile() ? fs.readFileSync(path, 'utf8') : undefined,
  );
}

/** The lines at the start of a file, of which the last may be cut. */
export function firstLines(path: string, mostBytes = HEADING_BYTES): string[] {
  const buffer = Buffer.allocUnsafe(mostBytes);
  const flags = fs.constants.O_RDONLY | fs.constants.O_NONBLOCK;
  const length = fs.statSync(path).isFile()
    ? withDescriptor(path, flags, (fd) => fs.readSync(fd, buffer))
    : 0;
  return buffer.toString('utf8', 0, length).split('\n').filter(Boolean);
}
