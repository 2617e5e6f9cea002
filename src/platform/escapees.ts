import { findMembers } from './members.js';
import { readProcessFile } from './proc.js';
import type { ProcessEntry, ProcessTable } from './table.js';

/** A process that came from some launch, has lost its tag, and has left that launch's tree and session. */
export interface Escapee extends ProcessEntry {
  /** When its oldest ancestor that escaped with it started. No later launch can be its source. */
  lineStartTicks: number;
}

export function findEscapees(table: ProcessTable): Escapee[] {
  const candidates = new Set([...table.byPid.values()].filter(({ tag, origin }) => tag === null && origin));
  if (candidates.size === 0) return [];
  for (const tag of table.byTag.keys())
    for (const member of findMembers(table, tag, [])) candidates.delete(member);

  return [...candidates].flatMap((entry) => {
    // A set, since reused pids can make a circle of parents.
    const line = new Set([entry]);
    let oldest = entry;
    for (oldest of line) {
      const parent = table.byPid.get(oldest.parent);
      if (parent && candidates.has(parent) && parent.origin?.trace === entry.origin?.trace) line.add(parent);
    }
    // An orphan is adopted by one of its ancestors, so one that a container's init has adopted was launched in there.
    const isOfContainer = namespaceDepth(oldest.parent) > namespaceDepth('self');
    return isOfContainer ? [] : { ...entry, lineStartTicks: oldest.startTicks };
  });
}

function namespaceDepth(pid: number | 'self'): number {
  return /^NSpid:(.*)/m.exec(readProcessFile(pid, 'status') ?? '')?.[1]?.split('\t').length ?? 0;
}
