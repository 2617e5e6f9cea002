import { messageOf } from '../base/errors.js';
import { addTo } from '../base/groups.js';
import { monotonicMs } from './machine.js';
import { listPids, type ProcessStat, readStat } from './proc.js';
import { readTag } from './tags.js';

export interface ProcessEntry extends ProcessStat {
  tag: string | null;
}

/** The live processes. If `error` is set, what was found is present but nothing is absent. */
export class ProcessTable {
  readonly byPid = new Map<number, ProcessEntry>();
  readonly byTag = new Map<string, ProcessEntry[]>();
  readonly untaggedByParent = new Map<number, ProcessEntry[]>();
  readonly untaggedBySession = new Map<number, ProcessEntry[]>();

  constructor(
    entries: Iterable<ProcessEntry>,
    readonly error: string | null,
  ) {
    for (const entry of entries) {
      this.byPid.set(entry.pid, entry);
      if (entry.tag !== null) addTo(this.byTag, entry.tag, entry);
      else {
        addTo(this.untaggedByParent, entry.parent, entry);
        addTo(this.untaggedBySession, entry.session, entry);
      }
    }
  }

  get complete(): boolean {
    return this.error === null;
  }
}

export interface ProcessSource {
  list(): number[];
  read(pid: number): ProcessEntry | 'gone' | 'zombie' | 'kernel';
  nowMs(): number;
}

export const procSource: ProcessSource = {
  list: listPids,
  read(pid) {
    const stat = readStat(pid);
    if (stat === undefined) return 'gone';
    if (stat.isDead) return 'zombie';
    if (stat.isKernelThread) return 'kernel';
    const tag = readTag(pid);
    return tag === undefined ? 'gone' : Object.assign(stat, { tag });
  },
  nowMs: monotonicMs,
};

const SCAN_LIMIT_MS = 3000;
const TOO_SLOW = 'the process table kept changing, or this process was paused, during the scan';

export function scanProcesses(source: ProcessSource = procSource): ProcessTable {
  const { table, wasTooSlow } = scanOnce(source);
  return wasTooSlow ? scanOnce(source).table : table;
}

function scanOnce(source: ProcessSource): { table: ProcessTable; wasTooSlow: boolean } {
  const deadlineMs = source.nowMs() + SCAN_LIMIT_MS;
  const seen = new Set<number>();
  const entries: ProcessEntry[] = [];
  let error: string | null = null;
  let wasTooSlow = false;

  const readNewPids = (): boolean => {
    let settled = true;
    for (const pid of source.list()) {
      if (seen.has(pid)) continue;
      seen.add(pid);
      try {
        const entry = source.read(pid);
        if (typeof entry === 'object') entries.push(entry);
        // It may have forked before it died, and the child is not in this listing.
        else if (entry !== 'kernel') settled = false;
        if (entry === 'gone') seen.delete(pid);
      } catch (failure) {
        error ??= `process ${pid} cannot be read: ${messageOf(failure)}`;
      }
    }
    return settled;
  };

  try {
    // One listing is never enough: when pids wrap, a child can be born behind the cursor
    // while its parent dies ahead of it.
    readNewPids();
    while (!readNewPids() && source.nowMs() <= deadlineMs);
    // A long pause also voids the scan, since a pid that was seen may have been reused.
    wasTooSlow = error === null && source.nowMs() > deadlineMs;
  } catch (failure) {
    error ??= `/proc cannot be listed: ${messageOf(failure)}`;
  }
  return { table: new ProcessTable(entries, wasTooSlow ? TOO_SLOW : error), wasTooSlow };
}
