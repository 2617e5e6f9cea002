import type { Site } from '../../catalog/paths.js';
import type { Size } from '../../runtime/screen/grid.js';
import type { LiveTerminal, Row } from './row.js';
import { sleep } from '../../base/time.js';

const FIRST_ANSWERS_MS = 1000;

export interface PreviewListener {
  /** A repaint comes first, and again when the terminal has been resized. */
  output: (bytes: Buffer, isRepaint?: boolean) => void;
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

/** Waits a moment for the keepers too, so that what is shown first has those on top who most need a person. */
export async function readFirst(fleet: FleetSource, signal: AbortSignal): Promise<void> {
  await fleet.readAll();
  const untilMs = performance.now() + FIRST_ANSWERS_MS;
  while (!fleet.knowsActivities && !signal.aborted && performance.now() < untilMs) await sleep(5);
}
