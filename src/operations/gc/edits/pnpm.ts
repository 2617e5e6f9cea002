import { join } from 'node:path';
import { ifPresent } from '../../../base/errors.js';
import { lstatIfPresent, textIfPresent } from '../../../base/files.js';
import { type FileCheck, PACKAGE_FOLDER, wasDownloaded } from './check.js';

/** Looks each file up in pnpm's store, which names it by its hash. Undefined unless pnpm installed this `node_modules`. */
export function checkForPnpm(artifact: string): FileCheck | undefined {
  const record = textIfPresent(join(artifact, '.modules.yaml'));
  if (record === undefined) return undefined;
  // It is YAML or JSON, by release.
  const store = /^\s*"?storeDir"?:\s+(?:>-\s+)?["']?(\/.*?)["']?,?$/m.exec(record)?.[1];
  const isInStore = (digest: string): boolean => {
    if (store === undefined) return false;
    const stored = join(store, 'files', digest.slice(0, 2), digest.slice(2));
    return [stored, `${stored}-exec`].some((one) => lstatIfPresent(one));
  };
  const isStored = (path: Buffer): boolean =>
    ifPresent(() => wasDownloaded(path, 'sha512', isInStore)) === true;
  return (name, path) => {
    if (name === '.pnpm/lock.yaml' || isStored(path)) return 'tool';
    const folder = PACKAGE_FOLDER.exec(name)?.[0];
    if (folder === undefined) return 'foreign';
    return isStored(Buffer.from(join(artifact, folder, 'package.json'))) ? 'foreign' : 'unproven';
  };
}
