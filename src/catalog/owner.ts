import fs from 'node:fs';
import { TenureError } from '../base/errors.js';
import { privateFolder } from './paths.js';

/** Root could write, but the owner could not replace what it wrote. `.tenure/` belongs to whoever runs the catalog. */
export function refuseRootInUsersCatalog(catalog: string, mayClaim = false): void {
  if (process.geteuid?.() !== 0) return;
  const state = fs.statSync(privateFolder(catalog), { throwIfNoEntry: false });
  const uid = state?.uid ?? (mayClaim ? 0 : fs.statSync(catalog).uid);
  if (uid === 0) return;
  throw new TenureError(
    'wrong-user',
    `${catalog} belongs to the user with id ${uid}, whom files written by root would lock out. Nothing was changed. Run this as that user: sudo -u '#${uid}' tenure ...`,
  );
}
