import { createHash } from 'node:crypto';
import { addFile } from '../git/content.js';

/** `foreign`: its tool did not write these bytes. `unproven`: what it would be compared with is missing. */
export type Origin = 'tool' | 'foreign' | 'unproven';

/** Says who wrote a file. `name` is its path below the artifact. */
export type FileCheck = (name: string, path: Buffer) => Origin;

export function digestOf(path: Buffer, algorithm: string, encoding: 'hex' | 'base64url' = 'hex'): string {
  return addFile(createHash(algorithm), path).digest(encoding);
}
