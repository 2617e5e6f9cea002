import { forkCount, lastPid, pidsMayHaveWrappedSince } from './machine.js';
import {
  type ProcessEntry,
  type ProcessSource,
  type ProcessTable,
  procSource,
  scanProcesses,
} from './table.js';
import { isLaunchTag } from './tags.js';

/** Where the kernel stands in handing out pids. */
export interface PidCursor {
  /** Null where the kernel does not say. */
  lastPid(): number | null;
  forkCount(): number | null;
  mayHaveWrappedSince(forkCount: number | null): boolean;
}

const kernelCursor: PidCursor = { lastPid, forkCount, mayHaveWrappedSince: pidsMayHaveWrappedSince };

/**
 * Makes repeated scans cheap on a large host. Kernel threads and other agents' processes cannot join
 * the launches in question, so they are not read again unless their pid may have been reused.
 */
export class ScanMemory {
  private known = new Map<number, ProcessEntry | 'kernel'>();
  private mark: { lastPid: number | null; forkCount: number | null } = { lastPid: null, forkCount: null };

  constructor(
    private readonly source: ProcessSource = procSource,
    private readonly cursor: PidCursor = kernelCursor,
  ) {}

  scan(isInQuestion: (tag: string, mark?: string | null) => boolean): ProcessTable {
    return scanProcesses({
      nowMs: () => this.source.nowMs(),
      scopes: () => this.source.scopes?.(({ tag, mark }) => isInQuestion(tag, mark)) ?? [],
      list: () => this.list(),
      isListingCurrent: () => this.hasNothingForked(),
      read: (pid) => {
        const known = this.known.get(pid);
        if (known === 'kernel' || (known?.tag && !isInQuestion(known.tag, known.mark))) return known;
        const entry = this.source.read(pid);
        const isSettled = entry === 'kernel' || (typeof entry === 'object' && isLaunchTag(entry.tag ?? ''));
        if (isSettled) this.known.set(pid, entry);
        else this.known.delete(pid);
        return entry;
      },
    });
  }

  /** The kernel counts a fork before the parent can go on, and so before it can die. */
  private hasNothingForked(): boolean {
    const { lastPid, forkCount } = this.mark;
    return lastPid !== null && forkCount !== null && forkCount === this.cursor.forkCount();
  }

  /** Pids are handed out in a circle, so those that may have been reused lie between the last mark and this one. */
  private list(): number[] {
    const before = this.mark;
    const forkCount = this.cursor.forkCount();
    const pids = this.source.list();
    const [from, to] = [before.lastPid, this.cursor.lastPid()];
    const earlier = this.known;
    this.known = new Map();
    this.mark = { forkCount, lastPid: to };
    if (from === null || to === null || to < from || this.cursor.mayHaveWrappedSince(before.forkCount))
      return pids;
    for (const pid of pids) {
      const entry = earlier.get(pid);
      if (entry && (pid <= from || pid > to)) this.known.set(pid, entry);
    }
    return pids;
  }
}
