// Long enough for an election, and shorter than the time after which a node counts as silent.
const PATIENCE_MS = 8000;
const LONGEST_DELAY_MS = 1000;

/** Nomad answers so when an address has all the connections that it may. Under load it only closes the connection. */
export const CROWDED = 429;
export const CUT_OFF = ['ECONNRESET', 'EPIPE'];

/** In part at random, so that callers which failed together come back apart. */
export function retryDelayMs(failures: number, firstMs: number, longestMs: number): number {
  return Math.min(longestMs, firstMs * 2 ** failures) * (0.5 + Math.random() / 2);
}

/** Spaces out the tries of one request. */
export class BackOff {
  private readonly startMs = performance.now();
  private tries = 0;

  /** Undefined once it is time to give up. */
  nextDelayMs(): number | undefined {
    if (performance.now() - this.startMs > PATIENCE_MS) return undefined;
    return retryDelayMs(this.tries++, 50, LONGEST_DELAY_MS);
  }
}
