import { pollDelayMs, sleep } from '../../base/time.js';
import type { Site } from '../../catalog/paths.js';
import { readArgv } from '../../platform/invocation.js';
import { isAlive, readStat } from '../../platform/proc.js';
import { signalProcess } from '../../platform/signal.js';
import { findSupervisor } from '../../runtime/observe/supervisor-claim.js';
import { log } from './log.js';

/* When Nomad's executor is killed, Nomad takes the supervisor for dead and starts another, but ends nothing. */

const CHECK_EVERY_MS = 1000;
const GRACE_MS = 3000;

/** Aborts once this process has lost its parent, after which Nomad can neither reach nor stop it. */
export function whenOrphaned(): AbortSignal {
  const orphaned = new AbortController();
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && orphaned.abort(), CHECK_EVERY_MS).unref();
  return orphaned.signal;
}

/** Ends an earlier supervisor of this job that has not left by itself. That disturbs no task. */
export async function endPredecessor(site: Site, signal: AbortSignal): Promise<void> {
  const { pid } = findSupervisor(site) ?? {};
  const old = pid === undefined ? undefined : readStat(pid);
  // The second look shows that the pid has not gone to another process.
  if (!old || findSupervisor(site)?.pid !== old.pid) return;
  if (readArgv(old.pid)?.slice(-2).join(' ') !== 'cluster-node supervise') return;
  log(`ending the earlier supervisor, pid ${old.pid}`);
  signalProcess(old, 'SIGTERM');
  for (const startMs = performance.now(); isAlive(old);) {
    const waitedMs = performance.now() - startMs;
    if (waitedMs > GRACE_MS) signalProcess(old, 'SIGKILL');
    await sleep(pollDelayMs(waitedMs), signal);
  }
}
