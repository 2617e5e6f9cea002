import fs from 'node:fs';
import { join } from 'node:path';
import { errnoOf, ifPresent, TenureError } from '../base/errors.js';
import { pollDelayMs, sleep, throwIfAborted } from '../base/time.js';
import { formatDuration } from '../base/units.js';
import { refuseHalfApplied } from './half-applied.js';
import { refuseRootInUsersCatalog } from './owner.js';
import { ensureIgnoredFolder, privateFolder } from './paths.js';
import { FencedOut, Transaction } from './transaction.js';

const DEFAULT_LOCK_TIMEOUT_MS = 30_000;
const STALE_AFTER_MS = 4000;

export interface WriterOptions {
  /** How long to wait for the writer lock. Default: 30 seconds. */
  lockTimeoutMs?: number | undefined;
  /** Ends a wait early, with the error code `aborted`. */
  signal?: AbortSignal | undefined;
}

type Release = () => Promise<void>;

/**
 * Runs `write` as the catalog's only writer. The lock expires by age, so it only keeps writers from
 * colliding; the transaction's fence makes them correct. `write` must do all its reading itself,
 * because it runs again if this writer was fenced out.
 */
export async function withWriterLock<T>(
  catalog: string,
  options: WriterOptions,
  write: (transaction: Transaction) => T | Promise<T>,
): Promise<T> {
  const timeoutMs = options.lockTimeoutMs ?? DEFAULT_LOCK_TIMEOUT_MS;
  const lockPath = join(privateFolder(catalog), 'writer.lock');
  const startMs = performance.now();
  throwIfAborted(options.signal);
  refuseRootInUsersCatalog(catalog);
  refuseHalfApplied(catalog);

  for (;;) {
    // At every try, since `git clean` may take the folder at any time. Only a catalog that has gone is an error.
    ifPresent(() => ensureIgnoredFolder(privateFolder(catalog)));
    fs.statSync(catalog);
    expireIfFromTheFuture(lockPath);
    const release = await tryLock(lockPath);
    if (release) {
      try {
        return await Transaction.run(catalog, write);
      } catch (error) {
        if (!(error instanceof FencedOut)) throw error;
      } finally {
        // Releasing fails if the lock was taken over; the outcome stands, and a leftover lock expires.
        await Promise.allSettled([release()]);
      }
    }
    const waitedMs = performance.now() - startMs;
    if (waitedMs >= timeoutMs)
      throw new TenureError(
        'lock-timeout',
        `Another writer held ${lockPath} for ${formatDuration(timeoutMs)}. Nothing was changed. Retry, or raise --lock-timeout.`,
      );
    await sleep(pollDelayMs(waitedMs) * (0.25 + Math.random() / 2), options.signal);
  }
}

/** A clock that was set back leaves a lock that would not grow stale until the clock has caught up. */
function expireIfFromTheFuture(lockPath: string): void {
  const stat = fs.statSync(lockPath, { throwIfNoEntry: false });
  if (stat && stat.mtimeMs > Date.now() + STALE_AFTER_MS) ifPresent(() => fs.utimesSync(lockPath, 1, 1));
}

async function tryLock(lockPath: string): Promise<Release | undefined> {
  // Importing this hooks signals, which commands that only read, and keepers, must not do.
  const { default: lockfile } = await import('proper-lockfile');
  try {
    return await lockfile.lock(lockPath, {
      lockfilePath: lockPath,
      realpath: false,
      stale: STALE_AFTER_MS,
      // The default throws from a timer. The fence already stops a holder that lost the lock.
      onCompromised: () => undefined,
    });
  } catch (error) {
    // ENOENT comes when another waiter removes a stale lock at the same moment.
    if (errnoOf(error) === 'ELOCKED' || errnoOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}
