// A process that measures changes and stores the figures, so that it can outlive the listing that asked.
import fs from 'node:fs';
import { constants, setPriority } from 'node:os';
import { setMaxListeners } from 'node:events';
import { text as readAll } from 'node:stream/consumers';
import { bestEffort, messageOf } from '../../../base/errors.js';
import { atMost } from '../../../base/time.js';
import { formatDuration } from '../../../base/units.js';
import { toEnvironment } from '../../../spec/expand.js';
import { Git } from '../../../supervisor/worktree/git.js';
import { hasGitFile } from '../../gc/git/state.js';
import { compare, sizeOf } from '../compare.js';
import { type Order, PATIENCE_MS } from './order.js';
import { isRemoved, type Measure, type Subject, updateMeasure } from './store.js';

const LIFE_MS = 60_000;
/** A slow measure is followed by a pause of so many times its length. */
const PAUSE_FACTOR = 4;

const endOfLife = AbortSignal.timeout(LIFE_MS);
setMaxListeners(0, endOfLife);
const git = new Git(toEnvironment(process.env), endOfLife);
const claim: Measure['pause'] = [Date.now(), Date.now() + LIFE_MS];

async function findSize({ site, busId, record }: Subject): Promise<Pick<Measure, 'size' | 'problem'>> {
  try {
    if (!hasGitFile(record.path)) return { size: null, problem: `${record.path} is gone` };
    const { files, patch } = await compare(site, busId, record, git, 'none');
    fs.closeSync(patch.fd);
    return { size: sizeOf(files), problem: null };
  } catch (error) {
    const problem = endOfLife.aborted
      ? `git did not finish within ${formatDuration(LIFE_MS)}`
      : messageOf(error);
    return { size: null, problem };
  }
}

async function measure(subject: Subject): Promise<void> {
  if (isRemoved(subject)) return;
  const atMs = Date.now();
  const found = await findSize(subject);
  const endMs = Date.now();
  const tookMs = endMs - atMs;
  const pause: Measure['pause'] = tookMs > PATIENCE_MS ? [endMs, endMs + PAUSE_FACTOR * tookMs] : null;
  // Another process may have begun later and finished sooner.
  updateMeasure(subject, (known) =>
    known.atMs !== null && known.atMs > atMs && known.atMs <= endMs
      ? { ...known, pause }
      : { atMs, ...found, pause },
  );
}

function setPause(subjects: Iterable<Subject>, pause: Measure['pause']): void {
  for (const subject of subjects) bestEffort(() => updateMeasure(subject, (known) => ({ ...known, pause })));
}

async function main(): Promise<void> {
  const { awaited, later } = JSON.parse(await readAll(process.stdin)) as Order;
  const unfinished = new Set(awaited);
  const first = Promise.allSettled(awaited.map((one) => measure(one).finally(() => unfinished.delete(one))));
  await atMost(PATIENCE_MS, first);
  // So that the next listing neither waits for these nor starts them again.
  setPause([...unfinished, ...later], claim);
  process.stdout.on('error', () => undefined).write('\n');
  bestEffort(() => setPriority(constants.priority.PRIORITY_LOW));
  await first;
  // One that is begun late would be cut off through no fault of its own.
  while (later[0] && performance.now() < LIFE_MS / 2)
    await Promise.allSettled(later.splice(0, 1).map(measure));
  setPause(later, null);
}

void main();
