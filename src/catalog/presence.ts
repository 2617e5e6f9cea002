import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { bestEffort, ifPresent, tolerate } from '../base/errors.js';
import { makeFolder, replaceFile, temporaryName, withDescriptor, writeFile } from '../base/files.js';
import type { AgentId } from '../spec/place.js';
import { type Declarations, seatOf } from './declarations.js';
import { readSpecFile } from './spec-file.js';

export const SETTABLE_PRESENCES = ['available', 'busy', 'away', 'dnd', 'offline'] as const;
export type SettablePresence = (typeof SETTABLE_PRESENCES)[number];
export type Presence = SettablePresence | 'unknown';

const STALE_AFTER_MS = 15 * 60_000;
const RENEW_AFTER_MS = 5 * 60_000;
const RENEW_FLAGS = fs.constants.O_RDWR | fs.constants.O_NONBLOCK | fs.constants.O_NOFOLLOW;

export function statusPath(declarations: Declarations, id: AgentId): string {
  return join(seatOf(declarations, id), 'status');
}

/** st2 reads a word that it does not know as `offline`. */
export function readPresence(path: string, ifUnrecognised: Presence = 'unknown'): Presence {
  const stat = ifPresent(() => fs.statSync(path));
  if (stat === undefined) return 'offline';
  if (!stat.isFile() || Date.now() - stat.mtimeMs > STALE_AFTER_MS) return 'unknown';
  const word = readSpecFile(path, 'cut').bytes.toString().trim();
  return SETTABLE_PRESENCES.find((known) => known === word) ?? ifUnrecognised;
}

export function writePresence(path: string, presence: SettablePresence): void {
  makeFolder(dirname(path));
  replaceFile(path, `${presence}\n`);
}

/** Keeps a word from expiring, except `dnd`, which gives way to `available`. False if there is no file. */
export function renewPresence(path: string): boolean {
  const stat = fs.lstatSync(path, { throwIfNoEntry: false });
  if (!stat?.isFile() || Date.now() - stat.mtimeMs < RENEW_AFTER_MS) return stat !== undefined;
  // `status --set` puts a new file in place, so what is done to the open one cannot undo it.
  withDescriptor(path, RENEW_FLAGS, (fd) => {
    const bytes = Buffer.alloc(64);
    const word = bytes.toString('utf8', 0, fs.readSync(fd, bytes)).trim();
    const now = new Date();
    if (word !== 'dnd' && SETTABLE_PRESENCES.some((known) => known === word)) fs.futimesSync(fd, now, now);
    if (word === 'dnd' && now.getTime() - fs.fstatSync(fd).mtimeMs > STALE_AFTER_MS)
      fs.ftruncateSync(fd, fs.writeSync(fd, 'available\n', 0));
  });
  return true;
}

/** Writes `available`, unless someone has set a word meanwhile. */
export function startPresence(path: string): void {
  const staged = join(dirname(path), temporaryName());
  try {
    writeFile(staged, 'available\n');
    tolerate(['EEXIST'], () => fs.linkSync(staged, path));
  } finally {
    bestEffort(() => fs.unlinkSync(staged));
  }
}
