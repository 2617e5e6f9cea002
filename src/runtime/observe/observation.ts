import type { TenureError } from '../../base/errors.js';
import type { SpecStatus } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import { digestOnDisk } from '../../catalog/spec-file.js';
import type { Escapee } from '../../platform/escapees.js';
import type { ProcessEntry, ProcessTable } from '../../platform/table.js';
import type { Task } from '../../spec/types.js';
import type { Launch } from '../judge.js';
import type { Obstacle } from '../record-store.js';
import { emptyHistory, type History, type HistoryRead } from './history.js';

/** Processes that carry an agent's digits but have no record. */
export interface Stray {
  tag: string;
  members: ProcessEntry[];
}

/** All that was seen of one agent. */
export interface Observed {
  /** The agent's own launches, under whichever runtime id. */
  launches: Launch[];
  /** Other agents' launches under runtime ids that this one declares. */
  conflictingLaunches: Launch[];
  obstacles: Obstacle[];
  strays: Stray[];
  histories: Map<string, HistoryRead>;
  /** Why the absence of this agent's processes cannot be known. */
  unknown: string | null;
  /** Why another runtime may be running it. */
  foreign: string | null;
}

export interface ObservedAgent extends Observed {
  site: Site;
  busId: string;
  specStatus: SpecStatus;
  /** Processes that may be its own or another catalog's. They make it unknown, and get no signal. */
  suspects: ProcessEntry[];
  /** Why it is unknown, if for another reason than its suspects. */
  blindness: string | null;
  /** Those of the whole machine, but for any with another agent's mark. Its notes say which may be its own. */
  escapees: Escapee[];
}

export interface Observation {
  agents: Map<string, ObservedAgent>;
  /** Damaged records and other files that no known agent accounts for. */
  unowned: Pick<Observed, 'launches' | 'obstacles'>;
  /** Null if this machine does not own the host; nothing was scanned then. */
  table: ProcessTable | null;
  /** Why this machine cannot answer for the host: another runtime, or the stamp. */
  refusal: TenureError | null;
  /** Failed reads that concern every agent. */
  errors: string[];
}

export function declaredTasks(agent: ObservedAgent | null): Task[] {
  return agent?.specStatus.kind === 'valid' ? agent.specStatus.agent.tasks : [];
}

/** Undefined if the history cannot be read, and so must not be replaced. */
export function historyOf(agent: ObservedAgent, runtimeId: string): History | undefined {
  const history = agent.histories.get(runtimeId) ?? emptyHistory(agent.busId);
  return 'unreadable' in history ? undefined : history;
}

/**
 * The records were read after the spec, so they may hold a launch of a later spec. Only launches
 * that were listed before the order was last seen may be stopped.
 */
export function specIsUnchanged({ specStatus }: Pick<ObservedAgent, 'specStatus'>): boolean {
  try {
    if (specStatus.kind !== 'valid') return true;
    return [specStatus, specStatus.retiredBy ?? []]
      .flat()
      .every(({ path, sha256 }) => digestOnDisk(path) === sha256);
  } catch {
    // What cannot be read is no longer the order that was seen.
    return false;
  }
}
/** Every record and every process was read, and none taken from memory. Only `observeFully` makes one. */
export interface FullObservation extends Observation {
  isFull: true;
}
