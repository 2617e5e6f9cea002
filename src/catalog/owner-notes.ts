import fs from 'node:fs';
import * as v from 'valibot';
import { TenureError } from '../base/errors.js';
import { listFolder, lstatIfPresent, replaceFile } from '../base/files.js';
import { StoredFormat } from '../base/json.js';
import { ensureHostFolder, hostPath, identityOf, type Site } from './paths.js';
import type { Transaction } from './transaction.js';

/** Whose an agent is, for when its spec is deleted or broken. It is written before the agent's first launch. */
const NOTE = v.object({
  owner: v.string(),
  atMs: v.number(),
  /** Nothing of it runs. The note stays so that `rm` of its owner finds its worktree. */
  isUnpublished: v.boolean(),
});
export type OwnerNote = v.InferOutput<typeof NOTE>;

const FORMAT = new StoredFormat(1, NOTE);

function pathOf(site: Site, busId: string): string {
  return hostPath(site, 'owners', identityOf(site, busId));
}

export function listNoted(site: Site): string[] {
  return listFolder(hostPath(site, 'owners')).map((identity) => `${site.host}.${identity}`);
}

export function readOwnerNote(site: Site, busId: string): OwnerNote | undefined {
  const stored = FORMAT.read(pathOf(site, busId));
  if (stored === 'damaged')
    throw new TenureError(
      'io',
      `${pathOf(site, busId)} is damaged, so the owner of ${busId} is unknown. If it has none, delete it.`,
    );
  return stored === 'missing' ? undefined : stored;
}

/** With a transaction, a writer that was paused cannot touch the note of the next agent of that name. */
export function noteOwner(
  site: Site,
  busId: string,
  owner: string,
  isUnpublished: boolean,
  transaction?: Transaction,
): void {
  const path = pathOf(site, busId);
  const known = FORMAT.read(path);
  if (typeof known === 'object' && known.owner === owner && known.isUnpublished === isUnpublished) return;
  const text = FORMAT.encode({ owner, atMs: Date.now(), isUnpublished });
  ensureHostFolder(site, 'owners', 'staging');
  if (transaction) transaction.write(path, text);
  else replaceFile(path, text, { durable: true, stagingFolder: hostPath(site, 'staging') });
}

export function forgetOwner(site: Site, busId: string, transaction?: Transaction): void {
  const path = pathOf(site, busId);
  if (!lstatIfPresent(path)) return;
  if (transaction) transaction.discard(path);
  else fs.rmSync(path, { force: true });
}
