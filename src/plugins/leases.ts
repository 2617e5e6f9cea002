import type { LaunchRecord } from '../backends/record.js';
import { readRecords } from '../backends/record-store.js';
import type { Declarations } from '../catalog/declarations.js';
import { listHosts } from '../catalog/paths.js';
import { judgeStamp } from '../catalog/stamp.js';
import { scanProcesses } from '../process/table.js';
import { agentDigits, digitsOfTag } from '../process/tags.js';

export interface Lease {
  agent: string;
  runtimeId: string;
}

/** The launch records of every host. To rule out a racing launch, read `current` before making this. */
export class Leases {
  readonly records: LaunchRecord[] = [];
  /** Why there may be leases besides those that were read. */
  readonly doubts: string[] = [];

  constructor(private readonly catalog: string) {
    for (const host of listHosts(catalog)) {
      const { records, obstacles } = readRecords({ catalog, host });
      this.records.push(...records);
      for (const { problem } of records) if (problem) this.doubts.push(problem.message);
      for (const { kind, message } of obstacles) if (kind === 'unreadable') this.doubts.push(message);
    }
  }

  /** Also looks for strays, which have lost the record that held their lease. */
  static includingStrays(declarations: Declarations): Leases {
    const leases = new Leases(declarations.site.catalog);
    leases.doubts.push(...leases.findStrays(declarations));
    return leases;
  }

  on(name: string, generation: string): Lease[] {
    return this.records.flatMap(({ runtimeId, claim }) =>
      claim?.plugins.some(([plugin, leased]) => plugin === name && leased === generation)
        ? { agent: claim.agent, runtimeId }
        : [],
    );
  }

  private findStrays({ all, seats }: Declarations): string[] {
    const { catalog } = this;
    const table = scanProcesses();
    if (table.error !== null) return [table.error];
    const paths = listHosts(catalog).flatMap((host) => {
      const verdict = judgeStamp({ catalog, host });
      return verdict.kind === 'local' ? verdict.paths : [];
    });
    const busIds = [
      ...[...all, ...seats].map(({ busId }) => busId),
      ...this.records.flatMap(({ claim }) => claim?.agent ?? []),
    ];
    const owners = new Map<string | undefined, string>(
      [...new Set([catalog, ...paths])].flatMap((path) =>
        [...new Set(busIds)].map((busId) => [agentDigits(path, busId), busId] as const),
      ),
    );
    const withoutRecord = (tags: string[], { records }: Leases): string[] => {
      const recorded = new Set(records.map(({ tag }) => tag));
      return tags.filter((tag) => !recorded.has(tag));
    };
    const suspects = withoutRecord(
      [...table.byTag.keys()].filter((tag) => owners.has(digitsOfTag(tag))),
      this,
    );
    // A launch that began after the records were read is no stray.
    return (suspects.length === 0 ? [] : withoutRecord(suspects, new Leases(catalog))).map(
      (tag) =>
        `pid ${table.byTag
          .get(tag)
          ?.map(({ pid }) => pid)
          .join(', ')} of ${owners.get(digitsOfTag(tag))} has no launch record`,
    );
  }
}
