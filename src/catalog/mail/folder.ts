import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { join, relative } from 'node:path';
import { bestEffort, errnoOf, ifPresent, messageOf, TenureError, tolerate } from '../../base/errors.js';
import {
  PRIVATE_FOLDER,
  syncFolder,
  temporaryName,
  withDescriptor,
  writeDurably,
  writerOfTemporary,
} from '../../base/files.js';
import { formatSize } from '../../base/units.js';
import { isAbandonedTemporary } from '../../platform/temporary-files.js';
import { refuseRootInUsersCatalog } from '../owner.js';
import { USE_MCP_TOOLS } from '../sandbox-advice.js';
import { refuseSymlinks, symlinkOnTheWay } from '../spec-file.js';
import { isFileName, newFileName } from './names.js';

// Above what tenure writes, since st2 has no limit.
const MAX_READ_BYTES = 16 * 1024 * 1024;
// A writer may run in a sandbox or on another machine, so its pid says nothing.
const ABANDONED_AFTER_MS = 24 * 3_600_000;
// Without O_NONBLOCK, opening a FIFO waits for ever.
const READ_FLAGS = fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | fs.constants.O_NOFOLLOW;

/** One read of a file. One that is damaged has a `problem`, and `bytes` only if it could be read. */
export interface FileRead {
  bytes: Buffer | null;
  problem: string | null;
}

/** A folder of the catalog whose files are written once and never edited. */
export class Folder {
  constructor(
    private readonly catalog: string,
    readonly path: string,
  ) {}

  below(name: string): Folder {
    return new Folder(this.catalog, join(this.path, name));
  }

  /** Oldest first. Only a folder that is proven not to exist is empty. */
  names(isWanted: (name: string) => boolean = isFileName): string[] {
    try {
      const names = ifPresent(() => fs.readdirSync(this.path));
      const link = names ? undefined : symlinkOnTheWay(this.catalog, this.path);
      // A link that leads nowhere fails here.
      if (link !== undefined) fs.statSync(link);
      return (names ?? []).filter((name) => isWanted(name)).sort();
    } catch (error) {
      if (errnoOf(error) === undefined) throw error;
      throw new TenureError('io', `${this.path} cannot be read: ${messageOf(error)}`);
    }
  }

  has(name: string): boolean {
    return ifPresent(() => fs.lstatSync(this.pathOf(name), { throwIfNoEntry: false })) !== undefined;
  }

  pathOf(name: string): string {
    return `${this.path}/${name}`;
  }

  /** Undefined if there is no such file. */
  read(name: string): FileRead | undefined {
    const damaged = (cause: string, bytes: Buffer | null = null): FileRead => {
      return { bytes, problem: `${this.pathOf(name)} ${cause}` };
    };
    try {
      return withDescriptor(this.pathOf(name), READ_FLAGS, (fd) => {
        const stat = fs.fstatSync(fd);
        if (!stat.isFile()) return damaged('is not a regular file');
        if (stat.size > MAX_READ_BYTES) return damaged(`is larger than ${formatSize(MAX_READ_BYTES)}`);
        const bytes = fs.readFileSync(fd);
        return isUtf8(bytes) ? { bytes, problem: null } : damaged('is not UTF-8', bytes);
      });
    } catch (error) {
      if (errnoOf(error) === undefined) throw error;
      // If the fault is the folder's, this throws.
      if (!this.has(name)) return undefined;
      return damaged(errnoOf(error) === 'ELOOP' ? 'is a symlink' : `cannot be read: ${messageOf(error)}`);
    }
  }

  /** Gives the new file's name once it is on the disk. With `name`, a file that has it already is left as it is. */
  add(text: string, name?: string): string {
    const added = this.addUnacknowledged(text, name);
    added.release();
    return added.name;
  }

  /** Like `add`, but the file keeps its staged name too until `release`, as a sign that nobody has been told of it. */
  addUnacknowledged(text: string, name?: string): { name: string; release: () => void } {
    this.create();
    const staged = this.pathOf(temporaryName());
    const release = (): void => bestEffort(() => fs.unlinkSync(staged));
    try {
      writeDurably(staged, text);
      for (;;) {
        const chosen = name ?? newFileName();
        if (!this.link(staged, chosen) && name === undefined) continue;
        syncFolder(this.path);
        return { name: chosen, release };
      }
    } catch (error) {
      release();
      throw error;
    }
  }

  /** Takes over from a writer that was killed between adding this very text and its `release`. */
  takeOver(text: string): { ino: bigint; release: () => void } | undefined {
    for (const name of this.names(isAbandonedTemporary)) {
      const stat = this.stat(name);
      if (!stat || stat.nlink < 2n || Date.now() - Number(stat.mtimeMs) > ABANDONED_AFTER_MS) continue;
      if (!this.read(name)?.bytes?.equals(Buffer.from(text))) continue;
      this.checkWritable();
      const staged = this.pathOf(temporaryName());
      if (!ifPresent(() => (fs.renameSync(this.pathOf(name), staged), true))) continue;
      syncFolder(this.path);
      return { ino: stat.ino, release: () => bestEffort(() => fs.unlinkSync(staged)) };
    }
    return undefined;
  }

  stat(name: string): fs.BigIntStats | undefined {
    return ifPresent(() => fs.lstatSync(this.pathOf(name), { bigint: true }));
  }

  /** Unlike a rename, a hard link never replaces a file. False if the name is taken. */
  link(source: string, name: string): boolean {
    return tolerate(['EEXIST'], () => (fs.linkSync(source, this.pathOf(name)), true)) ?? false;
  }

  /** False if there was no such file. */
  remove(name: string): boolean {
    this.checkWritable();
    if (!ifPresent(() => (fs.unlinkSync(this.pathOf(name)), true))) return false;
    syncFolder(this.path);
    return true;
  }

  create(): void {
    this.checkWritable();
    let parent = this.catalog;
    // One at a time, since a recursive mkdir reports a read-only disk as ENOENT.
    for (const name of relative(this.catalog, this.path).split('/')) {
      explainIfReadOnly(() => tolerate(['EEXIST'], () => fs.mkdirSync(join(parent, name), PRIVATE_FOLDER)));
      // Each time: whoever made the folder may have been killed before it was flushed.
      syncFolder(parent);
      parent = join(parent, name);
    }
    this.checkAccess();
  }

  checkAccess(): void {
    explainIfReadOnly(() => fs.accessSync(this.path, fs.constants.W_OK));
  }

  checkWritable(): void {
    refuseRootInUsersCatalog(this.catalog);
    refuseSymlinks(this.catalog, this.path);
  }

  isBehindSymlink(): boolean {
    return symlinkOnTheWay(this.catalog, this.path) !== undefined;
  }

  /** Removes what killed writers staged. One that was only paused fails, and has acknowledged nothing. */
  sweep(): void {
    for (const name of this.names((entry) => writerOfTemporary(entry) !== undefined))
      bestEffort(() => {
        const path = join(this.path, name);
        if (Date.now() - fs.lstatSync(path).mtimeMs > ABANDONED_AFTER_MS) fs.unlinkSync(path);
      });
  }
}

function explainIfReadOnly(write: () => void): void {
  try {
    write();
  } catch (error) {
    if (errnoOf(error) !== 'EROFS') throw error;
    throw new TenureError(
      'io',
      `The catalog is read-only here, as in a coding agent's sandbox, so nothing was written. ${USE_MCP_TOOLS}`,
    );
  }
}
