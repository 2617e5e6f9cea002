import fs from 'node:fs';
import { askGit } from './ask.js';

/** A path below a checkout, with one character for each byte, since git's paths need not be UTF-8. */
export type RawName = string;

export interface IndexEntry {
  name: RawName;
  objectId: string;
  isSubmodule: boolean;
  /** It is marked `assume-unchanged` or `skip-worktree`. */
  isUnwatched: boolean;
}

export function bytesOf(root: string, name: RawName): Buffer {
  return Buffer.concat([Buffer.from(`${root}/`), Buffer.from(name, 'latin1')]);
}

/** For messages. It names the file only if the name is UTF-8. */
export function readable(name: RawName): string {
  return Buffer.from(name, 'latin1').toString();
}

/** The records of a git command that was given `-z`. */
export async function rawRecords(root: string, words: string[]): Promise<string[]> {
  return (await askGit(root, words)).stdout.toString('latin1').split('\0').filter(Boolean);
}

export async function readIndex(root: string): Promise<Map<RawName, IndexEntry>> {
  const records = await rawRecords(root, ['ls-files', '-z', '-v', '--stage']);
  return new Map(
    records.map((record) => {
      const [flag = '', mode, objectId = ''] = record.split(' ', 3);
      const name = record.slice(record.indexOf('\t') + 1);
      return [name, { name, objectId, isSubmodule: mode === '160000', isUnwatched: /[a-zS]/.test(flag) }];
    }),
  );
}

/** The regular files at or below `name`. Follows no symlink. */
export function filesBelow(root: string, name: RawName): RawName[] {
  const path = bytesOf(root, name);
  const stat = fs.lstatSync(path);
  if (!stat.isDirectory()) return stat.isFile() ? [name] : [];
  return fs.readdirSync(path, 'latin1').flatMap((child) => filesBelow(root, `${name}/${child}`));
}
