import { KeeperPool } from '../backends/keeper/pool.js';
import { Stopper } from '../backends/stopper.js';
import type { Site } from '../catalog/paths.js';

/** What carrying out a plan needs. */
export interface Tools {
  site: Site;
  pool: KeeperPool;
  stopper: Stopper;
}
