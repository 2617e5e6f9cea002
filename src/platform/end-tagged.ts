import { TenureError } from '../base/errors.js';
import { pollDelayMs, sleep } from '../base/time.js';
import { signalProcess } from './signal.js';
import { scanProcesses } from './table.js';

const GRACE_MS = 2000;
const PATIENCE_MS = 30_000;

/** Ends every process with this tag, and returns once none is left. */
export async function endTagged(tag: string): Promise<void> {
  const asked = new Set<number>();
  for (const startMs = performance.now(); ; await sleep(pollDelayMs(performance.now() - startMs))) {
    const table = scanProcesses();
    const left = table.byTag.get(tag) ?? [];
    if (left.length === 0 && table.error === null) return;
    const waitedMs = performance.now() - startMs;
    if (waitedMs > PATIENCE_MS)
      throw new TenureError(
        'runtime-unknown',
        table.error ?? `pid ${left.map(({ pid }) => pid).join(', ')} does not end`,
      );
    for (const one of left)
      if (waitedMs > GRACE_MS || !asked.has(one.pid))
        signalProcess(one, waitedMs > GRACE_MS ? 'SIGKILL' : 'SIGTERM');
    for (const { pid } of left) asked.add(pid);
  }
}
