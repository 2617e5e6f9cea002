import { addTo } from '../../base/groups.js';
import type { Declarations } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import type { Escapee } from '../../platform/escapees.js';
import { markOf } from '../../platform/marks.js';
import { agentDigits, digitsOfTag, isLaunchTag } from '../../platform/tags.js';
import { tasksWithSetup } from '../../spec/resolve-tasks.js';
import type { Launch } from '../judge.js';
import type { RecordListing } from '../record-store.js';
import type { LaunchRecord } from '../record.js';
import type { HistoryRead } from './history.js';
import type { Observed, ObservedAgent } from './observation.js';
import type { CatalogNames } from './ownership.js';

/** Sorts what was seen by the agent that it belongs to. */
export class AgentIndex {
  readonly agents = new Map<string, ObservedAgent>();
  readonly unowned: Pick<Observed, 'launches' | 'obstacles'> = { launches: [], obstacles: [] };
  /** The observed agents that declare each runtime id. */
  readonly declarers = new Map<string, ObservedAgent[]>();
  private readonly byMark = new Map<string | null | undefined, ObservedAgent>();
  private readonly byDigits = new Map<string | undefined, ObservedAgent>();

  constructor(
    private readonly site: Site,
    private readonly declarations: Declarations,
    private readonly names: CatalogNames,
    busIds: readonly string[],
  ) {
    for (const busId of busIds) this.add(busId);
  }

  /** The agent that it may belong to; `Ownership` says how sure that is. */
  agentOfTag(tag: string, mark?: string | null): ObservedAgent | undefined {
    return isLaunchTag(tag) ? (this.byMark.get(mark) ?? this.byDigits.get(digitsOfTag(tag))) : undefined;
  }

  placeEscapees(escapees: Escapee[]): void {
    for (const escapee of escapees) {
      const mark = escapee.origin?.mark;
      for (const agent of mark ? [this.byMark.get(mark)] : this.agents.values())
        agent?.escapees.push(escapee);
    }
  }

  runtimeIdsIn({ records }: RecordListing): Set<string> {
    const owned = records.filter(({ claim }) => claim && this.agents.has(claim.agent));
    return new Set([...this.declarers.keys(), ...owned.map((record) => record.runtimeId)]);
  }

  addOwnersOf({ records }: RecordListing, histories: Map<string, HistoryRead>): void {
    for (const { claim } of records) if (claim) this.add(claim.agent);
    for (const history of histories.values()) if ('agent' in history) this.add(history.agent);
  }

  place(
    listing: RecordListing,
    histories: Map<string, HistoryRead>,
    judge: (record: LaunchRecord) => Launch,
  ): void {
    for (const record of listing.records) {
      const declarers = this.declarers.get(record.runtimeId) ?? [];
      const owner = record.claim ? this.agents.get(record.claim.agent) : this.agentOfTag(record.tag);
      if (record.claim && !owner && declarers.length === 0) continue;
      const launch = judge(record);
      if (owner || !record.claim) (owner ?? this.unowned).launches.push(launch);
      for (const declarer of declarers) if (declarer !== owner) declarer.conflictingLaunches.push(launch);
    }
    for (const obstacle of listing.obstacles)
      for (const holder of this.declarers.get(obstacle.runtimeId) ?? [this.unowned])
        holder.obstacles.push(obstacle);
    for (const [runtimeId, history] of histories) {
      const holders = 'agent' in history ? [this.agents.get(history.agent)] : this.declarers.get(runtimeId);
      for (const holder of holders ?? []) holder?.histories.set(runtimeId, history);
    }
  }

  private add(busId: string): void {
    if (this.agents.has(busId)) return;
    const agent: ObservedAgent = {
      site: this.site,
      busId,
      specStatus: this.declarations.specStatusOf(busId, this.site.host),
      launches: [],
      conflictingLaunches: [],
      obstacles: [],
      strays: [],
      suspects: [],
      blindness: null,
      escapees: [],
      histories: new Map(),
      unknown: null,
      foreign: null,
    };
    this.agents.set(busId, agent);
    for (const path of this.names.paths) this.byDigits.set(agentDigits(path, busId), agent);
    for (const folder of [this.names.folder, ...this.names.earlierFolders])
      this.byMark.set(markOf(folder, busId), agent);
    const tasks = (this.declarations.byBusId.get(busId) ?? []).flatMap((found) =>
      tasksWithSetup(found.agent),
    );
    for (const runtimeId of new Set(tasks.map((task) => task.runtimeId)))
      addTo(this.declarers, runtimeId, agent);
  }
}
