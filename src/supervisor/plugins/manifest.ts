import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { basename } from 'node:path';
import * as v from 'valibot';
import { tolerate } from '../../base/errors.js';
import { addFile, sha256 } from '../../base/hash.js';
import { StoredFormat, verbatim } from '../../base/json.js';
import { GENERATION_DIGITS } from './layout.js';

export const MANIFEST_NAME = '.tenure-manifest.json';

/** A generation's name is a hash of these, so their fields and order can never change. */
const ENTRY = v.variant('type', [
  v.object({ path: v.string(), type: v.picklist(['folder', 'special']) }),
  v.object({ path: v.string(), type: v.literal('link'), target: v.string() }),
  v.object({
    path: v.string(),
    type: v.literal('file'),
    size: v.number(),
    executable: v.boolean(),
    sha256: v.string(),
  }),
]);

const MANIFEST = v.object({
  entries: verbatim(v.array(ENTRY)),
  /** Each entry's inode and change time when it was hashed. A file that still has both is not read again. */
  stamps: v.array(v.string()),
});

export type Entry = v.InferOutput<typeof ENTRY>;
export type Manifest = v.InferOutput<typeof MANIFEST>;

export const MANIFEST_FORMAT = new StoredFormat(1, MANIFEST);

export interface Found {
  /** Relative to the root. */
  path: string;
  stat: fs.Stats;
}

/** Tools write these beside the code that they run, which must not count as damage. */
function isNoPartOfPlugin(path: string): boolean {
  return path === MANIFEST_NAME || path === '.git' || /(^|\/)(__pycache__|node_modules\/\.cache)$/.test(path);
}

/** Everything below `root`, each folder before its content, in an order that no locale changes. */
export function walkPlugin(root: string, prefix = '', found: Found[] = []): Found[] {
  for (const name of fs.readdirSync(`${root}/${prefix}`).sort()) {
    const path = prefix + name;
    if (isNoPartOfPlugin(path)) continue;
    const stat = fs.lstatSync(`${root}/${path}`);
    found.push({ path, stat });
    if (stat.isDirectory()) walkPlugin(root, `${path}/`, found);
  }
  return found;
}

/** Nobody can set a ctime back, so no write goes unnoticed. */
export function stampOf({ ino, ctimeMs }: fs.Stats): string {
  return `${ino} ${ctimeMs}`;
}

export function toEntry(
  root: string,
  { path, stat }: Found,
  hash: (file: string) => string = hashFile,
): Entry {
  if (stat.isDirectory()) return { path, type: 'folder' };
  if (stat.isSymbolicLink()) return { path, type: 'link', target: fs.readlinkSync(`${root}/${path}`) };
  if (!stat.isFile()) return { path, type: 'special' };
  const executable = (stat.mode & 0o100) !== 0;
  return { path, type: 'file', size: stat.size, executable, sha256: hash(`${root}/${path}`) };
}

export function hashFile(path: string): string {
  return addFile(createHash('sha256'), path, 0).digest('hex');
}

export function generationOf(entries: Entry[]): string {
  return sha256(JSON.stringify(entries)).slice(0, GENERATION_DIGITS);
}

/** The proof that a folder is a generation: it is no symlink, and its manifest hashes to its name. */
export function readManifest(folder: string): Manifest | undefined {
  const path = `${folder}/${MANIFEST_NAME}`;
  const isThere = tolerate(
    ['ENOENT'],
    () => fs.lstatSync(folder).isDirectory() && fs.lstatSync(path).isFile(),
  );
  const stored = isThere ? MANIFEST_FORMAT.read(path) : 'missing';
  if (typeof stored === 'string') return undefined;
  return generationOf(stored.entries) === basename(folder) ? stored : undefined;
}
