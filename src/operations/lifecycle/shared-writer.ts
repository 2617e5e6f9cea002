import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import { gathering } from '../../base/gather.js';
import { remembered } from '../../base/memory.js';
import { FencedOut, type Transaction } from '../../catalog/transaction.js';
import { withWriterLock, type WriterOptions } from '../../catalog/writer-lock.js';
import type { SpecReader } from '../../runtime/observe/discover.js';

/** Runs its part of a write alone, and lets the timer that keeps the lock fresh run before that. */
export type Alone = <T>(part: () => T | Promise<T>) => Promise<T>;

interface Write {
  options: WriterOptions;
  run: (transaction: Transaction, alone: Alone) => Promise<unknown>;
  outcome?: PromiseSettledResult<unknown>;
}

const writers = new WeakMap<SpecReader, (write: Write) => Promise<void>>();

/**
 * Like `withWriterLock`, but one command's writes that come together share a turn at the lock. They run side by side,
 * so that they can share their reads too. Each has its own outcome.
 */
export async function withSharedLock<T>(
  reader: SpecReader,
  options: WriterOptions,
  run: (transaction: Transaction, alone: Alone) => Promise<T>,
): Promise<T> {
  const write: Write = { options, run };
  const writer = remembered(writers, reader, () =>
    gathering((writes) => writeAll(reader.site.catalog, writes)),
  );
  const [shared] = await Promise.allSettled([writer(write)]);
  const outcome = write.outcome ?? shared;
  if (outcome.status === 'rejected') throw outcome.reason;
  return outcome.value as T;
}

function writeAll(catalog: string, writes: [Write, ...Write[]]): Promise<void> {
  const limit = pLimit(1);
  const alone: Alone = (part) => limit(() => setImmediate().then(part));
  const open = (): Write[] => writes.filter(({ outcome }) => !outcome);
  return withWriterLock(catalog, writes[0].options, async (transaction) => {
    await Promise.all(
      open().map(async (write) => {
        const [outcome] = await Promise.allSettled([write.run(transaction, alone)]);
        if (outcome.status === 'fulfilled' || !(outcome.reason instanceof FencedOut)) write.outcome = outcome;
      }),
    );
    if (open().length > 0) throw new FencedOut();
  });
}
