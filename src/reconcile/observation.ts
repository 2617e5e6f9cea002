import type { Launch } from '../backends/judge.js';
import type { Obstacle } from '../backends/record-store.js';
import type { TenureError } from '../base/errors.js';
import type { Standing } from '../catalog/declarations.js';
import type { Site } from '../catalog/paths.js';
import type { ProcessEntry, ProcessTable } from '../process/table.js';
import type { HistoryLook } from './history.js';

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
  occupants: Launch[];
  obstacles: Obstacle[];
  strays: Stray[];
  histories: Map<string, HistoryLook>;
  /** Why the absence of this agent's processes cannot be known. */
  unknown: string | null;
  /** Why another runtime may be running it. */
  foreign: string | null;
}

export interface ObservedAgent extends Observed {
  site: Site;
  busId: string;
  standing: Standing;
}

export interface Observation {
  agents: Map<string, ObservedAgent>;
  /** Damaged records and other files that no known agent accounts for. */
  unowned: Pick<Observed, 'launches' | 'obstacles'>;
  /** Null if this machine may not speak for the host; nothing was scanned then. */
  table: ProcessTable | null;
  /** Why this machine cannot answer for the host: another runtime, or the stamp. */
  refusal: TenureError | null;
  /** Failed looks that concern every agent. */
  errors: string[];
}
