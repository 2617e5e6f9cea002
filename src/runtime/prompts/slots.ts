import fs from 'node:fs';
import { join } from 'node:path';
import { errnoOf } from '../../base/errors.js';
import { listFolder, makeFolder, PRIVATE_FILE } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { hostPath, type Site } from '../../catalog/paths.js';

export const SLOT_MS = 3000;

/** Gives a moment at which no other agent that shares `limit` goes on. Each slot is a file, which only one can make. */
export function claimSlot(site: Site, limit: string, nowMs: number): number {
  const folder = hostPath(site, 'slots', sha256(limit).slice(0, 16));
  const first = Math.ceil(nowMs / SLOT_MS);
  makeFolder(folder);
  // Another keeper may have read the clock a little earlier.
  for (const name of listFolder(folder))
    if (Number(name) < first - 10) fs.rmSync(join(folder, name), { force: true });
  for (let slot = first; ; slot += 1)
    try {
      fs.writeFileSync(join(folder, String(slot)), '', { flag: 'wx', mode: PRIVATE_FILE });
      return slot * SLOT_MS;
    } catch (error) {
      if (errnoOf(error) !== 'EEXIST') throw error;
    }
}
