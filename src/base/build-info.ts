import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

// The build fills this in; it is missing when the source runs as it is, under the tests.
declare const TENURE_BUILD:
  { version: string; specReaderDigest: string; clusterProtocol: string } | undefined;

// The launcher passes this to a bundle; the library has none.
declare const __cacheCodeOf: ((job: string) => void) | undefined;

export const BUILD =
  typeof TENURE_BUILD === 'undefined'
    ? { version: 'source', specReaderDigest: 'source', clusterProtocol: 'source' }
    : TENURE_BUILD;

/** A file that the build put beside the running bundle. */
export function builtFile(name: string): string {
  return join(dirname(fileURLToPath(import.meta.url)), name);
}

/** Code that is built apart, so that a command which does not need it never even parses it. */
export function loadBundle<Exports>(name: 'cluster' | 'dashboard' | 'mcp' | 'web'): Exports {
  return createRequire(import.meta.url)(builtFile(`${name}.cjs`)) as Exports;
}

/** Makes later runs of this job start faster, by keeping the code that V8 compiles for this one. */
export function cacheCodeOf(job: string): void {
  if (typeof __cacheCodeOf !== 'undefined') __cacheCodeOf(job);
}
