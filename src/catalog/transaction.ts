import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { bestEffort, errnoOf, errorOf, ifPresent, tolerate } from '../base/errors.js';
import {
  keepGroup,
  listFolder,
  listIfFolder,
  lstatIfPresent,
  makeFolderDurably,
  PRIVATE_FOLDER,
  randomName,
  syncFolder,
  writeDurably,
} from '../base/files.js';
import { removeStaged } from '../platform/remove-tree.js';
import {
  type AssetDigests,
  confirmDeparture,
  departuresFolder,
  encodeDeparture,
  openDepartures,
  ownFilesIn,
  seatKey,
} from './departures.js';
import { privateFolder } from './paths.js';
import { digestOnDisk, type SpecBytes } from './spec-file.js';
import { isTakenSpec, keptNote, type Settlement, settleTakenSpec, takenSpecName } from './taken-spec.js';

/** What this writer read is stale, so it must start over: a later writer removed its folder, or an editor saved. */
export class FencedOut extends Error {}

const MAX_SWEEP_ROUNDS = 100;

function transactionsFolder(catalog: string): string {
  return join(privateFolder(catalog), 'txn');
}

/**
 * The writer's fence. Every commit is one rename out of or into a folder that the next writer
 * removes before it reads anything, so a writer that read stale facts cannot commit.
 */
export class Transaction {
  private constructor(
    private readonly catalog: string,
    private readonly folder: string,
  ) {}

  static async run<T>(catalog: string, write: (transaction: Transaction) => T | Promise<T>): Promise<T> {
    const parent = transactionsFolder(catalog);
    const name = randomName();
    const isMade = ifPresent(() => {
      tolerate(['EEXIST'], () => fs.mkdirSync(parent, PRIVATE_FOLDER));
      // Created once only: creating it again would undo the fence.
      fs.mkdirSync(join(parent, name), PRIVATE_FOLDER);
      return true;
    });
    if (!isMade) throw new FencedOut();
    try {
      for (const other of listFolder(parent)) if (other !== name) sweep(catalog, join(parent, other));
      return await write(new Transaction(catalog, join(parent, name)));
    } finally {
      bestEffort(() => sweep(catalog, join(parent, name)));
    }
  }

  write(path: string, bytes: Uint8Array | string, mode?: number): void {
    this.commit(this.stage(path, bytes, mode), path);
  }

  /** Replaces the spec that was read as `before`, keeping its mode. Others get no access that `sourceMode` denies. */
  writeSpec(path: string, bytes: Uint8Array, before: SpecBytes | undefined, sourceMode?: number): void {
    const staged = this.stage(path, bytes, before?.mode);
    if (sourceMode !== undefined)
      this.fenced(() => fs.chmodSync(staged, fs.statSync(staged).mode & (sourceMode | 0o700)), staged);
    // An editor takes no lock. If it saved while this writer worked, the writer starts over.
    if (digestOnDisk(path) !== (before?.sha256 ?? null)) throw new FencedOut();
    this.commit(staged, path);
  }

  /** Makes `path` a symlink to `target`. */
  link(path: string, target: string): void {
    const staged = join(this.folder, randomName());
    this.fenced(() => fs.symlinkSync(target, staged), this.folder);
    this.commit(staged, path);
  }

  /** Moves a file or folder in here, where it is deleted by this writer or the next. */
  discard(path: string): void {
    this.fenced(() => fs.renameSync(path, join(this.folder, randomName())), this.folder);
  }

  /** Like `discard`, but passes the folder on to `bin`, so that it can be deleted once the lock is free. */
  discardInto(path: string, bin: string): void {
    const taken = join(this.folder, randomName());
    this.fenced(() => fs.renameSync(path, taken), this.folder);
    // If this fails, the folder is deleted along with the transaction.
    bestEffort(() => fs.renameSync(taken, bin));
  }

  /** Removes a spec if it still holds the expected bytes; other bytes are put back or set aside. */
  removeSpec(path: string, expectedSha256: string, assets: AssetDigests = []): Settlement {
    this.draftDeparture(path, assets);
    const taken = join(this.folder, takenSpecName(this.catalog, path, expectedSha256));
    this.fenced(() => fs.renameSync(path, taken), this.folder);
    syncFolder(dirname(path));
    const settlement = settleTakenSpec(this.catalog, taken);
    // The next writer may have settled it first. If that one kept the bytes, it left a note.
    const wasKept = lstatIfPresent(keptNote(taken));
    fs.rmSync(keptNote(taken), { force: true });
    return settlement ?? (wasKept ? { kind: 'kept', path, sha256: digestOnDisk(path) } : { kind: 'deleted' });
  }

  /** For an unpublish that finds the spec deleted by hand. A repeat changes nothing. */
  noteDeparture(specPath: string, assets: AssetDigests): void {
    const key = seatKey(this.catalog, specPath);
    if (openDepartures(this.catalog, key).length > 0) return;
    this.draftDeparture(specPath, assets);
    confirmDeparture(this.catalog, key, basename(this.folder));
  }

  /** It counts once the spec is found to be the expected one, whoever settles that. */
  private draftDeparture(specPath: string, assets: AssetDigests): void {
    const folder = departuresFolder(this.catalog, seatKey(this.catalog, specPath));
    makeFolderDurably(folder);
    const draft = join(folder, `${Date.now()}-${basename(this.folder)}.draft`);
    const seat = dirname(specPath);
    // An inbox that cannot be read, or no room for the list, must not keep an agent published.
    if (errorOf(() => this.write(draft, encodeDeparture(seat, ownFilesIn(seat), assets))))
      this.write(draft, '');
  }

  private stage(path: string, bytes: Uint8Array | string, mode: number | undefined): string {
    const staged = join(this.folder, randomName());
    this.fenced(() => writeDurably(staged, bytes, mode), this.folder);
    if (mode !== undefined) this.fenced(() => keepGroup(staged, path), staged);
    return staged;
  }

  private commit(staged: string, path: string): void {
    this.fenced(() => fs.renameSync(staged, path), staged);
    syncFolder(dirname(path));
  }

  /** ENOENT means fenced out if it is `ours` that has gone, and not the other path. */
  private fenced(step: () => void, ours: string): void {
    try {
      step();
    } catch (error) {
      if (errnoOf(error) === 'ENOENT' && lstatIfPresent(ours) === undefined) throw new FencedOut();
      throw error;
    }
  }
}

/** Removes a writer's folder. Its owner may still be adding to it, so only `rmdir` counts as done. */
function sweep(catalog: string, folder: string): void {
  for (let round = 1; ; round += 1) {
    try {
      for (const name of fs.readdirSync(folder)) {
        if (isTakenSpec(name)) settleTakenSpec(catalog, join(folder, name));
        else removeStaged(join(folder, name));
      }
      fs.rmdirSync(folder);
      return;
    } catch (error) {
      // A file here, such as .DS_Store, is nobody's fence.
      if (errnoOf(error) === 'ENOTDIR') return;
      if (errnoOf(error) === 'ENOENT' && lstatIfPresent(folder) === undefined) return;
      if (!['ENOENT', 'ENOTEMPTY'].includes(errnoOf(error) ?? '') || round === MAX_SWEEP_ROUNDS) throw error;
    }
  }
}

function takenSpecs(catalog: string): string[] {
  const parent = transactionsFolder(catalog);
  return listFolder(parent).flatMap((writer) =>
    listIfFolder(join(parent, writer))
      .filter(isTakenSpec)
      .map((name) => join(parent, writer, name)),
  );
}

/** Whether an unpublish, possibly a dead one, holds a spec that it has not checked yet. */
export function hasUnsettledSpecs(catalog: string): boolean {
  return takenSpecs(catalog).length > 0;
}

/** Checks them for it, which needs no lock. */
export function settleTakenSpecs(catalog: string): void {
  for (const taken of takenSpecs(catalog)) settleTakenSpec(catalog, taken);
}
