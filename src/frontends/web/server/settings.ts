import type { Context } from '../../../operations/table/operation.js';
import type { Place } from '../access/place.js';
import type { Offer } from '../offers.js';

/** What is served. The context's signal aborts when the server is to end. */
export interface Served {
  context: Context;
  offers: Offer[];
  place: Place;
}

export interface Settings extends Served {
  isReadOnly: boolean;
  /** From `--public-url`. */
  front: URL | undefined;
}

export const LIMITS = {
  bodyBytes: 4 * 1024 * 1024,
  signInBodyBytes: 1024,
  socketMessageBytes: 1024 * 1024,
  connections: 512,
  /** For each token, so that one client cannot take all there is. */
  callsAtOnce: 16,
  streamsAtOnce: 32,
  failuresInAMinute: 20,
  /** For a whole request to arrive. */
  requestMs: 15_000,
  /** For a client to take what it has been sent. */
  readMs: 60_000,
  /** How long the answer to a call with a key is kept. */
  callKeptMs: 48 * 3_600_000,
};

/** The options that aim an operation at what is served. */
export function aimOf({ isCluster, site: { catalog, host } }: Context): Record<string, unknown> {
  return isCluster ? { cluster: true } : { catalog, host };
}
