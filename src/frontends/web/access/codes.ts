import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import * as v from 'valibot';
import { ifPresent } from '../../../base/errors.js';
import { listFolder, makeFolder, replaceFile } from '../../../base/files.js';
import { sha256 } from '../../../base/hash.js';
import { StoredFormat } from '../../../base/json.js';
import type { Server } from '../../../catalog/servers.js';

export const CODE_LASTS_MINUTES = 10;

const FORMAT = new StoredFormat(1, v.object({ expiresAt: v.string(), isReadOnly: v.boolean() }));

export interface SignInLink {
  /** It signs one browser in. */
  link: string;
  /** ISO 8601. */
  expiresAt: string;
  isReadOnly: boolean;
}

/** The code stands after the `#`, so that no front logs it, and no chat's preview of the link uses it up. */
export function makeLink(folder: string, { url, isReadOnly }: Server): SignInLink {
  makeFolder(folder);
  for (const name of listFolder(folder).filter((one) => one.endsWith('.json')))
    if (!readIfValid(join(folder, name))) ifPresent(() => fs.unlinkSync(join(folder, name)));
  const code = randomBytes(16).toString('base64url');
  const expiresAt = new Date(Date.now() + CODE_LASTS_MINUTES * 60_000).toISOString();
  replaceFile(pathOf(folder, code), FORMAT.encode({ expiresAt, isReadOnly }));
  return { link: `${url}/#code=${code}`, expiresAt, isReadOnly };
}

/** Uses a code up. Of two who bring the same one, only the one who unlinks its file gets an answer. */
export function redeem(folder: string, code: string): { isReadOnly: boolean } | undefined {
  const path = pathOf(folder, code);
  const stored = readIfValid(path);
  return stored && ifPresent(() => (fs.unlinkSync(path), stored));
}

function readIfValid(path: string): { isReadOnly: boolean } | undefined {
  const stored = FORMAT.read(path);
  return typeof stored !== 'string' && Date.parse(stored.expiresAt) > Date.now() ? stored : undefined;
}

function pathOf(folder: string, code: string): string {
  return join(folder, `${sha256(code)}.json`);
}
