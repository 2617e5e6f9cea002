import fs from 'node:fs';
import { basename } from 'node:path';
import { errnoOf, errorOf } from '../base/errors.js';
import { folderIdentity } from './marks.js';

/** For the rest of this process's life, which it does not lengthen. */
export function watchFolder(path: string, onEvent: () => void, onFailure: (error: Error) => void): void {
  const failure = errorOf(() => fs.watch(path, { persistent: false }, onEvent).on('error', onFailure));
  if (failure) onFailure(failure);
}

/**
 * Plain watches on folders; Node's recursive watch goes deaf once a file is renamed over.
 * An event is only a reason to check again, so a watch that fails costs time and nothing else.
 */
export class FolderWatches {
  private readonly watches = new Map<string, { watcher: fs.FSWatcher; folder: string; isWanted: boolean }>();

  constructor(private readonly onFailure: (path: string, error: Error) => void) {}

  /** `onEvent` gets the entry's name, or null if the folder itself was moved or removed. */
  watch(path: string, onEvent: (name: string | null, isRename: boolean) => void): void {
    const failure = errorOf(() => {
      const folder = folderIdentity(path);
      const known = this.watches.get(path);
      if (known?.folder === folder) return void (known.isWanted = true);
      // No event tells that a folder further up was replaced, or that a link on the way leads elsewhere.
      known?.watcher.close();
      this.watches.delete(path);
      const watcher = fs.watch(path, (type, name) => {
        const isRename = type === 'rename';
        // A watch stays with the old folder when a new one takes its name.
        const isOwnName = isRename && name === basename(path);
        if (isOwnName) this.drop(path);
        else if (isRename) this.drop(`${path}/${name}`);
        onEvent(isOwnName ? null : name, isRename);
      });
      watcher.on('error', () => this.drop(path));
      this.watches.set(path, { watcher, folder, isWanted: true });
    });
    if (failure && !['ENOENT', 'ENOTDIR', 'EACCES'].includes(errnoOf(failure) ?? ''))
      this.onFailure(path, failure);
  }

  /** Closes the watches that were not asked for again since the last call. */
  dropUnwanted(): void {
    for (const [path, watch] of this.watches) {
      if (watch.isWanted) watch.isWanted = false;
      else this.drop(path);
    }
  }

  close(): void {
    for (const { watcher } of this.watches.values()) watcher.close();
    this.watches.clear();
  }

  private drop(path: string): void {
    if (!this.watches.has(path)) return;
    for (const [other, { watcher }] of this.watches) {
      if (other !== path && !other.startsWith(`${path}/`)) continue;
      watcher.close();
      this.watches.delete(other);
    }
  }
}
