import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { bestEffort, ifPresent } from './errors.js';

export function randomName(): string {
  return randomBytes(8).toString('hex');
}

/** It holds this process's pid, so that the file can be cleared away if this process is killed. */
export function temporaryName(): string {
  return `.tenure-${process.pid}-${randomName()}.tmp`;
}

/** Undefined if `temporaryName` did not make this name. */
export function writerOfTemporary(name: string): number | undefined {
  const pid = /^\.tenure-(\d+)-[0-9a-f]+\.tmp$/.exec(name)?.[1];
  return pid === undefined ? undefined : Number(pid);
}

/** The names in a folder; none if it is proven not to exist. */
export function listFolder(path: string): string[] {
  return ifPresent(() => fs.readdirSync(path)) ?? [];
}

export function withDescriptor<T>(path: string, flags: string | number, use: (fd: number) => T): T {
  const fd = fs.openSync(path, flags);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

export function syncFolder(path: string): void {
  withDescriptor(path, 'r', fs.fsyncSync);
}

/** Creates a folder and its parents, so that a power cut cannot undo that. */
export function makeFolderDurably(path: string): void {
  const first = fs.mkdirSync(path, { recursive: true });
  for (let made = path; first !== undefined && made.length >= first.length; made = dirname(made))
    syncFolder(dirname(made));
}

/** Creates a file, which must not exist, and flushes it to the disk. */
export function writeDurably(path: string, bytes: Uint8Array | string, mode?: number): void {
  withDescriptor(path, 'wx', (fd) => {
    if (mode !== undefined) fs.fchmodSync(fd, mode);
    fs.writeFileSync(fd, bytes);
    fs.fsyncSync(fd);
  });
}

export interface ReplaceOptions {
  mode?: number;
  /** Flush the file and its folder, so that a power cut can neither empty it nor undo the rename. */
  durable?: boolean;
  /** Where to stage the file; by default beside it. Must be on the same file system. */
  stagingFolder?: string;
}

/** Readers see the old bytes or the new ones, never a part. */
export function replaceFile(path: string, bytes: Uint8Array | string, options: ReplaceOptions = {}): void {
  const staged = join(options.stagingFolder ?? dirname(path), temporaryName());
  try {
    if (options.durable) writeDurably(staged, bytes, options.mode);
    else fs.writeFileSync(staged, bytes, { flag: 'wx' });
    if (!options.durable && options.mode !== undefined) fs.chmodSync(staged, options.mode);
    fs.renameSync(staged, path);
    if (options.durable) syncFolder(dirname(path));
  } catch (error) {
    bestEffort(() => fs.unlinkSync(staged));
    throw error;
  }
}
