import type { ProcessId } from './proc.js';
import type { ProcessEntry, ProcessTable } from './table.js';

/**
 * The processes that carry `tag` or are `named`, and the untagged ones that descend from them or
 * share a session with them. Oldest first.
 */
export function findMembers(table: ProcessTable, tag: string, named: readonly ProcessId[]): ProcessEntry[] {
  const members = new Set(table.byTag.get(tag));
  for (const id of named) {
    const entry = lookUp(table, id);
    if (entry) members.add(entry);
  }
  const sessionsTaken = new Set<number>();
  // A Set's iterator also visits what is added on the way.
  for (const member of members) {
    for (const child of table.untaggedByParent.get(member.pid) ?? []) members.add(child);
    if (sessionsTaken.has(member.session) || !isOwnSession(table, members, member.session)) continue;
    sessionsTaken.add(member.session);
    for (const mate of table.untaggedBySession.get(member.session) ?? []) members.add(mate);
  }
  return [...members].sort((a, b) => a.startTicks - b.startTicks || a.pid - b.pid);
}

/** A launch starts in a session of its own, so one that a living outsider leads is somebody's shell. */
function isOwnSession(table: ProcessTable, members: Set<ProcessEntry>, session: number): boolean {
  const leader = table.byPid.get(session);
  return session > 0 && (leader === undefined || members.has(leader));
}

export function lookUp(table: ProcessTable, id: ProcessId): ProcessEntry | undefined {
  const entry = table.byPid.get(id.pid);
  return entry?.startTicks === id.startTicks ? entry : undefined;
}
