import { messageOf } from '../base/errors.js';
import { addTo } from '../base/groups.js';
import { monotonicMs } from './clocks.js';
import { hidingOption } from './hiding.js';
import { markInLimits } from './marks.js';
import { listPids, type ProcessStat, readProcessFile, readStat } from './proc.js';
import { readScopes, type Scope } from './scopes.js';
import { tagInLimits } from './tags.js';
import { readTrace, readTraceOfThreads } from './traces.js';

export interface ProcessEntry extends ProcessStat {
  /** Its own, or else that of the launch whose scope it is in. The same goes for the mark. */
  tag: string | null;
  mark?: string | null;
  scope?: Scope;
  /** What shows that a process without a tag came from a launch: its mark or, failing that, its trace. */
  origin?: { mark: string | null; trace: number | null };
  /** It has given up its memory, and its trace with that. */
  isExiting?: boolean;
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
    /** The scopes that list no process and are not proven empty. */
    readonly unclearScopes: Scope[] = [],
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
  scopes?: typeof readScopes;
  /** True only if no process at all was created since the last `list` began. */
  isListingCurrent?(): boolean;
}

export const procSource: ProcessSource = {
  // hidepid=1 lists what it will not let be read, and a scan would take that for a process that has just gone.
  list: () => (hidingOption() ? listPids().filter((pid) => readStat(pid)) : listPids()),
  read(pid) {
    const stat = readStat(pid);
    if (stat === undefined) return 'gone';
    if (stat.isDead) return 'zombie';
    if (stat.isKernelThread) return 'kernel';
    const limits = readProcessFile(pid, 'limits');
    if (limits === undefined) return 'gone';
    const tag = tagInLimits(limits);
    const mark = markInLimits(limits, tag);
    if (tag !== null) return Object.assign(stat, { tag, mark });
    const trace = mark === null ? (stat.state === 'Z' ? readTraceOfThreads : readTrace)(pid) : null;
    if (trace === undefined) return Object.assign(stat, { tag, isExiting: true });
    return Object.assign(stat, mark || trace ? { tag, origin: { mark, trace } } : { tag });
  },
  nowMs: monotonicMs,
  scopes: readScopes,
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
  let hasSeemedGone = false;

  const readNewPids = (): boolean => {
    let settled = true;
    for (const pid of source.list()) {
      if (seen.has(pid)) continue;
      seen.add(pid);
      try {
        const entry = source.read(pid);
        if (typeof entry === 'object') entries.push(entry);
        // It may have forked before it died, and the child is not in this listing.
        if (typeof entry === 'object' ? entry.isExiting : entry !== 'kernel') settled = false;
        if (entry !== 'gone') continue;
        seen.delete(pid);
        hasSeemedGone = true;
      } catch (failure) {
        error ??= `process ${pid} cannot be read: ${messageOf(failure)}`;
      }
    }
    return settled;
  };

  try {
    // One listing can miss a child: when pids wrap, it can be born behind the cursor while its parent dies ahead of it.
    readNewPids();
    // A process can seem gone for an instant when its second thread calls exec, which no fork count shows.
    if (hasSeemedGone || !source.isListingCurrent?.()) while (!readNewPids() && source.nowMs() <= deadlineMs);
    // A long pause also voids the scan, since a pid that was seen may have been reused.
    wasTooSlow = error === null && source.nowMs() > deadlineMs;
  } catch (failure) {
    error ??= `/proc cannot be listed: ${messageOf(failure)}`;
  }
  let all: Iterable<ProcessEntry> = entries;
  let scopes: Scope[] = [];
  try {
    scopes = source.scopes?.(() => true) ?? [];
    all = withScopes(entries, scopes);
  } catch (failure) {
    error ??= `the scopes cannot be listed: ${messageOf(failure)}`;
  }
  const unclear = scopes.filter((scope) => scope.isOccupied || scope.error);
  return { table: new ProcessTable(all, wasTooSlow ? TOO_SLOW : error, unclear), wasTooSlow };
}

/** Gives each untagged process in a launch's scope that launch's tag. */
function withScopes(entries: ProcessEntry[], scopes: Scope[]): Iterable<ProcessEntry> {
  if (scopes.length === 0) return entries;
  const byPid = new Map(entries.map((entry) => [entry.pid, entry]));
  for (const scope of scopes)
    for (const pid of scope.pids) {
      const late = byPid.get(pid) ?? procSource.read(pid);
      const entry = typeof late === 'object' ? late : unseen(pid);
      if (entry.tag !== null && entry.tag !== scope.tag) scope.holdsOthers = true;
      else byPid.set(pid, { ...entry, tag: scope.tag, mark: scope.mark, scope });
    }
  return byPid.values();
}

/** Hidden, or on its way out. No process has this start time, so only the end of its scope can reach it. */
function unseen(pid: number): ProcessEntry {
  const unknown = {
    name: '',
    state: '',
    parent: 0,
    group: 0,
    session: 0,
    foregroundGroup: -1,
    cpuTicks: 0,
    tag: null,
  };
  return { ...unknown, pid, startTicks: Number.MAX_SAFE_INTEGER, isKernelThread: false, isDead: false };
}
