import fs from 'node:fs';
import { basename } from 'node:path';
import { tolerate } from '../../../base/errors.js';
import { blobIdOf } from './content.js';
import { bytesOf, filesBelow, type IndexEntry, type RawName } from './index-entries.js';

/* People keep their own files in a `dist` too, and nothing shows whether a built one was edited. */

export interface Checkout {
  root: string;
  index: Map<RawName, IndexEntry>;
  /** The main checkout, which gc never removes. */
  main: string | undefined;
}

/** The files below `name`, if that is a `dist`, whose bytes are in git or in the main checkout too. */
export function findCopies(checkout: Checkout, name: RawName): RawName[] {
  if (basename(name) !== 'dist') return [];
  const { root, index } = checkout;
  const trackedIds = new Set([...index.values()].map(({ objectId }) => objectId));
  const [sample = ''] = trackedIds;
  return filesBelow(root, name).filter((file) => {
    const id = blobIdOf(bytesOf(root, file), sample);
    return trackedIds.has(id) || idInMain(checkout, file, sample) === id;
  });
}

/** A symlink there may lead back to the very file that is judged. */
function idInMain({ main }: Checkout, name: RawName, sample: string): string | undefined {
  if (main === undefined) return undefined;
  const path = bytesOf(main, name);
  const real = tolerate(['ENOENT', 'ENOTDIR', 'ELOOP'], () => fs.realpathSync.native(path, 'buffer'));
  return real?.equals(path) && fs.lstatSync(path).isFile() ? blobIdOf(path, sample) : undefined;
}
