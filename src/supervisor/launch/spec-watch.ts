import { bestEffort } from '../../base/errors.js';
import { digestOnDisk } from '../../catalog/spec-file.js';
import type { ValidSpec } from './context.js';

const READ_SPEC_EVERY_MS = 250;

/** A retirement, or a corrected spec, must not wait for a slow server or hook. `check` looks at the spec at once. */
export async function whileSpecStands<T>(
  { path, sha256 }: ValidSpec,
  work: (signal: AbortSignal, check: () => void) => Promise<T>,
): Promise<T> {
  const unwanted = new AbortController();
  const check = (): void => {
    if (digestOnDisk(path) !== sha256) unwanted.abort(new Error('the spec has changed meanwhile'));
  };
  const timer = setInterval(() => bestEffort(check), READ_SPEC_EVERY_MS);
  try {
    return await work(unwanted.signal, check);
  } catch (error) {
    throw unwanted.signal.aborted ? unwanted.signal.reason : error;
  } finally {
    clearInterval(timer);
  }
}
