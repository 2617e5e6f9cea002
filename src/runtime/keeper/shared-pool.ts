import type { Site } from '../../catalog/paths.js';
import { KeeperPool, type PoolListener } from './pool.js';

/** One pool for reconcilers that run side by side. With one each, each would start keepers of its own. */
export class SharedPool {
  private readonly listeners = new Set<PoolListener>();
  private pool: KeeperPool | undefined;

  /** The last to give it back closes it. */
  borrow(site: Site, listener: PoolListener): { pool: KeeperPool; giveBack: () => void } {
    const { listeners } = this;
    listeners.add(listener);
    const pool = (this.pool ??= new KeeperPool(site, {
      taskExited: (busId) => listeners.forEach((one) => one.taskExited(busId)),
      keeperCameOrWent: () => listeners.forEach((one) => one.keeperCameOrWent()),
    }));
    const giveBack = (): void => {
      if (!listeners.delete(listener) || listeners.size > 0) return;
      this.pool = undefined;
      pool.close();
    };
    return { pool, giveBack };
  }
}
