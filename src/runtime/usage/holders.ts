import type { Adapter } from '../../adapters/adapter.js';
import { ADAPTERS } from '../../adapters/adapters.js';
import { readOr } from '../../base/errors.js';
import { readEnvironment } from '../../platform/invocation.js';
import { isAlive, listPids, type ProcessId } from '../../platform/proc.js';
import { procSource } from '../../platform/table.js';

/** A process with a conversation open. */
export interface Holder {
  process: ProcessId;
  adapter: Adapter;
  home: string;
  conversation: string;
}

/** Finds the conversations of any of a launch's processes. Of the others on the machine, it reads each only once. */
export class HolderFinder {
  private strangers = new Set<number>();
  private readonly members = new Map<number, ProcessId>();

  constructor(
    private readonly tag: string,
    /** It carries the tag only from its first exec on. */
    first: ProcessId | undefined,
    private readonly environment: Map<string, string>,
  ) {
    if (first) this.members.set(first.pid, first);
  }

  find(): Holder[] {
    for (const member of this.members.values()) if (!isAlive(member)) this.members.delete(member.pid);
    const strangers = new Set<number>();
    for (const pid of listPids()) {
      if (this.members.has(pid)) continue;
      const entry = this.strangers.has(pid) ? undefined : readOr(() => procSource.read(pid), undefined);
      if (typeof entry === 'object' && entry.tag === this.tag)
        this.members.set(pid, { pid, startTicks: entry.startTicks });
      else strangers.add(pid);
    }
    this.strangers = strangers;
    return [...this.members.values()].flatMap((process) => readOr(() => this.heldBy(process), []));
  }

  /** After a pause, in which a pid may have gone to a new process. */
  forgetStrangers(): void {
    this.strangers.clear();
  }

  private heldBy(process: ProcessId): Holder[] {
    const environment = readEnvironment(process.pid) ?? this.environment;
    return Object.values(ADAPTERS).flatMap((adapter) => {
      const home = adapter.home(environment);
      return adapter
        .conversationsOf(process, home)
        .map(({ id }) => ({ process, adapter, home, conversation: id }));
    });
  }
}
