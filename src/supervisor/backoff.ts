import { pollDelayMs } from '../base/time.js';
import type { Recheck } from './reconcile/report.js';

const RETRY_GRID_MS = 250;
// The end of an agent's own setup is announced, but not that of another's in the same workspace.
const SETUP_CHECK_MS = 2000;
const SLOWEST_RETRY_MS = 10_000;

/** Decides when each agent is checked again: the longer it has needed checks, the rarer they get. */
export class Backoff {
  private readonly unsettled = new Map<string, { sinceMs: number; isRetry: boolean }>();

  /** Null if the agent needs no check. */
  nextCheckMs(busId: string, rechecks: readonly Recheck[]): number | null {
    if (rechecks.length === 0) return (this.unsettled.delete(busId), null);
    const isRetry = !rechecks.some(({ kind }) => kind === 'soon' || kind === 'now');
    const known = this.unsettled.get(busId);
    const sinceMs = known?.isRetry === isRetry ? known.sinceMs : performance.now();
    this.unsettled.set(busId, { sinceMs, isRetry });
    return Math.min(...rechecks.map((recheck) => delayMsFor(recheck, performance.now() - sinceMs)));
  }
}

function delayMsFor(recheck: Recheck, unsettledForMs: number): number {
  switch (recheck.kind) {
    case 'now':
      return Math.min(pollDelayMs(unsettledForMs), unsettledForMs / 4);
    case 'soon':
      return Math.min(recheck.withinMs, pollDelayMs(unsettledForMs));
    case 'setup':
      return SETUP_CHECK_MS;
    case 'at':
      return Math.max(0, recheck.atMs - Date.now());
    case 'retry': {
      // Rounded to a grid, so that many held agents share one scan.
      const dueMs = performance.now() + Math.min(SLOWEST_RETRY_MS, unsettledForMs / 2);
      return (Math.floor(dueMs / RETRY_GRID_MS) + 1) * RETRY_GRID_MS - performance.now();
    }
  }
}
