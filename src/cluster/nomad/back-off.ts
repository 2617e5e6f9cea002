// Long enough for an election, and shorter than the time after which a node counts as silent.
const PATIENCE_MS = 8000;
const LONGEST_DELAY_MS = 1000;

/** Nomad answers so when an address has all the connections that it may. Under load it only closes the connection. */
export const CROWDED = 429;
export const CUT_OFF = ['ECONNRESET', 'EPIPE'];

/** Spaces out the tries of one request. At random, so that callers which were turned away together come back apart. */
export class BackOff {
  private readonly startMs = performance.now();
  private tries = 0;

  /** Undefined once it is time to give up. */
  nextDelayMs(): number | undefined {
    if (performance.now() - this.startMs > PATIENCE_MS) return undefined;
    return Math.min(LONGEST_DELAY_MS, 50 * 2 ** this.tries++) * (0.5 + Math.random() / 2);
  }
}
