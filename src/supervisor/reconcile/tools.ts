import { KeeperPool } from '../../runtime/keeper/pool.js';
import { Stopper } from '../../runtime/stopper.js';
import type { Site } from '../../catalog/paths.js';

/** What carrying out a plan needs. */
export interface Tools {
  site: Site;
  pool: KeeperPool;
  stopper: Stopper;
}
