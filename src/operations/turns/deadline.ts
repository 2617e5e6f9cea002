import { monotonicMs } from '../../platform/clocks.js';

// The keeper keeps the deadline, since only it knows what was typed. This is for one that has stopped.
const KEEPER_LATE_MS = 5000;

/** When a caller stops waiting for an agent. */
export class Deadline {
  /** On the monotonic clock, which keepers share. */
  private readonly atMs: number;

  constructor(
    readonly signal: AbortSignal,
    readonly timeoutMs = Infinity,
  ) {
    this.atMs = monotonicMs() + timeoutMs;
  }

  get forKeeper(): number | null {
    return Number.isFinite(this.atMs) ? this.atMs : null;
  }

  get leftMs(): number {
    return Math.max(0, this.atMs - monotonicMs());
  }

  /** How long a keeper's reply may take. */
  get patienceMs(): number {
    return this.leftMs + KEEPER_LATE_MS;
  }
}
