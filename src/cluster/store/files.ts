import * as v from 'valibot';
import { sha256 } from '../../base/hash.js';
import { PATH_IN_SEAT } from '../../catalog/departures.js';
import type { BundleEntry } from '../../operations/lifecycle/bundle.js';

/** A file or folder of a seat, as JSON. */
export const PACKED_FILE = v.object({
  path: PATH_IN_SEAT,
  /** Null for a folder. */
  file: v.nullable(v.object({ base64: v.string(), mode: v.number() })),
});
export type PackedFile = v.InferOutput<typeof PACKED_FILE>;

export function pack({ path, file }: BundleEntry): PackedFile {
  return { path, file: file && { base64: file.bytes.toString('base64'), mode: file.mode } };
}

export function unpack({ path, file }: PackedFile): BundleEntry {
  const bytes = Buffer.from(file?.base64 ?? '', 'base64');
  return { path, file: file && { bytes, sha256: sha256(bytes), mode: file.mode } };
}

/** The paths at which two lists differ. As in a bundle's digest, only the owner's right to execute counts of the mode. */
export function differingPaths(before: PackedFile[], after: PackedFile[]): string[] {
  const essence = ({ file }: PackedFile): string => JSON.stringify([file?.base64, (file?.mode ?? 0) & 0o100]);
  const [old, next] = [before, after].map((files) => new Map(files.map((one) => [one.path, essence(one)])));
  const paths = new Set([...after, ...before].map(({ path }) => path));
  return [...paths].filter((path) => old?.get(path) !== next?.get(path));
}
