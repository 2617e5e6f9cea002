import type { Site } from '../../catalog/paths.js';
import type { Size } from '../../runtime/screen/grid.js';
import type { LiveTerminal, Row } from './row.js';

export interface PreviewListener {
  output: (bytes: Buffer) => void;
  /** Why none comes. It may come again later. */
  problem: (reason: string) => void;
}

/** What the dashboard shows: a catalog, or a cluster. */
export interface FleetSource {
  /** Agents of this host go without its name. */
  readonly site: Site;
  /** Those who need a person come first. It is the same array until something changes. */
  readonly rows: Row[];
  /** Why the rows may be incomplete or out of date. */
  readonly errors: string[];
  readonly hasSupervisor: boolean;
  readonly knowsActivities: boolean;
  readAll(): Promise<void>;
  readAgents(busIds: string[]): Promise<void>;
  /** Attaches read-only, so the program is not resized and notices nothing. */
  watchTerminal(terminal: LiveTerminal, size: Size, listener: PreviewListener): { close(): void };
  close(): Promise<void>;
}

export type OpenSource = (onChange: () => void) => FleetSource;
