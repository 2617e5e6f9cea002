import { pollDelayMs } from '../base/time.js';
import { formatDuration } from '../base/units.js';
import type { SpecReader } from '../catalog/discover.js';
import type { Site } from '../catalog/paths.js';
import type { Selection } from '../observe/selection.js';
import { Reconciler } from '../reconcile/reconciler.js';
import type { Change } from '../reconcile/report.js';
import { graceMsOf } from '../reconcile/wind-down.js';
import { sweepLeftovers } from './housekeeping.js';

/** How long past its grace a stop, or a launch, may take before it is called a failure. */
const PATIENCE_MS = 30_000;

/** Reconciles until every launch has started and every stop is collected. No task is launched twice. */
export async function reconcileOnce(
  site: Site,
  reader: SpecReader,
  selection: Selection,
  onChange: (change: Change) => void,
): Promise<void> {
  const startMs = performance.now();
  const launched = new Set<string | null>();
  let reconciler: Reconciler | undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      reconciler = new Reconciler(site, reader, selection, {
        onChange,
        onIdle: resolve,
        onPassFailure: reject,
        afterFullPass: ({ table }) => sweepLeftovers(site, table),
        keepStep: (step) => step.runtimeId === null || !launched.has(step.runtimeId),
        afterAgent(agent, outcome) {
          for (const { type, runtimeId } of outcome.events)
            if (type === 'launched' || type === 'failed') launched.add(runtimeId);
          const waitedMs = performance.now() - startMs;
          const delays = outcome.rechecks.flatMap((recheck) => {
            if (recheck.kind === 'soon') return [Math.min(recheck.withinMs, pollDelayMs(waitedMs))];
            return recheck.kind === 'now' ? [0] : [];
          });
          if (delays.length === 0) return null;
          const graceMs = Math.max(0, ...agent.launches.map((launch) => graceMsOf(agent, launch)));
          if (waitedMs < graceMs + PATIENCE_MS) return Math.min(...delays);
          outcome.did(
            'failed',
            null,
            `still not settled after ${formatDuration(waitedMs)}; see: tenure tasks`,
            true,
          );
          return null;
        },
      });
      reconciler.checkEverything();
    });
  } finally {
    await reconciler?.close();
    reader.cache.save();
  }
}
