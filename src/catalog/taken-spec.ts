import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { bestEffort, ifPresent, tolerate } from '../base/errors.js';
import { lstatIfPresent, makeFolder, randomName, syncFolder, writeFile } from '../base/files.js';
import { confirmDeparture, seatKey } from './departures.js';
import { canonicalSpecPath, privateFolder } from './paths.js';
import { digestOnDisk } from './spec-file.js';
import { walkCatalog } from './walk.js';

/*
 * Editors and `git pull` take no lock, so the file that unpublish renames away may not be the one
 * that it proved. The name it gets holds all that is needed to check it after a crash.
 */

const TAKEN_NAME = /^taken\.([0-9a-f]{64})\.([0-9a-f]{64})$/;

export type Settlement =
  | { kind: 'deleted' }
  | { kind: 'kept'; /** Where the other bytes are now. */ path: string; sha256: string | null };

export function takenSpecName(catalog: string, specPath: string, expectedSha256: string): string {
  return `taken.${seatKey(catalog, specPath)}.${expectedSha256}`;
}

export function isTakenSpec(name: string): boolean {
  return TAKEN_NAME.test(name);
}

/** Beside the writer's folder, so that it outlasts that. */
export function keptNote(taken: string): string {
  return `${dirname(taken)}.kept`;
}

export function setAsideFolder(catalog: string): string {
  return join(privateFolder(catalog), 'set-aside');
}

/** Deletes the taken file if it is the expected one, else keeps it. Undefined if another writer did. */
export function settleTakenSpec(catalog: string, taken: string): Settlement | undefined {
  const [, key = '', expected] = TAKEN_NAME.exec(basename(taken)) ?? [];
  return ifPresent((): Settlement => {
    const stat = fs.lstatSync(taken);
    const actual = stat.isFile() ? digestOnDisk(taken) : null;
    if (actual === expected) {
      confirmDeparture(catalog, key, basename(dirname(taken)));
      ifPresent(() => fs.unlinkSync(taken));
      return { kind: 'deleted' };
    }
    bestEffort(() => writeFile(keptNote(taken), ''));
    return { kind: 'kept', path: linkBack(catalog, taken, key) ?? setAside(catalog, taken), sha256: actual };
  });
}

function linkBack(catalog: string, taken: string, key: string): string | undefined {
  const path = walkCatalog(catalog)
    .seats.map(({ host, identity }) => canonicalSpecPath(catalog, host, identity))
    .find((candidate) => seatKey(catalog, candidate) === key);
  if (path === undefined) return undefined;
  // Unlike a rename, a link never replaces a spec that has filled the seat since.
  tolerate(['EEXIST', 'EPERM'], () => fs.linkSync(taken, path));
  if (lstatIfPresent(path)?.ino !== fs.lstatSync(taken).ino) return undefined;
  syncFolder(dirname(path));
  ifPresent(() => fs.unlinkSync(taken));
  return path;
}

function setAside(catalog: string, taken: string): string {
  const path = join(setAsideFolder(catalog), `${randomName()}.kdl`);
  makeFolder(dirname(path));
  fs.renameSync(taken, path);
  syncFolder(dirname(path));
  return path;
}
