import { pacer } from '../../base/pacer.js';
import { UsageMeter } from '../../runtime/usage/meter.js';
import { LATE_LINES_MS } from '../../runtime/usage/read-span.js';
import { startOfDay } from '../usage/days.js';
import { type Today, todayOf } from '../usage/today.js';
import type { Row } from './row.js';

// Rows that only scroll past are not worth reading.
const SETTLE_MS = 100;
const READ_BUSY_EVERY_MS = 5000;

interface Reading {
  meter: UsageMeter;
  today: Today | undefined;
  /** The state and the day in which it was read. */
  occasion: string;
  staleAtMs: number;
}

const occasionOf = ({ state, since, turns }: Row): string =>
  [state, since, JSON.stringify(turns.lastTurn), startOfDay(Date.now())].join();

/** Reads today's tokens of the rows on the screen, when their state changes and while they work. */
export class SpendingGauge {
  private readonly readings = new Map<string, Reading>();
  private shown: Row[] = [];
  private timer: NodeJS.Timeout | undefined;
  private dueAtMs = Infinity;

  constructor(private readonly onChange: () => void) {}

  of(row: Row): Today | undefined {
    return this.readings.get(row.id)?.today;
  }

  noteShown(rows: Row[]): void {
    this.shown = rows.filter(({ elsewhere, runsCodingAgent }) => runsCodingAgent && !elsewhere);
    const nowMs = performance.now();
    const dueAtMs = Math.max(nowMs + SETTLE_MS, Math.min(...this.shown.map((row) => this.staleAt(row))));
    if (dueAtMs >= this.dueAtMs) return;
    clearTimeout(this.timer);
    this.dueAtMs = dueAtMs;
    this.timer = setTimeout(() => void this.read(), dueAtMs - nowMs);
  }

  close(): void {
    this.shown = [];
    clearTimeout(this.timer);
  }

  private staleAt(row: Row): number {
    const reading = this.readings.get(row.id);
    return reading?.occasion === occasionOf(row) ? reading.staleAtMs : 0;
  }

  private async read(): Promise<void> {
    const pause = pacer();
    let hasChanged = false;
    for (const row of this.shown) {
      if (this.staleAt(row) > performance.now()) continue;
      const last = this.readings.get(row.id);
      const meter = last?.meter ?? new UsageMeter(row.site, row.id);
      const [today, occasion] = [todayOf(meter), occasionOf(row)];
      // A job reports no turns, so it may be spending whenever it runs.
      const isBusy = row.state === 'working' || row.state === 'running';
      const freshForMs = last?.occasion !== occasion ? LATE_LINES_MS : isBusy ? READ_BUSY_EVERY_MS : Infinity;
      this.readings.set(row.id, { meter, today, occasion, staleAtMs: performance.now() + freshForMs });
      hasChanged ||= JSON.stringify(today) !== JSON.stringify(last?.today);
      await pause();
    }
    this.dueAtMs = Infinity;
    this.noteShown(this.shown);
    if (hasChanged) this.onChange();
  }
}
