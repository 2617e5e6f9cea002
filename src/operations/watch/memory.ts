import { errorOf } from '../../base/errors.js';
import { pacer } from '../../base/pacer.js';
import { memoryBytes } from '../../platform/usage.js';
import type { Row } from './row.js';
import type { FleetSource } from './source.js';

const LEAST_PAUSE_MS = 10_000;
const LONGEST_PAUSE_MS = 60_000;
const SHARE_OF_A_CORE = 0.002;
// Rows that only scroll past are not worth measuring.
const SETTLE_MS = 100;

const launchesOf = ({ tasks }: Row): string => tasks.map(({ runtime }) => runtime.pid).join();

export function memoryOf(processes: Row['processes']): number | 'unknown' {
  let bytes = 0;
  return errorOf(() => processes.forEach((member) => (bytes += memoryBytes(member)))) ? 'unknown' : bytes;
}

/**
 * Memory sends no event, and the kernel walks all of a process's pages to report it. So only the rows on
 * the screen are measured, and the less often the more that costs.
 */
export class MemoryGauge {
  private readonly readings = new Map<string, { launches: string; bytes: number | 'unknown' }>();
  private shown: Row[] = [];
  private roundTimer: NodeJS.Timeout | undefined;
  private settleTimer: NodeJS.Timeout | undefined;
  private isClosed = false;

  constructor(
    private readonly fleet: FleetSource,
    private readonly onChange: () => void,
  ) {
    this.roundTimer = setTimeout(() => void this.measureAgain(), LEAST_PAUSE_MS);
  }

  /** Undefined until this launch has been measured. */
  of(row: Row): number | 'unknown' | undefined {
    const reading = this.readings.get(row.id);
    return reading?.launches === launchesOf(row) ? reading.bytes : undefined;
  }

  noteShown(rows: Row[]): void {
    this.shown = rows;
    const unmeasured = (): Row[] => this.shown.filter((row) => this.of(row) === undefined);
    if (unmeasured().length === 0) return;
    this.settleTimer ??= setTimeout(() => {
      void this.measure(unmeasured()).then(() => (this.settleTimer = undefined));
    }, SETTLE_MS);
  }

  close(): void {
    this.isClosed = true;
    [this.roundTimer, this.settleTimer].forEach(clearTimeout);
  }

  private async measureAgain(): Promise<void> {
    const before = process.cpuUsage();
    const { shown } = this;
    const ids = shown.map(({ id }) => id);
    for (const id of this.readings.keys()) if (!ids.includes(id)) this.readings.delete(id);
    // They may have started other processes.
    await this.fleet.readAgents(ids);
    await this.measure(shown);
    const { user, system } = process.cpuUsage(before);
    const pauseMs = Math.max(LEAST_PAUSE_MS, (user + system) / 1000 / SHARE_OF_A_CORE);
    if (!this.isClosed)
      this.roundTimer = setTimeout(() => void this.measureAgain(), Math.min(pauseMs, LONGEST_PAUSE_MS));
  }

  private async measure(rows: Row[]): Promise<void> {
    const pause = pacer();
    for (const row of rows) {
      const bytes = memoryOf(this.fleet.rows.find(({ id }) => id === row.id)?.processes ?? []);
      this.readings.set(row.id, { launches: launchesOf(row), bytes });
      await pause();
    }
    this.onChange();
  }
}
