import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { addFile } from '../../../base/hash.js';

export const PACKAGE_FOLDER = /^(.*\/node_modules\/)?(@[^/]+\/)?[^/]+\//;
const LARGEST_SCRIPT_BYTES = 64 * 1024 * 1024;

/** `foreign`: its tool did not write these bytes. `unproven`: what it would be compared with is missing. */
export type Origin = 'tool' | 'foreign' | 'unproven';

/** Says who wrote a file. `name` is its path below the artifact. */
export type FileCheck = (name: string, path: Buffer) => Origin;

export function digestOf(path: Buffer, algorithm: string, encoding: 'hex' | 'base64url' = 'hex'): string {
  return addFile(createHash(algorithm), path).digest(encoding);
}

/** Whether `isKnown` accepts the digest that a file had in its download. */
export function wasDownloaded(
  path: Buffer,
  algorithm: string,
  isKnown: (digest: string) => boolean,
): boolean {
  if (isKnown(digestOf(path, algorithm))) return true;
  // Package managers take a carriage return out of the first line of a script that they make executable.
  const { mode, size } = fs.lstatSync(path);
  if (!(mode & 0o100) || size > LARGEST_SCRIPT_BYTES) return false;
  const original = fs.readFileSync(path, 'latin1').replace(/^(#!.*)\n/, '$1\r\n');
  return isKnown(createHash(algorithm).update(original, 'latin1').digest('hex'));
}
