import { remembered } from '../base/memory.js';
import { orAborted, pollDelayMs } from '../base/time.js';
import { formatDuration } from '../base/units.js';
import { Declarations } from '../catalog/declarations.js';
import { SharedPool } from '../runtime/keeper/shared-pool.js';
import type { SpecReader } from '../runtime/observe/discover.js';
import type { Selection } from '../runtime/observe/selection.js';
import { sweepLeftovers } from './housekeeping.js';
import { type AgentResult, Reconciler, type ReconcilerOptions } from './reconcile/reconciler.js';
import type { Change } from './reconcile/report.js';
import { graceMsOf } from './reconcile/wind-down.js';

/** How long past its grace a stop, or a launch, may take before it is called a failure. */
const PATIENCE_MS = 30_000;

const pools = new WeakMap<SpecReader, SharedPool>();

/** The specs, the agents and the listener of an `up` that does not stay. */
export interface Run extends Partial<Pick<ReconcilerOptions, 'memory' | 'readSpecs'>> {
  declarations: Declarations;
  selection: Selection;
  onChange: (change: Change) => void;
  /** Told when nothing more is due for an agent. */
  onSettled?: (busId: string) => void;
}

/** Reconciles until every launch has started and every stop is collected. No task is launched twice. */
export async function reconcileOnce(reader: SpecReader, run: Run, signal: AbortSignal): Promise<void> {
  const { site } = reader;
  const firstMs = performance.now();
  /** When each agent's setup was last seen to run, which is where its time begins. */
  const setUpAtMs = new Map<string, number>();
  const launched = new Set<string | null>();

  const schedule = ({ agent, events, rechecks }: AgentResult): number | null => {
    const { busId, specStatus } = agent;
    const setupId = specStatus.kind === 'valid' ? specStatus.agent.setup?.runtimeId : undefined;
    for (const { type, runtimeId } of events)
      if ((type === 'launched' || type === 'failed') && runtimeId !== setupId) launched.add(runtimeId);
    if (rechecks.some(({ kind }) => kind === 'setup')) {
      setUpAtMs.set(busId, performance.now());
      return pollDelayMs(performance.now() - firstMs);
    }
    const waitedMs = performance.now() - (setUpAtMs.get(busId) ?? firstMs);
    const delays = rechecks.flatMap((recheck) => {
      if (recheck.kind === 'soon') return [Math.min(recheck.withinMs, pollDelayMs(waitedMs))];
      return recheck.kind === 'now' ? [0] : [];
    });
    if (delays.length === 0) return null;
    const graceMs = Math.max(0, ...agent.launches.map((launch) => graceMsOf(agent, launch)));
    if (waitedMs < graceMs + PATIENCE_MS) return Math.min(...delays);
    const message = `still not settled after ${formatDuration(waitedMs)}; see: tenure tasks`;
    run.onChange({ type: 'failed', agent: agent.busId, runtimeId: null, message, isFailure: true });
    return null;
  };

  let reconciler: Reconciler | undefined;
  try {
    const idle = new Promise<void>((onIdle, onFailure) => {
      reconciler = new Reconciler(site, {
        readSpecs: () => reader.read(),
        ...run,
        pools: remembered(pools, reader, () => new SharedPool()),
        schedule(result) {
          const dueInMs = schedule(result);
          if (dueInMs === null) run.onSettled?.(result.agent.busId);
          return dueInMs;
        },
        isFinished: (runtimeId) => launched.has(runtimeId),
        afterFullPass(table) {
          // A run with `memory` is one of many, and a sweep lists the files of every task.
          if (!run.memory) sweepLeftovers(site, table);
        },
        onFailure,
        onIdle,
      });
    });
    await orAborted(idle, signal);
  } finally {
    await reconciler?.close();
    reader.cache.save();
  }
}
