import type { Adapter } from '../../adapters/adapter.js';
import { ADAPTERS } from '../../adapters/adapters.js';
import { serverSessionsOf } from '../../adapters/detached-servers.js';
import { readOr } from '../../base/errors.js';
import { readEnvironment } from '../../platform/invocation.js';
import { listPids, type ProcessId, type ProcessStat, readStat } from '../../platform/proc.js';
import { procSource } from '../../platform/table.js';

/** A process with a conversation open. */
export interface Holder {
  process: ProcessId;
  adapter: Adapter;
  home: string;
  conversation: string;
  plannedTranscript?: string | undefined;
}

// Linux counts in ticks, so a process that has just begun may have done much without one.
const YOUNG_FOR_MS = 10_000;

interface Member {
  process: ProcessId;
  foundAtMs: number;
  /** Its processor time when it was last seen to have no conversation. */
  emptyAtTicks?: number | undefined;
}

/** Finds the conversations of any of a launch's processes. Of the others on the machine, it reads each only once. */
export class HolderFinder {
  /** All of the launch's processes but the first, as of the last `find`. */
  descendants: ProcessStat[] = [];
  private session: number | undefined;
  private serverSessions: number[] = [];
  private strangers = new Set<number>();
  private readonly members = new Map<number, Member>();

  constructor(
    private readonly tag: string,
    /** It carries the tag only from its first exec on. */
    private readonly first: ProcessId | undefined,
    private readonly environment: Map<string, string>,
  ) {
    if (first) this.members.set(first.pid, { process: first, foundAtMs: Date.now() });
  }

  /** A program gives each command a session of its own. */
  get hasCommands(): boolean {
    return this.descendants.some(
      ({ session }) => session !== this.session && !this.serverSessions.includes(session),
    );
  }

  find(): Holder[] {
    this.findMembers();
    const living = [...this.members.values()].flatMap((member) => {
      const stat = readStat(member.process.pid);
      if (stat && !stat.isDead && stat.startTicks === member.process.startTicks) return { member, stat };
      this.members.delete(member.process.pid);
      return [];
    });
    this.session = living.find(({ stat }) => stat.pid === this.first?.pid)?.stat.session ?? this.session;
    this.descendants = living.map(({ stat }) => stat).filter(({ pid }) => pid !== this.first?.pid);
    const found = living.flatMap(({ member, stat }) => {
      const isYoung = Date.now() - member.foundAtMs < YOUNG_FOR_MS;
      if (!isYoung && member.emptyAtTicks === stat.cpuTicks && stat.session !== this.session) return [];
      const holders = readOr(() => this.heldBy(member.process), undefined);
      member.emptyAtTicks = holders?.length === 0 ? stat.cpuTicks : undefined;
      return holders ?? [];
    });
    this.serverSessions = found.flatMap(({ adapter, process }) =>
      serverSessionsOf(adapter, process.pid, this.descendants),
    );
    return found;
  }

  /** After a pause, in which a pid may have gone to a new process. */
  forgetStrangers(): void {
    this.strangers.clear();
  }

  private findMembers(): void {
    const strangers = new Set<number>();
    for (const pid of listPids()) {
      if (this.members.has(pid)) continue;
      const entry = this.strangers.has(pid) ? undefined : readOr(() => procSource.read(pid), undefined);
      if (typeof entry === 'object' && entry.tag === this.tag)
        this.members.set(pid, { process: { pid, startTicks: entry.startTicks }, foundAtMs: Date.now() });
      else strangers.add(pid);
    }
    this.strangers = strangers;
  }

  private heldBy(process: ProcessId): Holder[] {
    const environment = readEnvironment(process.pid) ?? this.environment;
    return Object.values(ADAPTERS).flatMap((adapter) => {
      if (!adapter.usage) return [];
      const home = adapter.home(environment);
      return adapter.conversationsOf(process, home).map(({ id, plannedTranscript }) => ({
        process,
        adapter,
        home,
        conversation: id,
        plannedTranscript,
      }));
    });
  }
}
