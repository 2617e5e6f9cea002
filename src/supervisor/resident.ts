import { once } from 'node:events';
import fs from 'node:fs';
import { parseSocketName } from '../backends/keeper/channel.js';
import { bestEffort, messageOf, TenureError } from '../base/errors.js';
import { LONGEST_TIMER_MS, pollDelayMs } from '../base/time.js';
import type { SpecReader } from '../catalog/discover.js';
import { hostPath, type Site } from '../catalog/paths.js';
import { hasUnsettledSpecs } from '../catalog/transaction.js';
import { isSpecName } from '../catalog/walk.js';
import { withWriterLock } from '../catalog/writer-lock.js';
import type { Observation, ObservedAgent } from '../observe/observation.js';
import type { Selection } from '../observe/selection.js';
import { prepareHost } from '../observe/start-up.js';
import { claimSupervision } from '../observe/supervisor-claim.js';
import { type Mode, Reconciler } from '../reconcile/reconciler.js';
import type { Change, Outcome, Recheck } from '../reconcile/report.js';
import { ExitPoller } from './exit-poller.js';
import { sweepLeftovers } from './housekeeping.js';
import { Stillness } from './stillness.js';
import { FolderWatches } from './watches.js';

const RETRY_GRID_MS = 250;
const SLOWEST_RETRY_MS = 10_000;
const RECORD_EVENT_DELAY_MS = 150;
const CACHE_SAVE_DELAY_MS = 200;

export interface ResidentOptions {
  selection: Selection;
  intervalMs: number;
  signal: AbortSignal;
  onChange: (change: Change) => void;
}

/** Supervises the host until `signal` aborts. Tasks run on afterwards. */
export async function supervise(site: Site, reader: SpecReader, options: ResidentOptions): Promise<void> {
  const stepDown = claimSupervision(site, options.selection);
  try {
    await new Resident(site, reader, options).run();
  } finally {
    stepDown();
  }
}

class Resident implements Mode {
  private readonly reconciler: Reconciler;
  private readonly exitPoller: ExitPoller;
  private readonly stillness: Stillness;
  private readonly watches = new FolderWatches((path, error) =>
    this.sayOnce('watch', `${path} cannot be watched, so changes wait for the next rescan: ${error.message}`),
  );
  /** Since when each agent has needed checks, and of which kind. The longer that is, the rarer they get. */
  private readonly unsettled = new Map<string, { sinceMs: number; isRetry: boolean }>();
  private readonly said = new Map<string, string>();
  private readonly replaced = new AbortController();
  private readonly touchedRuntimeIds = new Set<string>();
  private touchTimer: NodeJS.Timeout | undefined;
  private cacheTimer: NodeJS.Timeout | undefined;
  private retryTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly site: Site,
    private readonly reader: SpecReader,
    private readonly options: ResidentOptions,
  ) {
    this.reconciler = new Reconciler(site, reader, options.selection, this);
    this.stillness = new Stillness(site, this.reconciler.memory);
    this.exitPoller = new ExitPoller(site.catalog, (busId) => this.reconciler.check(busId));
  }

  async run(): Promise<void> {
    const intervalMs = Math.min(this.options.intervalMs, LONGEST_TIMER_MS);
    const rescan = setInterval(() => this.rescan(), intervalMs);
    // Gives the first periodic rescan something to compare with.
    const firstRescan = setTimeout(() => this.rescan(), intervalMs / 10);
    this.reconciler.checkEverything();

    const { signal } = this.options;
    if (!signal.aborted) await Promise.race([once(signal, 'abort'), once(this.replaced.signal, 'abort')]);
    clearInterval(rescan);
    clearTimeout(firstRescan);
    await this.reconciler.close();
    [this.cacheTimer, this.retryTimer, this.touchTimer].forEach(clearTimeout);
    this.watches.close();
    this.exitPoller.close();
    this.replaced.signal.throwIfAborted();
    this.reader.cache.save();
  }

  /** Most of these echo this supervisor's own launches, so they are gathered into few passes. */
  private noteRecordEvent(runtimeId: string): void {
    this.touchedRuntimeIds.add(runtimeId);
    this.touchTimer ??= setTimeout(() => {
      this.touchTimer = undefined;
      for (const touched of this.touchedRuntimeIds) this.reconciler.checkRuntimeId(touched);
      this.touchedRuntimeIds.clear();
    }, RECORD_EVENT_DELAY_MS);
  }

  private rescan(): void {
    this.reconciler.tools.pool.releaseIdle();
    if (!this.stillness.isStill(this.reconciler.declarations)) this.reconciler.checkEverything();
  }

  onChange(change: Change): void {
    this.options.onChange(change);
  }

  onPassFailure(error: unknown): void {
    if (error instanceof TenureError && error.code === 'supervisor-running')
      return this.replaced.abort(error);
    this.sayOnce('pass', messageOf(error));
    clearTimeout(this.retryTimer);
    this.retryTimer = setTimeout(() => this.reconciler.checkEverything(), 4 * RETRY_GRID_MS);
  }

  readonly visitFolder = (path: string, isSeat: boolean): void => {
    this.stillness.noteFolder(path);
    this.watches.watch(path, (name, isRename) => {
      // Outside a seat, any new name may be a folder of specs.
      if (name === null || isSpecName(name, isSeat) || (isRename && !isSeat)) this.reconciler.checkSpecs();
    });
    this.cacheTimer ??= setTimeout(() => {
      this.cacheTimer = undefined;
      this.reader.cache.save();
    }, CACHE_SAVE_DELAY_MS);
  };

  beforeFullPass(): void {
    const { site, reconciler } = this;
    // Something like `git clean` may have removed the host's folder, and the stamp with it.
    if (!fs.statSync(hostPath(site, 'stamp.json'), { throwIfNoEntry: false })) {
      prepareHost(site, false);
      this.watches.close();
    }
    claimSupervision(site, this.options.selection);
    this.watches.watch(hostPath(site, 'tasks'), (runtimeId) =>
      runtimeId === null ? reconciler.checkEverything() : this.noteRecordEvent(runtimeId),
    );
    this.watches.watch(hostPath(site, 'keepers'), (name) => {
      const keeperTag = parseSocketName(name ?? '')?.keeperTag;
      if (keeperTag !== undefined)
        bestEffort(() => reconciler.tools.pool.connectAll((tag) => tag === keeperTag));
    });
  }

  afterFullPass({ table }: Observation): void {
    this.said.delete('pass');
    this.watches.dropUnwanted();
    sweepLeftovers(this.site, table);
    // An unpublish that died may hold a spec that an editor had just saved. Any writer puts it back.
    if (hasUnsettledSpecs(this.site.catalog))
      withWriterLock(this.site.catalog, { signal: this.options.signal }, () => undefined).catch((error) =>
        this.sayOnce('settle', messageOf(error)),
      );
  }

  afterAgent({ busId, launches }: ObservedAgent, { rechecks }: Outcome): number | null {
    const { pool } = this.reconciler.tools;
    this.stillness.noteRecords(
      busId,
      launches.map(({ record }) => record.path),
    );
    this.exitPoller.set(
      busId,
      launches.filter(({ pid, record: { claim } }) => pid !== null && claim && !pool.hears(claim.keeperTag)),
    );
    if (rechecks.length === 0) return (this.unsettled.delete(busId), null);
    const isRetry = !rechecks.some(({ kind }) => kind === 'soon' || kind === 'now');
    const known = this.unsettled.get(busId);
    const sinceMs = known?.isRetry === isRetry ? known.sinceMs : performance.now();
    this.unsettled.set(busId, { sinceMs, isRetry });
    return Math.min(...rechecks.map((recheck) => delayMsFor(recheck, performance.now() - sinceMs)));
  }

  private sayOnce(topic: string, message: string): void {
    if (topic === 'watch' ? this.said.has(topic) : this.said.get(topic) === message) return;
    this.said.set(topic, message);
    this.onChange({ type: 'failed', agent: null, runtimeId: null, message, isFailure: true });
  }
}

function delayMsFor(recheck: Recheck, unsettledForMs: number): number {
  switch (recheck.kind) {
    case 'now':
      return Math.min(pollDelayMs(unsettledForMs), unsettledForMs / 4);
    case 'soon':
      return Math.min(recheck.withinMs, pollDelayMs(unsettledForMs));
    case 'at':
      return Math.max(0, recheck.atMs - Date.now());
    case 'retry': {
      // Rounded to a grid, so that many held agents share one scan.
      const dueMs = performance.now() + Math.min(SLOWEST_RETRY_MS, unsettledForMs / 2);
      return (Math.floor(dueMs / RETRY_GRID_MS) + 1) * RETRY_GRID_MS - performance.now();
    }
  }
}
