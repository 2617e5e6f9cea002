import { once } from 'node:events';
import fs from 'node:fs';
import { bestEffort, messageOf, TenureError } from '../base/errors.js';
import { LONGEST_TIMER_MS } from '../base/time.js';
import { Declarations } from '../catalog/declarations.js';
import { hostPath, type Site } from '../catalog/paths.js';
import { hasUnsettledSpecs } from '../catalog/transaction.js';
import { withWriterLock } from '../catalog/writer-lock.js';
import { ProcessTable } from '../platform/table.js';
import { FolderWatches } from '../platform/watches.js';
import { parseSocketName } from '../runtime/keeper/sockets.js';
import { SpecReader } from '../runtime/observe/discover.js';
import type { Selection } from '../runtime/observe/selection.js';
import { prepareHost } from '../runtime/observe/start-up.js';
import { claimSupervision } from '../runtime/observe/supervisor-claim.js';
import { Backoff } from './backoff.js';
import { ExitPoller } from './exit-poller.js';
import { sweepLeftovers } from './housekeeping.js';
import { installShippedFiles } from './launch/shipped-files.js';
import { MemoryWatch } from './memory-watch.js';
import { Presences } from './presences.js';
import { Reconciler } from './reconcile/reconciler.js';
import type { Change } from './reconcile/report.js';
import { Sleepers } from './sleep/sleepers.js';
import { WatchedSpecs } from './watched-specs.js';

const RETRY_PASS_MS = 1000;
const UNWATCHED_POLL_MS = 2000;
const RECORD_EVENT_DELAY_MS = 150;
const LONGEST_RECORD_BURST_MS = 1000;

export interface ResidentOptions {
  intervalMs: number;
  signal: AbortSignal;
  onChange: (change: Change) => void;
  /** Told before and after each check of an agent, with the specs that it went by. */
  onAgent?: ((declarations: Declarations, busId: string) => void) | undefined;
}

/** The supervisor that stays: it turns file events, exits and its timer into work for a reconciler. */
export class Resident {
  private readonly site: Site;
  private readonly specs: WatchedSpecs;
  private readonly hostWatches: FolderWatches;
  private readonly said = new Map<string, string>();
  private readonly replaced = new AbortController();
  private readonly touchedRuntimeIds = new Set<string>();
  private touchTimer: NodeJS.Timeout | undefined;
  private firstTouchAtMs = 0;
  private retryTimer: NodeJS.Timeout | undefined;
  private pollTimer: NodeJS.Timeout | undefined;
  private checkEverything = (): void => undefined;

  constructor(
    private readonly reader: SpecReader,
    private readonly options: ResidentOptions,
  ) {
    const cannotWatch = (path: string, error: Error): void => {
      // The pass asks for the watch again, and so this repeats for as long as it fails.
      this.pollTimer ??= setTimeout(() => {
        this.pollTimer = undefined;
        this.checkEverything();
      }, UNWATCHED_POLL_MS);
      if (this.said.has('watch')) return;
      this.sayOnce('watch', `${path} cannot be watched, so the catalog is polled: ${error.message}`);
    };
    this.site = reader.site;
    this.specs = new WatchedSpecs(reader, cannotWatch);
    this.hostWatches = new FolderWatches(cannotWatch);
  }

  /** Sets the watches too, so that `supervise` can start from this read and miss nothing. */
  readSpecs(): Promise<Declarations> {
    return this.specs.read();
  }

  /** Supervises the host, which the caller has claimed, until the signal aborts. Tasks run on afterwards. */
  async supervise(declarations: Declarations, selection: Selection): Promise<void> {
    const { site, specs } = this;
    const { signal, intervalMs, onChange, onAgent } = this.options;
    const backoff = new Backoff();
    const exitPoller = new ExitPoller((busId) => reconciler.check(busId));
    const memoryWatch = new MemoryWatch(site, (busId) => reconciler.check(busId), onChange);
    const presences = new Presences();
    const sleepers = new Sleepers((busId) => reconciler.check(busId), onChange);
    const reconciler: Reconciler = new Reconciler(site, {
      selection,
      declarations,
      readSpecs: () => specs.read().finally(() => specs.saveCacheSoon()),
      schedule(result) {
        const { agent, rechecks, unwatched } = result;
        presences.set(result);
        sleepers.set(result);
        onAgent?.(result.declarations, agent.busId);
        exitPoller.set(agent.busId, unwatched);
        memoryWatch.set(agent);
        return backoff.nextCheckMs(agent.busId, rechecks);
      },
      // Else mail that comes as soon as a task runs would pass for mail from before its launch.
      beforeSteps: (current, busId) => onAgent?.(current, busId),
      overMemory: (busId) => memoryWatch.chosenOf(busId),
      beforeFullPass: () => this.holdHost(reconciler, selection, sleepers),
      afterFullPass: (table) => this.tidyUp(table),
      onChange,
      onFailure: (error) => this.retryPass(reconciler, error),
    });
    specs.onChange(() => reconciler.checkSpecs());
    specs.saveCacheSoon();
    const rescan = setInterval(() => reconciler.rescan(), Math.min(intervalMs, LONGEST_TIMER_MS));
    this.checkEverything = () => reconciler.checkEverything();

    if (!signal.aborted) await Promise.race([once(signal, 'abort'), once(this.replaced.signal, 'abort')]);
    clearInterval(rescan);
    this.checkEverything = () => undefined;
    await sleepers.close();
    await reconciler.close();
    exitPoller.close();
    memoryWatch.close();
    presences.close();
    this.replaced.signal.throwIfAborted();
    this.reader.cache.save();
  }

  close(): void {
    [this.retryTimer, this.touchTimer, this.pollTimer].forEach(clearTimeout);
    this.specs.close();
    this.hostWatches.close();
  }

  /** Something like `git clean` may have removed the host's folder, with the stamp, the claim and the watches. */
  private holdHost(reconciler: Reconciler, selection: Selection, sleepers: Sleepers): void {
    const { site, hostWatches } = this;
    if (!fs.statSync(hostPath(site, 'stamp.json'), { throwIfNoEntry: false })) {
      prepareHost(site, false);
      bestEffort(() => installShippedFiles(site));
      this.specs.close();
      hostWatches.close();
      reconciler.checkSpecs();
    }
    claimSupervision(site, selection, 'renew');
    hostWatches.watch(hostPath(site, 'tasks'), (runtimeId) => {
      if (runtimeId === null) reconciler.checkEverything();
      // Someone waits for it to wake.
      else if (sleepers.isAsleep(runtimeId)) reconciler.checkRuntimeId(runtimeId);
      else this.noteRecordEvent(reconciler, runtimeId);
    });
    hostWatches.watch(hostPath(site, 'keepers'), (name) => {
      const keeperTag = parseSocketName(name ?? '')?.keeperTag;
      if (keeperTag !== undefined) reconciler.keeperAppeared(keeperTag);
    });
  }

  /** Most of these echo this supervisor's own launches, so a burst of them gets one pass, after its end. */
  private noteRecordEvent(reconciler: Reconciler, runtimeId: string): void {
    if (!this.touchTimer) this.firstTouchAtMs = performance.now();
    else if (performance.now() - this.firstTouchAtMs < LONGEST_RECORD_BURST_MS) this.touchTimer.refresh();
    this.touchedRuntimeIds.add(runtimeId);
    this.touchTimer ??= setTimeout(() => {
      this.touchTimer = undefined;
      for (const touched of this.touchedRuntimeIds) reconciler.checkRuntimeId(touched);
      this.touchedRuntimeIds.clear();
    }, RECORD_EVENT_DELAY_MS);
  }

  private tidyUp(table: ProcessTable | null): void {
    this.said.delete('pass');
    sweepLeftovers(this.site, table);
    // An unpublish that died may hold a spec that an editor had just saved. Any writer puts it back.
    if (hasUnsettledSpecs(this.site.catalog))
      withWriterLock(this.site.catalog, { signal: this.options.signal }, () => undefined).catch((error) =>
        this.sayOnce('settle', messageOf(error)),
      );
  }

  private retryPass(reconciler: Reconciler, error: unknown): void {
    if (error instanceof TenureError && error.code === 'supervisor-running')
      return this.replaced.abort(error);
    this.sayOnce('pass', messageOf(error));
    clearTimeout(this.retryTimer);
    this.retryTimer = setTimeout(() => reconciler.checkEverything(), RETRY_PASS_MS);
  }

  private sayOnce(topic: string, message: string): void {
    if (this.said.get(topic) === message) return;
    this.said.set(topic, message);
    this.options.onChange({ type: 'failed', agent: null, runtimeId: null, message, isFailure: true });
  }
}
