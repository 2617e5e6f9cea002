import fs from 'node:fs';
import { join } from 'node:path';
import { ifPresent, TenureError } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import { formatSize } from '../../base/units.js';
import { OTHER_FORMATS } from '../../catalog/walk.js';
import { SPEC_FILE_NAME } from '../../spec/defaults.js';
import { readSpecInput, type SpecInput, type SpecSource } from './spec-input.js';

const MAX_ENTRIES = 10_000;
const MAX_BYTES = 64 * 1024 * 1024;

/** `path` is relative to the bundle; a folder has no `file`. */
export interface BundleEntry {
  path: string;
  file: { bytes: Buffer; sha256: string; mode: number } | null;
}

/** A folder that holds `agent.kdl` and its assets, read once, so that what is hashed is what is published. */
export interface Bundle {
  spec: SpecInput;
  /** Parents come before what they hold. */
  assets: BundleEntry[];
  sha256: string;
}

/** Reads a bundle, or a lone spec as a bundle without assets. */
export async function readInput(source: SpecSource, signal: AbortSignal): Promise<Bundle> {
  const given = [source.spec, source.specFile, source.bundle].filter((value) => value !== undefined);
  if (given.length !== 1 || source.bundle === '')
    throw new TenureError('usage', 'Give either --spec FILE or --bundle DIR.');
  if (source.bundle !== undefined) return readBundle(source.bundle);
  const spec = await readSpecInput(source, signal);
  return { spec, assets: [], sha256: spec.sha256 };
}

/** With `followsLinkedSpec`, `agent.kdl` may be a symlink, as it may in a catalog. If it is one, so may the assets. */
export function readBundle(root: string, followsLinkedSpec = false): Bundle {
  const rootStat = ifPresent(() => fs.statSync(root));
  if (rootStat === undefined) throw new TenureError('not-found', `There is no folder ${root}.`);
  if (!rootStat.isDirectory()) throw invalid(`${root} is not a folder. For a single file, use --spec.`);
  const entries: BundleEntry[] = [];
  let totalBytes = 0;
  // Nix and stow link every file. Beside a plain spec, a link more likely leads to something that must not be copied.
  const followsLinks = followsLinkedSpec && fs.lstatSync(join(root, SPEC_FILE_NAME)).isSymbolicLink();

  const readFolder = (folder: string): void => {
    for (const name of fs.readdirSync(join(root, folder)).sort()) {
      const path = join(folder, name);
      if (path === '.git') continue;
      if (OTHER_FORMATS.has(path))
        throw invalid(`${join(root, path)} would be taken for a spec in the seat; rename it.`);
      const stat = (followsLinks ? fs.statSync : fs.lstatSync)(join(root, path));
      totalBytes += stat.isFile() ? stat.size : 0;
      if (entries.length >= MAX_ENTRIES || totalBytes > MAX_BYTES)
        throw invalid(
          `${root} holds more than ${MAX_ENTRIES} entries or ${formatSize(MAX_BYTES)}. Put large things in a plugin.`,
        );
      if (stat.isDirectory()) {
        entries.push({ path, file: null });
        readFolder(path);
      } else if (stat.isFile()) {
        const bytes = fs.readFileSync(join(root, path));
        entries.push({ path, file: { bytes, sha256: sha256(bytes), mode: stat.mode & 0o777 } });
      } else {
        const kind = stat.isSymbolicLink() ? 'a symlink' : 'a special file';
        throw invalid(`${join(root, path)} is ${kind}; a bundle holds only files and folders.`);
      }
    }
  };
  readFolder('');

  const spec = entries.find((entry) => entry.path === SPEC_FILE_NAME)?.file;
  if (!spec) throw invalid(`${root} holds no file named ${SPEC_FILE_NAME}.`);
  // Publishers pin this digest, so how it is made cannot change.
  const listing = entries.map(({ path, file }) =>
    file ? `${file.mode & 0o100 ? 'x' : 'f'} ${file.sha256} ${path}\0` : `d ${path}\0`,
  );
  return {
    spec: { label: join(root, SPEC_FILE_NAME), ...spec },
    assets: entries.filter((entry) => entry.path !== SPEC_FILE_NAME),
    sha256: sha256(listing.join('')),
  };
}

function invalid(message: string): TenureError {
  return new TenureError('invalid-bundle', message);
}
