import fs from 'node:fs';
import { join } from 'node:path';
import { ifPresent, TenureError } from '../../base/errors.js';
import { lstatIfPresent, makeFolder } from '../../base/files.js';
import { digestOnDisk } from '../../catalog/spec-file.js';
import type { Transaction } from '../../catalog/transaction.js';
import type { BundleEntry } from './bundle.js';

/** The agent's own history. A bundle may seed it, but never replaces any of it. */
export function isHistory(path: string): boolean {
  return /^(status|resources)(\/|$)/.test(path);
}

/** The assets that the seat does not hold yet. Throws, before anything is written, if one cannot go in. */
export function missingAssets(seat: string, assets: readonly BundleEntry[]): BundleEntry[] {
  const skippedFolders: string[] = [];
  return assets.filter(({ path, file }) => {
    if (skippedFolders.some((folder) => path.startsWith(folder))) return false;
    const target = join(seat, path);
    const stat = lstatIfPresent(target);
    if (stat === undefined) return true;
    const fits = file ? stat.isFile() : stat.isDirectory();
    if (isHistory(path) && !fits) skippedFolders.push(`${path}/`);
    if (isHistory(path)) return false;
    if (!fits)
      throw new TenureError(
        'invalid-bundle',
        `${target} is in the way of the bundle's ${file ? 'file' : 'folder'}; move it away.`,
      );
    return (
      file !== null && (digestOnDisk(target) !== file.sha256 || (stat.mode & 0o100) !== (file.mode & 0o100))
    );
  });
}

export function placeAssets(transaction: Transaction, seat: string, assets: readonly BundleEntry[]): void {
  for (const { path, file } of assets) {
    const target = join(seat, path);
    const allowed = (ifPresent(() => fs.statSync(target))?.mode ?? 0) | 0o700;
    // Writable even if the bundle lies in a read-only store. Others get only what both it and a file that it replaces give.
    if (file) transaction.write(target, file.bytes, (file.mode | 0o600) & allowed);
    else makeFolder(target);
  }
}
