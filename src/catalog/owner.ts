import fs from 'node:fs';
import { TenureError, tolerate } from '../base/errors.js';
import { hostPath, listHosts, privateFolder } from './paths.js';

/** Root could write, but the owner could not replace what it wrote. */
export function refuseRootInUsersCatalog(catalog: string, mayClaim = false): void {
  if (process.geteuid?.() !== 0) return;
  const state = fs.statSync(privateFolder(catalog), { throwIfNoEntry: false });
  const uid = state?.uid ?? (mayClaim ? 0 : fs.statSync(catalog).uid);
  // A user may publish into a catalog that root runs, as from outside a container.
  const isRunByRoot = (host: string): boolean =>
    tolerate(['ENOENT', 'ENOTDIR'], () => fs.statSync(hostPath({ catalog, host }, 'stamp.json')))?.uid === 0;
  if (uid === 0 || listHosts(catalog).some(isRunByRoot)) return;
  throw new TenureError(
    'wrong-user',
    `${catalog} belongs to the user with id ${uid}, whom files written by root would lock out. Nothing was changed. Run this as that user: sudo -u '#${uid}' tenure ...`,
  );
}
