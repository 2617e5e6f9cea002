import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { errnoOf, messageOf, TenureError } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import { MAX_SPEC_BYTES } from '../../spec/limits.js';

export interface SpecInput {
  /** How messages name it. */
  label: string;
  bytes: Buffer;
  sha256: string;
  /** Of the file that it was read from, if any. */
  mode?: number | undefined;
}

export interface SpecSource {
  /** The spec itself. */
  spec?: string | Uint8Array | undefined;
  /** A file to read it from; `-` is standard input. */
  specFile?: string | undefined;
}

export async function readSpecInput({ spec, specFile }: SpecSource): Promise<SpecInput> {
  if (spec !== undefined) {
    const bytes = Buffer.from(spec);
    return { label: '<spec>', bytes, sha256: sha256(bytes) };
  }
  if (!specFile) throw new TenureError('usage', '--spec is empty; give it a file.');

  const label = specFile === '-' ? '<stdin>' : specFile;
  const hash = createHash('sha256');
  const chunks: Buffer[] = [];
  let length = 0;
  let mode: number | undefined;
  try {
    const stat = specFile === '-' ? fs.fstatSync(0) : fs.statSync(specFile);
    if (stat.isFile()) mode = stat.mode & 0o777;
    // A stream, since the file may be a pipe, and may never end.
    for await (const chunk of (specFile === '-'
      ? process.stdin
      : fs.createReadStream(specFile)) as AsyncIterable<Buffer>) {
      hash.update(chunk);
      chunks.push(chunk);
      if ((length += chunk.length) > MAX_SPEC_BYTES) break;
    }
  } catch (error) {
    if (errnoOf(error) === 'ENOENT') throw new TenureError('not-found', `There is no file ${label}.`);
    throw new TenureError('io', `${label} cannot be read: ${messageOf(error)}`);
  }
  if (length > MAX_SPEC_BYTES)
    throw new TenureError(
      'invalid-spec',
      `${label} is larger than ${MAX_SPEC_BYTES / 1024} KiB, the limit for a spec.`,
    );
  return { label, bytes: Buffer.concat(chunks), sha256: hash.digest('hex'), mode };
}
