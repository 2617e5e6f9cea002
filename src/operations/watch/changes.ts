import type { Variables } from '../../catalog/site.js';
import { activeAtMs, changeOf } from '../status/work.js';
import { type Change, orderFor, startMeasuring } from '../work/size/refresh.js';
import type { Row } from './row.js';

const ROUND_MS = 5000;
/** Those whose agents rest are measured this often, since a person may edit there too. */
const AT_REST_MS = 60_000;
// Rows that only scroll past are not worth measuring.
const SETTLE_MS = 100;

/** The size of each change on the screen. An edit sends no event, so it is measured in rounds. */
export class ChangeGauge {
  private readonly readings = new Map<string, Change | null>();
  private doubtedAtMs = Date.now();
  private shown: Row[] = [];
  private timer: NodeJS.Timeout | undefined;
  private dueAtMs = Infinity;
  private isMeasuring = false;

  constructor(
    private readonly environment: Variables,
    private readonly onChange: () => void,
  ) {}

  /** It counts as current while the agent has done nothing since, for two rounds at rest at the most. */
  of(row: Row): Change | null {
    if (!row.place?.subject && !row.place?.problem) return null;
    const change = this.readings.get(row.id) ?? changeOf(row.place, Infinity);
    this.readings.set(row.id, change);
    return change && { ...change, isCurrent: this.isFresh(row, change, 2 * AT_REST_MS) };
  }

  noteShown(rows: Row[]): void {
    const key = (some: Row[]): string => some.map(({ id, state }) => `${id} ${state}`).join();
    const before = key(this.shown);
    this.shown = rows.filter(({ place }) => place?.subject);
    if (this.shown.length === 0) this.close();
    else if (key(this.shown) !== before) this.roundIn(SETTLE_MS);
  }

  /** For a change that no agent's state tells of, such as a merge. */
  doubtAll(): void {
    this.doubtedAtMs = Date.now();
    this.roundIn(SETTLE_MS);
  }

  close(): void {
    this.shown = [];
    this.readings.clear();
    clearTimeout(this.timer);
    this.dueAtMs = Infinity;
  }

  private isFresh(row: Row, change: Change | null | undefined, mostMs: number): boolean {
    const atMs = Date.parse(change?.measuredAt ?? '');
    return atMs > Math.max(activeAtMs(row), this.doubtedAtMs, Date.now() - mostMs);
  }

  private roundIn(ms: number): void {
    if (this.shown.length === 0 || performance.now() + ms >= this.dueAtMs) return;
    clearTimeout(this.timer);
    this.dueAtMs = performance.now() + ms;
    this.timer = setTimeout(() => this.round(), ms);
  }

  private round(): void {
    this.dueAtMs = Infinity;
    this.roundIn(ROUND_MS);
    this.reread();
    if (this.isMeasuring) return;
    const stale = this.shown.filter((row) => !this.isFresh(row, this.readings.get(row.id), AT_REST_MS));
    const subjects = stale.flatMap((row) =>
      row.place?.subject ? { ...row.place.subject, activeAtMs: activeAtMs(row) } : [],
    );
    const measuring = startMeasuring(orderFor(subjects), this.environment);
    if (!measuring) return;
    this.isMeasuring = true;
    void measuring.awaited.then(() => ((this.isMeasuring = false), this.reread()));
    void measuring.ended.then(() => this.reread());
  }

  private reread(): void {
    const before = JSON.stringify([...this.readings]);
    this.readings.clear();
    for (const row of this.shown) this.of(row);
    if (this.shown.length > 0 && JSON.stringify([...this.readings]) !== before) this.onChange();
  }
}
