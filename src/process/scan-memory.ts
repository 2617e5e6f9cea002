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
  private readonly known = new Map<number, ProcessEntry | 'kernel'>();
  private mark: { lastPid: number | null; forkCount: number | null } = { lastPid: null, forkCount: null };

  constructor(
    private readonly source: ProcessSource = procSource,
    private readonly cursor: PidCursor = kernelCursor,
  ) {}

  scan(isInQuestion: (tag: string, mark?: string | null) => boolean): ProcessTable {
    return scanProcesses({
      nowMs: () => this.source.nowMs(),
      scopes: () => this.source.scopes?.(({ tag, mark }) => isInQuestion(tag, mark)) ?? [],
      list: () => {
        const pids = this.source.list();
        this.forgetReusedPids();
        this.forgetEnded(new Set(pids));
        return pids;
      },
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

  private forgetEnded(alive: Set<number>): void {
    for (const pid of this.known.keys()) if (!alive.has(pid)) this.known.delete(pid);
  }

  /** Pids are handed out in a circle, so the new ones lie between the last mark and this one. */
  private forgetReusedPids(): void {
    const before = this.mark;
    this.mark = { forkCount: this.cursor.forkCount(), lastPid: this.cursor.lastPid() };
    const [from, to] = [before.lastPid, this.mark.lastPid];
    if (from === null || to === null || to < from || this.cursor.mayHaveWrappedSince(before.forkCount))
      this.known.clear();
    else for (const pid of this.known.keys()) if (pid > from && pid <= to) this.known.delete(pid);
  }
}
