import { messageOf } from '../base/errors.js';
import { formatSize } from '../base/units.js';
import { recordEvent } from '../catalog/journal.js';
import type { Site } from '../catalog/paths.js';
import { findMembers } from '../platform/members.js';
import { ScanMemory } from '../platform/scan-memory.js';
import type { ProcessTable } from '../platform/table.js';
import { memoryBytes, residentBytes } from '../platform/usage.js';
import type { Launch } from '../runtime/judge.js';
import { watchedMemoryBytes } from '../runtime/observe/limits.js';
import type { ObservedAgent } from '../runtime/observe/observation.js';
import type { Change } from './reconcile/report.js';

const CHECK_EVERY_MS = 2000;
/** A short peak, as in a build, is let pass. */
const CHECKS_IN_A_ROW = 3;

interface Watched {
  launches: Launch[];
  limitBytes: number;
  checksOver: number;
  /** The tag of the launch that is to be stopped. */
  chosen?: string | undefined;
}

/** Stands in for the kernel where there is no cgroup: it picks the largest task of an agent that stays over its limit. */
export class MemoryWatch {
  private readonly byAgent = new Map<string, Watched>();
  private readonly scans = new ScanMemory();
  private timer: NodeJS.Timeout | undefined;
  private lastFailure: string | undefined;

  constructor(
    private readonly site: Site,
    private readonly onChosen: (busId: string) => void,
    private readonly onChange: (change: Change) => void,
  ) {}

  chosenOf(busId: string): string | undefined {
    return this.byAgent.get(busId)?.chosen;
  }

  /** Replaces what is watched for this agent. As on a cgroup, the limit is that of its latest launch. */
  set({ busId, specStatus, launches: all }: ObservedAgent): void {
    const launches = all
      .filter(({ state, record }) => state === 'running' && watchedMemoryBytes(record.claim?.limits) !== null)
      .sort((a, b) => Date.parse(a.record.claim?.at ?? '') - Date.parse(b.record.claim?.at ?? ''));
    const limitBytes = watchedMemoryBytes(launches.at(-1)?.record.claim?.limits);
    const before = this.byAgent.get(busId);
    if (limitBytes === null || specStatus.kind !== 'valid') this.byAgent.delete(busId);
    else {
      const chosen = launches.find(({ record }) => record.tag === before?.chosen)?.record.tag;
      this.byAgent.set(busId, { launches, limitBytes, checksOver: before?.checksOver ?? 0, chosen });
    }
    if (this.byAgent.size > 0) this.timer ??= setInterval(() => this.checkAll(), CHECK_EVERY_MS);
    else this.close();
  }

  close(): void {
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private checkAll(): void {
    try {
      // Read anew each time, since a process that was watched may have been detached since.
      const watchedTags = new Set(
        [...this.byAgent.values()].flatMap(({ launches }) => launches.map(({ record }) => record.tag)),
      );
      const table = this.scans.scan((tag) => watchedTags.has(tag));
      for (const [busId, watched] of this.byAgent) if (!watched.chosen) this.check(busId, watched, table);
      this.lastFailure = undefined;
    } catch (error) {
      const message = `memory limits cannot be checked: ${messageOf(error)}`;
      if (message !== this.lastFailure)
        this.onChange({ type: 'failed', agent: null, runtimeId: null, message, isFailure: true });
      this.lastFailure = message;
    }
  }

  private check(busId: string, watched: Watched, table: ProcessTable): void {
    const { launches, limitBytes } = watched;
    const trees = launches.map(({ record, members }) => ({
      record,
      members: findMembers(table, record.tag, members),
    }));
    // Resident memory is never less than the proportional, and is far cheaper to read.
    const mayBeOver = sum(trees.flatMap(({ members }) => members.map(residentBytes))) > limitBytes;
    const tasks = (mayBeOver ? trees : []).map(({ record, members }) => ({
      record,
      bytes: sum(members.map(memoryBytes)),
    }));
    const usedBytes = sum(tasks.map(({ bytes }) => bytes));
    watched.checksOver = usedBytes > limitBytes ? watched.checksOver + 1 : 0;
    const [largest] = tasks.sort((a, b) => b.bytes - a.bytes);
    if (!largest || watched.checksOver < CHECKS_IN_A_ROW) return;

    const { tag, runtimeId } = largest.record;
    Object.assign(watched, { chosen: tag, checksOver: 0 });
    const message = `the agent uses ${formatSize(usedBytes)}, over its memory limit of ${formatSize(limitBytes)}, so its largest task is stopped`;
    const details = { code: 'memory-limit', limitBytes, usedBytes };
    recordEvent(this.site, { type: 'limit', agent: busId, runtimeId, message, details });
    this.onChange({ type: 'note', agent: busId, runtimeId, message, isFailure: false });
    this.onChosen(busId);
  }
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, one) => total + one, 0);
}
