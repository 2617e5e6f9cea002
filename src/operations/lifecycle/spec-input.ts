import fs from 'node:fs';
import { addAbortSignal } from 'node:stream';
import { errnoOf, messageOf, TenureError } from '../../base/errors.js';
import { readUpTo } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { throwIfAborted, orAborted } from '../../base/time.js';
import { MAX_SPEC_BYTES } from '../../spec/limits.js';
import type { Values } from '../table/fields.js';
import type { SPEC_SOURCE } from './fields.js';

export interface SpecInput {
  /** How messages name it. */
  label: string;
  bytes: Buffer;
  sha256: string;
  /** Of the file that it was read from, if any. */
  mode?: number | undefined;
}

export type SpecSource = Values<typeof SPEC_SOURCE>;

export async function readSpecInput({ spec, specFile }: SpecSource, signal: AbortSignal): Promise<SpecInput> {
  if (spec !== undefined) {
    const bytes = Buffer.from(spec);
    return { label: '<spec>', bytes, sha256: sha256(bytes) };
  }
  if (!specFile) throw new TenureError('usage', '--spec is empty; give it a file.');

  const label = specFile === '-' ? '<stdin>' : specFile;
  let bytes: Buffer;
  let mode: number | undefined;
  try {
    const stat = specFile === '-' ? fs.fstatSync(0) : fs.statSync(specFile);
    if (stat.isFile()) mode = stat.mode & 0o777;
    // A stream, since the file may be a pipe, and may never end.
    const stream = addAbortSignal(signal, specFile === '-' ? process.stdin : fs.createReadStream(specFile));
    // A named pipe that has no writer yet does not open, and so its stream cannot end.
    bytes = await orAborted(readUpTo(MAX_SPEC_BYTES, stream), signal);
  } catch (error) {
    throwIfAborted(signal);
    if (errnoOf(error) === 'ENOENT') throw new TenureError('not-found', `There is no file ${label}.`);
    throw new TenureError('io', `${label} cannot be read: ${messageOf(error)}`);
  }
  if (bytes.length > MAX_SPEC_BYTES)
    throw new TenureError(
      'invalid-spec',
      `${label} is larger than ${MAX_SPEC_BYTES / 1024} KiB, the limit for a spec.`,
    );
  return { label, bytes, sha256: sha256(bytes), mode };
}
