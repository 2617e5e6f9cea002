import { TenureError } from '../../base/errors.js';
import type { KeeperClient } from '../../runtime/keeper/client.js';

/** Keepers that have let a request run out of time, so that each of their other agents need not wait as long again. */
export class SilentKeepers {
  private readonly tags = new Set<string>();

  /** It takes the connection over. The keeper counts as silent only until it greets on that, or has gone. */
  note(client: KeeperClient): void {
    this.tags.add(client.keeperTag);
    client.socket.unref();
    void client.hello.then(() => {
      this.tags.delete(client.keeperTag);
      client.close();
    });
  }

  refuseIfSilent({ keeperTag }: KeeperClient, runtimeId: string): void {
    if (this.tags.has(keeperTag))
      throw new TenureError('timeout', `The keeper of ${runtimeId} has still not answered; is it paused?`);
  }
}
