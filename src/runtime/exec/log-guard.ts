import fs from 'node:fs';
import { bestEffort, errorOf } from '../../base/errors.js';
import { withDescriptor } from '../../base/files.js';

/* Only for tasks that the first release launched. They hold their logs open themselves. */

const FASTEST_CHECK_MS = 2;
const SLOWEST_CHECK_MS = 50;
const UNWATCHED_CHECK_MS = 500;
const CATCH_UP_ROUNDS = 8;

/** The task writes on while it is checked, so rotation starts a little below the limit. */
function rotationThreshold(limitBytes: number): number {
  return limitBytes - limitBytes / 8;
}

/** Keeps a log that a task holds open within its limit, until the returned function is called. */
export function guardLog(path: string, limitBytes: number): () => void {
  let watcher: fs.FSWatcher | undefined;
  let timer: NodeJS.Timeout | undefined;
  let lastSize = -1;
  let delayMs = FASTEST_CHECK_MS;

  // A quiet log is watched and costs nothing. A busy one is polled, which is cheaper than an event a write.
  const check = (): void => {
    let size = lastSize;
    bestEffort(() => (size = fs.statSync(path).size));
    const growth = size - lastSize;
    lastSize = size >= rotationThreshold(limitBytes) && capLog(path, limitBytes) ? 0 : size;
    if (growth === 0 && watcher) return;
    if (growth === 0 && watch()) return check();
    unwatch();
    delayMs = growth > limitBytes / 64 ? FASTEST_CHECK_MS : Math.min(SLOWEST_CHECK_MS, delayMs * 2);
    timer = setTimeout(check, growth === 0 ? UNWATCHED_CHECK_MS : delayMs);
  };
  const watch = (): boolean =>
    !errorOf(() => {
      watcher = fs.watch(path, check).on('error', () => {
        unwatch();
        check();
      });
    });
  const unwatch = (): void => {
    watcher?.close();
    watcher = undefined;
  };

  bestEffort(() => (lastSize = fs.statSync(path).size));
  check();
  return () => {
    unwatch();
    clearTimeout(timer);
    capLog(path, limitBytes);
  };
}

/**
 * Moves a full log's newest bytes to `<log>.1` and empties it. It cannot be renamed, because the task
 * would follow it. What the task writes in the instant before the truncation is lost.
 */
export function capLog(path: string, limitBytes: number): boolean {
  let rotated = false;
  bestEffort(() => {
    if (fs.statSync(path).size < rotationThreshold(limitBytes)) return;
    withDescriptor(path, 'r+', (log) => {
      // On a full disk the copy fails and the log is still cut, which gives the task room to go on.
      bestEffort(() => copyToPrevious(log, path, limitBytes));
      fs.ftruncateSync(log);
      rotated = true;
    });
  });
  return rotated;
}

function copyToPrevious(log: number, path: string, limitBytes: number): void {
  const chunk = Buffer.allocUnsafe(Math.min(limitBytes, 256 * 1024));
  const { size } = fs.fstatSync(log);
  const start = size > limitBytes ? size - Math.floor(rotationThreshold(limitBytes)) : 0;
  let position = start;
  fs.rmSync(`${path}.1`, { force: true });
  withDescriptor(`${path}.1`, 'wx', (previous) => {
    for (let shortReads = 0; shortReads < CATCH_UP_ROUNDS;) {
      const length = fs.readSync(
        log,
        chunk,
        0,
        Math.min(chunk.length, start + limitBytes - position),
        position,
      );
      if (length === 0) return;
      fs.writeFileSync(previous, chunk.subarray(0, length));
      position += length;
      if (length < chunk.length) shortReads += 1;
    }
  });
}
