import { errorOf, messageOf } from '../../base/errors.js';
import { addTo } from '../../base/groups.js';
import type { Declarations } from '../../catalog/declarations.js';
import { listHosts, type Site } from '../../catalog/paths.js';
import type { Variables } from '../../catalog/site.js';
import { ScanMemory } from '../../platform/scan-memory.js';
import { observe } from '../../runtime/observe/observe.js';
import { findSupervisor, type Supervisor } from '../../runtime/observe/supervisor-claim.js';
import { readRecords } from '../../runtime/record-store.js';
import { factsOf, namelessFiles, supervises } from '../status/facts.js';
import { Activities } from './activities.js';
import { HostWatches } from './host-watches.js';
import { watchTerminal } from './keeper-stream.js';
import { type AgentFacts, type Row, withLaunches, withoutLaunches } from './row.js';
import { SortedRows } from './sorted-rows.js';
import type { FleetSource } from './source.js';
import { LiveSpecs } from './specs.js';

// One launch writes several files within this time.
const GATHER_MS = 5;
// For what sends no event, such as a stray process or a plugin's new generation.
const READ_ALL_EVERY_MS = 60_000;
const RETRY_MS = 2000;

/** What the next read has to cover. */
class Due {
  everything = false;
  readonly busIds = new Set<string>();
  readonly runtimeIdsByHost = new Map<string, string[]>();
}

/** Every agent of a catalog, kept current by events. A change reads only the agents that it concerns. */
export class Fleet implements FleetSource {
  private readonly agents = new Map<string, AgentFacts>();
  private readonly supervisors = new Map<string, Supervisor | undefined>();
  private readonly scanMemory = new ScanMemory();
  private readonly specs: LiveSpecs;
  private readonly hostWatches: HostWatches;
  private readonly activities: Activities;
  private readonly order: SortedRows;
  private declarations: Declarations | undefined;
  private nameless: AgentFacts[] = [];
  private sorted: Row[] | undefined;
  private readErrors: string[] = [];
  private watchError: string | undefined;
  private due = new Due();
  private reading = Promise.resolve();
  private nextRead: Promise<void> | undefined;
  private readAllTimer: NodeJS.Timeout | undefined;
  private isPolling = false;
  private isClosed = false;

  constructor(
    readonly site: Site,
    private readonly environment: Variables,
    private readonly onChange: () => void,
  ) {
    const cannotWatch = (path: string, error: Error): void => {
      this.watchError ??= `${path} cannot be watched, so all is read every ${RETRY_MS / 1000} seconds: ${error.message}`;
    };
    const noteTask = ({ host }: Site, runtimeId: string): void => {
      addTo(this.due.runtimeIdsByHost, host, runtimeId);
      void this.readSoon();
    };
    this.specs = new LiveSpecs(site, () => void this.readSoon(), cannotWatch);
    this.hostWatches = new HostWatches({
      task: noteTask,
      prompts: (busId) => void this.readAgents([busId]),
      supervisor: () => void this.readSoon(),
      layout: () => void this.readAll(),
      cannotWatch,
    });
    this.activities = new Activities({
      changed: () => this.changed(),
      lost: (terminal) => noteTask(terminal.site, terminal.runtimeId),
    });
    this.order = new SortedRows(this.activities);
  }

  get rows(): Row[] {
    return (this.sorted ??= this.order.update(
      [...this.agents.values(), ...this.nameless],
      ({ site, id, tasks }) => supervises(this.supervisors.get(site.host), id, tasks),
    ));
  }

  get errors(): string[] {
    const failedReads = this.declarations?.unreadableFolders.map(({ message }) => message) ?? [];
    return [...this.readErrors, ...failedReads, ...(this.watchError ? [this.watchError] : [])];
  }

  get hasSupervisor(): boolean {
    return [...this.supervisors.values()].some(Boolean);
  }

  get knowsActivities(): boolean {
    return this.activities.haveAllAnswered;
  }

  readAll(): Promise<void> {
    this.due.everything = true;
    return this.readSoon();
  }

  readAgents(busIds: string[]): Promise<void> {
    for (const busId of busIds) this.due.busIds.add(busId);
    return this.readSoon();
  }

  readonly watchTerminal = watchTerminal;

  async close(): Promise<void> {
    this.isClosed = true;
    await this.reading;
    clearTimeout(this.readAllTimer);
    this.specs.close();
    this.hostWatches.close();
    this.activities.followOnly([]);
  }

  private changed(): void {
    this.sorted = undefined;
    this.onChange();
  }

  private readSoon(): Promise<void> {
    return (this.nextRead ??= this.reading =
      this.reading.then(async () => {
        await new Promise((resolve) => setTimeout(resolve, GATHER_MS));
        const { due } = this;
        [this.due, this.nextRead] = [new Due(), undefined];
        if (this.isClosed) return;
        const errors = await this.read(due).catch((error) => [messageOf(error)]);
        if (due.everything || errors.length > 0) this.readErrors = errors;
        // Other events must not put off a read that is due soon.
        const isInDoubt = errors.length > 0 || this.watchError !== undefined;
        if (due.everything || (isInDoubt && !this.isPolling)) {
          this.isPolling = isInDoubt;
          clearTimeout(this.readAllTimer);
          this.readAllTimer = setTimeout(() => void this.readAll(), isInDoubt ? RETRY_MS : READ_ALL_EVERY_MS);
        }
        this.activities.followOnly([...this.agents.values()].flatMap(({ terminals }) => terminals));
        this.changed();
      }));
  }

  /** Gives what could not be read. */
  private async read(due: Due): Promise<string[]> {
    const { catalog } = this.site;
    if (due.everything) {
      this.watchError = undefined;
      this.hostWatches.watchForHosts(this.site);
    }
    const declarations = await this.readSpecs(due);
    const declaredHosts = declarations.all.map(({ host }) => host);
    const errors: string[] = [];
    for (const host of new Set([...declaredHosts, ...listHosts(catalog), ...this.supervisors.keys()])) {
      const site = { ...this.site, host };
      const failure = due.everything && errorOf(() => this.hostWatches.watchHost(site));
      if (failure) errors.push(failure.message);
      errors.push(...(await this.readHost(site, declarations, due)));
      this.supervisors.set(host, findSupervisor(site));
    }
    return errors;
  }

  private async readSpecs(due: Due): Promise<Declarations> {
    const before = this.declarations;
    const now = await this.specs.read(due.everything);
    if (now === before) return now;
    // A spec that did not change is the same object. A clash or an owner can change an agent's status without that.
    const isSame = (busId: string, host: string): boolean =>
      before?.byBusId.get(busId)?.[0]?.file === now.byBusId.get(busId)?.[0]?.file &&
      before?.specStatusOf(busId, host).kind === now.specStatusOf(busId, host).kind;
    for (const { busId, host } of [...(before?.all ?? []), ...now.all])
      if (!isSame(busId, host) || now.byBusId.get(busId)?.[0]?.owner !== undefined) due.busIds.add(busId);
    this.nameless = namelessFiles(now).map(({ file, facts }) =>
      withoutLaunches(facts, file.relativePath, this.site),
    );
    return (this.declarations = now);
  }

  private async readHost(site: Site, declarations: Declarations, due: Due): Promise<string[]> {
    const known = [...this.agents.values()].filter((facts) => facts.site.host === site.host);
    const only = due.everything ? undefined : this.concerned(site, declarations, known, due);
    if (only?.busIds.length === 0) return [];
    const { agents, errors } = await observe(site, declarations, { ...only, memory: this.scanMemory });
    for (const busId of only?.busIds ?? known.map(({ id }) => id)) this.agents.delete(busId);
    for (const observed of agents.values()) {
      const facts = factsOf(declarations, observed);
      if (facts) this.agents.set(observed.busId, withLaunches(facts, observed, this.environment));
    }
    return errors;
  }

  /** The agents that the events were about, and all their tasks. */
  private concerned(
    site: Site,
    declarations: Declarations,
    known: AgentFacts[],
    due: Due,
  ): { busIds: string[]; onlyRuntimeIds: string[] } {
    const touched = new Set(due.runtimeIdsByHost.get(site.host));
    for (const runtimeId of touched) this.hostWatches.watchTask(site, runtimeId);
    const earlier = known.filter(
      ({ id, tasks }) => due.busIds.has(id) || tasks.some(({ runtimeId }) => touched.has(runtimeId)),
    );
    const declared = [
      ...[...due.busIds].flatMap((busId) => declarations.byBusId.get(busId) ?? []),
      ...[...touched].flatMap((runtimeId) => declarations.byRuntimeId.get(runtimeId) ?? []),
    ].filter(({ host }) => host === site.host);
    const busIds = new Set([
      ...earlier.map(({ id }) => id),
      ...declared.map(({ busId }) => busId),
      ...readRecords(site, touched).records.flatMap(({ claim }) => claim?.agent ?? []),
    ]);
    const tasks = known.filter(({ id }) => busIds.has(id)).flatMap((facts) => facts.tasks);
    return { busIds: [...busIds], onlyRuntimeIds: [...touched, ...tasks.map(({ runtimeId }) => runtimeId)] };
  }
}
