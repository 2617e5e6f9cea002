import { bestEffort, messageOf } from '../../base/errors.js';
import { pacer } from '../../base/pacer.js';
import type { Declarations } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import { forAnyShell } from '../../catalog/site.js';
import { ScanMemory } from '../../platform/scan-memory.js';
import { ProcessTable } from '../../platform/table.js';
import type { Launch } from '../../runtime/judge.js';
import { SharedPool } from '../../runtime/keeper/shared-pool.js';
import { type Observation, type ObservedAgent, specIsUnchanged } from '../../runtime/observe/observation.js';
import { observe } from '../../runtime/observe/observe.js';
import { isSelected, selectedAgents, type Selection } from '../../runtime/observe/selection.js';
import { Stopper } from '../../runtime/stopper.js';
import { tasksWithSetup } from '../../spec/resolve-tasks.js';
import { applySteps } from './apply.js';
import { plan } from './plan.js';
import { AgentQueue } from './queue.js';
import { type Change, Outcome, type Recheck, Reporter } from './report.js';
import { reportCatalog } from './spec-problems.js';
import type { Tools } from './steps.js';
import { collect } from './wind-down.js';

// node-pty reports an exit 200 ms late at worst; a keeper that takes longer than this is stuck.
const EXIT_PATIENCE_MS = 3000;

/** What a pass did about one agent. */
export interface AgentResult {
  declarations: Declarations;
  agent: ObservedAgent;
  /** What was done, as against what was found. */
  events: readonly Change[];
  rechecks: readonly Recheck[];
  /** Its running launches whose keeper is gone or silent, so that nothing will announce their exit. */
  unwatched: Launch[];
}

/** All that a reconciler asks of whoever runs it. */
export interface ReconcilerOptions {
  selection: Selection;
  /** The specs for the first pass. */
  declarations: Declarations;
  readSpecs: () => Promise<Declarations>;
  /** From a caller that has just observed the selected tasks. Even a full pass then reads only what concerns them. */
  memory?: ScanMemory | undefined;
  /** Default: a pool of its own. */
  pools?: SharedPool;
  /** In how many milliseconds to check the agent again; null to wait for an event. */
  schedule: (result: AgentResult) => number | null;
  /** Whether to take no more steps for this task. */
  isFinished?: (runtimeId: string) => boolean;
  /** The tag of the agent's launch that is to be stopped for its memory, if any. */
  overMemory?: (busId: string) => string | undefined;
  beforeFullPass?: () => void;
  beforeSteps?: (declarations: Declarations, busId: string) => void;
  /** `table` is null if this machine does not own the host. */
  afterFullPass: (table: ProcessTable | null) => void;
  onChange: (change: Change) => void;
  onFailure: (error: unknown) => void;
  onIdle?: () => void;
}

/** The loop: any event queues a name, and each pass reads the facts anew, plans and applies. */
export class Reconciler {
  private readonly site: Site;
  private readonly tools: Tools;
  private readonly giveBackPool: () => void;
  private readonly queue = new AgentQueue(
    (batch) => this.pass(batch).catch(this.options.onFailure),
    () => this.options.onIdle?.(),
    (error) => this.options.onFailure(error),
  );
  private memory: ScanMemory;
  private readonly reporter: Reporter;
  private readonly selection: Selection;
  /** As last read. */
  private declarations: Declarations | undefined;
  private unusedRead: Declarations | undefined;
  private areSpecsStale = true;
  private isFullPassDue = true;
  /** The runtime ids that each agent had records under, and its tags that ended unrecorded, with the time. */
  private readonly lastSeen = new Map<
    string,
    { runtimeIds: string[]; unrecordedSinceMs: Map<string, number> }
  >();

  /** Starts with a full pass. */
  constructor(
    asked: Site,
    private readonly options: ReconcilerOptions,
  ) {
    // What it says goes into holds and the journal.
    const site = (this.site = forAnyShell(asked));
    const { pool, giveBack } = (options.pools ?? new SharedPool()).borrow(site, {
      taskExited: (busId) => this.check(busId),
      keeperCameOrWent: () => this.checkEverything(),
    });
    this.giveBackPool = giveBack;
    this.tools = { site, pool, stopper: new Stopper(site) };
    this.reporter = new Reporter(site, options.onChange);
    this.selection = options.selection;
    this.memory = options.memory ?? new ScanMemory();
    this.unusedRead = options.declarations;
    this.queue.wake();
  }

  check(busId: string): void {
    if (isSelected(this.selection, busId)) this.queue.add(busId);
  }

  checkRuntimeId(runtimeId: string): void {
    for (const { busId } of this.declarations?.byRuntimeId.get(runtimeId) ?? []) this.check(busId);
  }

  checkSpecs(): void {
    this.unusedRead = undefined;
    this.areSpecsStale = true;
    this.queue.wake();
  }

  checkEverything(): void {
    this.isFullPassDue = true;
    this.checkSpecs();
  }

  /** A full pass that remembers no process. It also lets keepers that have no task exit. */
  rescan(): void {
    this.memory = new ScanMemory();
    this.tools.pool.releaseIdle();
    this.checkEverything();
  }

  /** Listens for exits at a keeper that another process has started. */
  keeperAppeared(keeperTag: string): void {
    bestEffort(() => this.tools.pool.connectAll((tag) => tag === keeperTag));
  }

  async close(): Promise<void> {
    await this.queue.close();
    this.giveBackPool();
  }

  private async pass(queued: string[]): Promise<void> {
    const isFull = this.isFullPassDue;
    this.isFullPassDue = false;
    if (isFull) this.options.beforeFullPass?.();
    const { declarations, changed } = await this.currentSpecs(queued);
    const wanted = isFull ? selectedAgents(this.selection) : [...new Set([...queued, ...changed])];
    if (wanted?.length === 0) return;

    // An agent at work may have moved on from what this pass finds, so it gets one of its own afterwards.
    const busy = this.queue.busyNow();
    const observation = await observe(this.site, declarations, {
      busIds: wanted,
      onlyRuntimeIds:
        isFull && !this.options.memory
          ? undefined
          : (wanted ?? []).flatMap((id) => this.lastSeen.get(id)?.runtimeIds ?? []),
      stopper: this.tools.stopper,
      memory: this.memory,
    });
    const { table } = observation;
    // Only a full pass can put back a stamp that has gone.
    if (!isFull && !table) this.checkEverything();
    if (isFull && table) this.tools.pool.connectAll((keeperTag) => table.byTag.has(keeperTag));

    const pace = pacer();
    for (const agent of observation.agents.values()) {
      // The first launches go out, and their keeper starts, while the rest are prepared.
      await pace();
      if (busy.has(agent.busId)) this.queue.add(agent.busId);
      else this.queue.work(agent.busId, this.reconcile(declarations, agent));
    }
    this.settleUnowned(observation, isFull);
    if (!isFull) return;
    for (const busId of this.lastSeen.keys()) if (!observation.agents.has(busId)) this.forget(busId);
    this.options.afterFullPass(table);
  }

  private async currentSpecs(queued: string[]): Promise<{ declarations: Declarations; changed: string[] }> {
    const earlier = this.declarations;
    const isCurrent = (busId: string): boolean =>
      earlier !== undefined && specIsUnchanged({ specStatus: earlier.specStatusOf(busId, this.site.host) });
    if (earlier && !this.areSpecsStale && queued.every(isCurrent))
      return { declarations: earlier, changed: [] };

    this.areSpecsStale = false;
    const declarations = (this.declarations = this.unusedRead ?? (await this.options.readSpecs()));
    this.unusedRead = undefined;
    this.reporter.report('specs', reportCatalog(this.site, declarations, this.selection));
    const summarise = (specs: Declarations | undefined, busId: string): string | undefined => {
      const specStatus = specs?.specStatusOf(busId, this.site.host);
      if (specStatus?.kind !== 'valid') return specStatus?.message;
      // These may change with another agent's spec.
      const { desiredState, owners, ownerProblem } = specStatus.agent;
      return JSON.stringify([specStatus.sha256, specStatus.path, desiredState, owners, ownerProblem]);
    };
    const busIds = new Set([declarations, earlier].flatMap((specs) => specs?.busIdsOn(this.site.host) ?? []));
    const changed = [...busIds].filter(
      (busId) =>
        isSelected(this.selection, busId) && summarise(earlier, busId) !== summarise(declarations, busId),
    );
    return { declarations, changed };
  }

  private async reconcile(declarations: Declarations, agent: ObservedAgent): Promise<number | null> {
    const facts = {
      ...agent,
      overdueExits: this.remember(agent),
      overMemory: this.options.overMemory?.(agent.busId),
    };
    const setupId = agent.specStatus.kind === 'valid' ? agent.specStatus.agent.setup?.runtimeId : undefined;
    const steps = plan(agent.specStatus, facts, Date.now()).filter(
      ({ runtimeId }) =>
        (runtimeId === setupId || isSelected(this.selection, agent.busId, runtimeId)) &&
        !(runtimeId !== null && this.options.isFinished?.(runtimeId)),
    );
    this.options.beforeSteps?.(declarations, agent.busId);
    const outcome = await applySteps(this.tools, declarations, agent, steps);
    this.reporter.report(`agent ${agent.busId}`, outcome);
    const unwatched = agent.launches.filter(
      ({ pid, record: { claim } }) => pid !== null && claim && !this.tools.pool.hears(claim.keeperTag),
    );
    const { events, rechecks } = outcome;
    return this.options.schedule({ declarations, agent, events, rechecks, unwatched });
  }

  /** Gives the tags whose exit has gone unrecorded for too long. */
  private remember({ busId, launches, specStatus }: ObservedAgent): Set<string> {
    const nowMs = performance.now();
    const before = this.lastSeen.get(busId)?.unrecordedSinceMs;
    const sinceMs = ({ record: { tag } }: Launch): [string, number] => [tag, before?.get(tag) ?? nowMs];
    const unrecorded = launches.filter((launch) => launch.state === 'vanished').map(sinceMs);
    const tasks = specStatus.kind === 'valid' ? tasksWithSetup(specStatus.agent) : [];
    const runtimeIds = [...tasks, ...launches.map((launch) => launch.record)].map((one) => one.runtimeId);
    this.lastSeen.set(busId, { runtimeIds, unrecordedSinceMs: new Map(unrecorded) });
    return new Set(unrecorded.filter(([, atMs]) => nowMs - atMs > EXIT_PATIENCE_MS).map(([tag]) => tag));
  }

  private forget(busId: string): void {
    this.lastSeen.delete(busId);
    this.reporter.forget(`agent ${busId}`);
  }

  private settleUnowned({ unowned, refusal, errors }: Observation, isFull: boolean): void {
    const outcome = new Outcome(null);
    const isWholeHost = isFull && !selectedAgents(this.selection);
    for (const message of refusal ? [refusal.message] : errors) outcome.found('failed', null, message, true);
    for (const { runtimeId, message } of isWholeHost ? unowned.obstacles : [])
      outcome.found('note', runtimeId, message);
    for (const launch of unowned.launches) {
      const { runtimeId } = launch.record;
      try {
        if (launch.isCollectable) {
          collect(this.site, this.tools.stopper, null, launch, 'keep');
          outcome.did('collected', runtimeId, launch.error ?? '');
          this.checkRuntimeId(runtimeId);
        } else if (isWholeHost) outcome.found('failed', runtimeId, launch.error ?? '', true);
      } catch (error) {
        outcome.found('failed', runtimeId, messageOf(error), true);
      }
    }
    this.reporter.report(isFull ? 'host' : 'host, in part', outcome);
  }
}
