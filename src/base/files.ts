import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { bestEffort, errorOf, ifPresent, tolerate } from './errors.js';

/* Each call that creates something gives one of these modes. The umask is left alone, since tasks inherit it. */
export const PRIVATE_FILE = 0o600;
export const PRIVATE_FOLDER = 0o700;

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

/** The same, where a file in the folder's place is as good a proof of absence. */
export function listIfFolder(path: string): string[] {
  return tolerate(['ENOTDIR'], () => listFolder(path)) ?? [];
}

export function pathsIn(folder: string): string[] {
  return listIfFolder(folder).map((name) => join(folder, name));
}

export function lstatIfPresent(path: fs.PathLike): fs.Stats | undefined {
  return ifPresent(() => fs.lstatSync(path));
}

export function realPathIfPresent(path: string): string | undefined {
  return ifPresent(() => fs.realpathSync.native(path));
}

export function textIfPresent(path: string): string | undefined {
  return ifPresent(() => fs.readFileSync(path, 'utf8'));
}

export function withDescriptor<T>(path: fs.PathLike, flags: string | number, use: (fd: number) => T): T {
  const fd = fs.openSync(path, flags, PRIVATE_FILE);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

export function syncFolder(path: string): void {
  withDescriptor(path, 'r', fs.fsyncSync);
}

/** Creates a private folder and its parents, unless they are there. Gives the first that it made. */
export function makeFolder(path: string): string | undefined {
  return fs.mkdirSync(path, { recursive: true, mode: PRIVATE_FOLDER });
}

/** The same, so that a power cut cannot undo it. */
export function makeFolderDurably(path: string): void {
  const first = makeFolder(path);
  for (let made = path; first !== undefined && made.length >= first.length; made = dirname(made))
    syncFolder(dirname(made));
}

/** Writes a file in place. One that it creates is private. */
export function writeFile(path: string, bytes: Uint8Array | string): void {
  fs.writeFileSync(path, bytes, { mode: PRIVATE_FILE });
}

/** Creates a file, which must not exist, and flushes it to the disk. It is private unless `mode` is given. */
export function writeDurably(path: string, bytes: Uint8Array | string, mode?: number): void {
  withDescriptor(path, 'wx', (fd) => {
    if (mode !== undefined) fs.fchmodSync(fd, mode);
    fs.writeFileSync(fd, bytes);
    fs.fsyncSync(fd);
  });
}

/** For a file that takes over another's mode: what that gave to one group must not go to the writer's. */
export function keepGroup(staged: string, replaced: string): void {
  const gid = ifPresent(() => fs.statSync(replaced))?.gid;
  const own = fs.statSync(staged);
  if (gid === undefined || gid === own.gid || (own.mode & 0o070) === 0) return;
  if (errorOf(() => fs.chownSync(staged, -1, gid))) fs.chmodSync(staged, own.mode & ~0o070);
}

export interface ReplaceOptions {
  /** Private by default. */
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
    else fs.writeFileSync(staged, bytes, { flag: 'wx', mode: PRIVATE_FILE });
    if (!options.durable && options.mode !== undefined) fs.chmodSync(staged, options.mode);
    if (options.mode !== undefined) keepGroup(staged, path);
    fs.renameSync(staged, path);
    if (options.durable) syncFolder(dirname(path));
  } catch (error) {
    bestEffort(() => fs.unlinkSync(staged));
    throw error;
  }
}

/** Gives more than `most` bytes only to show that there are more. */
export async function readUpTo(most: number, stream: AsyncIterable<Buffer>): Promise<Buffer<ArrayBuffer>> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    if ((length += chunk.length) > most) break;
  }
  return Buffer.concat(chunks);
}
