import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

// The build fills this in; it is missing when the source runs as it is, under the tests.
declare const TENURE_BUILD: { version: string; specReaderDigest: string } | undefined;

export const BUILD =
  typeof TENURE_BUILD === 'undefined' ? { version: 'source', specReaderDigest: 'source' } : TENURE_BUILD;

/** A file that the build put beside the running bundle. */
export function builtFile(name: string): string {
  return join(dirname(fileURLToPath(import.meta.url)), name);
}
