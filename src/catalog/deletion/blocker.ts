import fs from 'node:fs';
import { listMountPoints } from '../../platform/mounts.js';
import type { OpenPaths } from '../../platform/open-paths.js';

/** Why something may not be deleted now, with the class of `gc` that this puts it in. */
export interface DeletionBlocker {
  class: 'safe_after_closeout' | 'retain' | 'unknown';
  reason: string;
  /** Set if it is only a grace that has not ended; ISO 8601. */
  graceEndsAt?: string;
}

export const inUse = (reason: string): DeletionBlocker => ({ class: 'safe_after_closeout', reason });
export const retained = (reason: string): DeletionBlocker => ({ class: 'retain', reason });
export const unknown = (reason: string): DeletionBlocker => ({ class: 'unknown', reason });

export function withinGrace(what: string, sinceMs: number, graceMs: number): DeletionBlocker[] {
  const endsMs = sinceMs + graceMs;
  if (graceMs === 0 || endsMs <= Date.now()) return [];
  const graceEndsAt = graceEnd(sinceMs, graceMs);
  return [{ ...retained(`${what}, but its grace (--grace) lasts until ${graceEndsAt}`), graceEndsAt }];
}

/** ISO 8601. */
export function graceEnd(sinceMs: number, graceMs: number): string {
  return new Date(Math.min(sinceMs + graceMs, 8.64e15)).toISOString();
}

export function describeDeletionBlockers(blockers: readonly DeletionBlocker[]): string {
  return blockers.map(({ reason }) => reason).join('; ');
}

/* Reasons not to delete a path, whatever it holds. */

export function placeBlockers(path: string): DeletionBlocker[] {
  if (fs.lstatSync(path).isSymbolicLink()) return [unknown('it is a symlink')];
  const real = fs.realpathSync.native(path);
  if (real !== path) return [unknown(`a symlink on the way to it leads to ${real}`)];
  return listMountPoints()
    .filter((mount) => mount === path || mount.startsWith(`${path}/`))
    .map((mount) => unknown(`${mount} is a mount point`));
}

export function openFileBlockers(path: string, openPaths: OpenPaths): DeletionBlocker[] {
  return openPaths.usersOf(path).map(inUse);
}
