import type { Subject } from './store.js';

/** How long a listing waits for figures. A measure that takes longer is slow. */
export const PATIENCE_MS = 700;

/** What a measuring process reads on its standard input. */
export interface Order {
  /** Somebody waits for these. A line on the standard output says that they are done. */
  awaited: Subject[];
  /** These follow one by one, at the lowest priority. */
  later: Subject[];
}
