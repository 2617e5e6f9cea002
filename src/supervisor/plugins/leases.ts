import { Declarations } from '../../catalog/declarations.js';
import { type DeletionBlocker, inUse, unknown } from '../../catalog/deletion/blocker.js';
import { listHosts } from '../../catalog/paths.js';
import { observe } from '../../runtime/observe/observe.js';
import { judgeStamp } from '../../runtime/observe/stamp.js';
import { readRecords } from '../../runtime/record-store.js';
import type { LaunchRecord } from '../../runtime/record.js';
import type { Generation } from './generations.js';

export interface Lease {
  agent: string;
  runtimeId: string;
}

/** The launch records of every host. To rule out a racing launch, read `current` before making this. */
export class Leases {
  readonly records: LaunchRecord[] = [];
  /** Why there may be leases besides those that were read. */
  readonly errors: string[] = [];

  constructor(catalog: string) {
    for (const host of listHosts(catalog)) {
      const { records, obstacles } = readRecords({ catalog, host });
      this.records.push(...records);
      for (const { problem } of records) if (problem) this.errors.push(problem.message);
      for (const { kind, message } of obstacles) if (kind === 'unreadable') this.errors.push(message);
    }
  }

  /** Also finds strays, which have lost the record that held their lease. */
  static async includingStrays(declarations: Declarations): Promise<Leases> {
    const { catalog } = declarations.site;
    const leases = new Leases(catalog);
    const declared = [...declarations.all, ...declarations.seats].map(({ host }) => host);
    for (const host of new Set([...listHosts(catalog), ...declared])) {
      const site = { catalog, host };
      // A stray that runs here uses the store, whoever owns its host.
      const asIfStamped = judgeStamp(site).kind !== 'local';
      const { agents, errors } = await observe(site, declarations, { asIfStamped });
      leases.errors.push(...errors);
      for (const { busId, strays } of agents.values())
        for (const { members } of strays)
          leases.errors.push(
            `pid ${members.map(({ pid }) => pid).join(', ')} of ${busId} has no launch record`,
          );
    }
    return leases;
  }

  on(name: string, generation: string): Lease[] {
    return this.records.flatMap(({ runtimeId, claim }) =>
      claim?.plugins.some(([plugin, leased]) => plugin === name && leased === generation)
        ? { agent: claim.agent, runtimeId }
        : [],
    );
  }

  /** Why these leases keep a generation from being removed. */
  blockersOf({ plugin, id }: Generation): DeletionBlocker[] {
    return [
      ...this.on(plugin, id).map(({ runtimeId }) => inUse(`leased by ${runtimeId}`)),
      ...this.errors.map((error) => unknown(`a lease cannot be ruled out: ${error}`)),
    ];
  }
}
