import fs from 'node:fs';
import { basename } from 'node:path';
import { listFolder, PRIVATE_FOLDER, replaceFile } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { ensureHostFolder, hostPath, identityOf, type Site } from '../../catalog/paths.js';

/** In characters, which may take four bytes each. */
const LONGEST_NAME = 50;

/** Keeps a file that render is about to drop a user's content from. The same bytes are kept once. */
export function keepReplaced(site: Site, busId: string, path: string, bytes: Buffer): string {
  ensureHostFolder(site, 'replaced', 'staging');
  const folder = hostPath(site, 'replaced', identityOf(site, busId));
  fs.mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER });
  const copy = `${folder}/${sha256(bytes).slice(0, 12)}-${[...basename(path)].slice(-LONGEST_NAME).join('')}`;
  replaceFile(copy, bytes, { durable: true, stagingFolder: hostPath(site, 'staging') });
  return copy;
}

export function listReplaced(site: Site): { busId: string; copy: string }[] {
  return listFolder(hostPath(site, 'replaced')).flatMap((identity) =>
    listFolder(hostPath(site, 'replaced', identity)).map((name) => ({
      busId: `${site.host}.${identity}`,
      copy: hostPath(site, 'replaced', identity, name),
    })),
  );
}
