import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { ifPresent, TenureError, tolerate } from '../base/errors.js';
import { lstatIfPresent, withDescriptor } from '../base/files.js';
import { sha256 } from '../base/hash.js';
import { MAX_SPEC_BYTES } from '../spec/limits.js';

/** One read of a spec. */
export interface SpecBytes {
  /** Cut off one byte past the size limit, which the parser then reports. */
  bytes: Buffer;
  sha256: string;
  mode: number;
}

// Without O_NONBLOCK, opening a FIFO waits for a writer for ever.
const OPEN_FLAGS = fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | fs.constants.O_NOCTTY;
const chunk = Buffer.allocUnsafeSlow(MAX_SPEC_BYTES + 1);

/**
 * With `oversized: 'cut'` the digest of an oversized file covers only `bytes`, so that one huge
 * file cannot slow every read of the catalog.
 */
export function readSpecFile(path: string, oversized: 'hash-all' | 'cut' = 'hash-all'): SpecBytes {
  return withDescriptor(path, OPEN_FLAGS, (fd) => {
    const stat = fs.fstatSync(fd);
    if (!stat.isFile()) {
      const kind = stat.isDirectory() ? 'a folder' : stat.isFIFO() ? 'a FIFO' : 'a special file';
      throw new TenureError('invalid-spec', `${path} is ${kind}; a spec must be a regular file.`);
    }
    let length = 0;
    for (let read = -1; read !== 0 && length < chunk.length; length += read)
      read = fs.readSync(fd, chunk, length, chunk.length - length, null);
    const bytes = Buffer.from(chunk.subarray(0, length));
    const mode = stat.mode & 0o7777;
    if (length <= MAX_SPEC_BYTES || oversized === 'cut') return { bytes, sha256: sha256(bytes), mode };
    const hash = createHash('sha256').update(bytes);
    while ((length = fs.readSync(fd, chunk)) > 0) hash.update(chunk.subarray(0, length));
    return { bytes, sha256: hash.digest('hex'), mode };
  });
}

/** Null if there is no such file. */
export function digestOnDisk(path: string): string | null {
  return ifPresent(() => readSpecFile(path))?.sha256 ?? null;
}

/** The first symlink between the catalog's root and `path`, that included. */
export function symlinkOnTheWay(catalog: string, path: string): string | undefined {
  let walked = catalog;
  for (const name of path.slice(catalog.length).split('/').filter(Boolean)) {
    walked = `${walked}/${name}`;
    if (lstatIfPresent(walked)?.isSymbolicLink()) return walked;
  }
  return undefined;
}

export function refuseSymlinks(catalog: string, path: string): void {
  const link = symlinkOnTheWay(catalog, path);
  if (link === undefined) return;
  throw new TenureError(
    'managed',
    `${link} is a symlink, so something else manages it, and tenure will not change it. Change its source instead.`,
  );
}

/** Null unless `path` in the seat is a regular file, with no link on the way to it. */
export function digestOfPlainFile(seat: string, path: string): string | null {
  const target = join(seat, path);
  const isFile = tolerate(['ENOENT', 'ENOTDIR'], () => fs.lstatSync(target))?.isFile();
  return isFile && symlinkOnTheWay(seat, target) === undefined ? digestOnDisk(target) : null;
}
