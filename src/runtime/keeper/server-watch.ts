import { serversOfProcess } from '../../adapters/servers.js';
import { bestEffort } from '../../base/errors.js';
import { withDescendants } from '../../platform/foreground.js';
import { TaskLog } from '../log/task-log.js';

const LOOK_EVERY_MS = 1000;
const FIRST_LOOK_MS = 100;

/**
 * A log that also finds the clients of servers that a script or a person starts in the task. Their work goes on
 * when they have ended, so a look at the stop would be too late. They all print, so a silent task costs nothing.
 */
export class ServerWatchingLog extends TaskLog {
  private look: (() => void) | undefined;
  private timer: NodeJS.Timeout | undefined;
  private lookedAtMs = -Infinity;

  watch(leader: number, onFound: (calls: string[]) => void): void {
    this.look = () => onFound(withDescendants(leader).flatMap(serversOfProcess));
  }

  /** The pid may be reused from now on. */
  unwatch(): void {
    this.look = undefined;
  }

  override write(data: Buffer): void {
    super.write(data);
    this.timer ??= setTimeout(
      () => {
        this.timer = undefined;
        this.lookedAtMs = performance.now();
        // The next output tries again, and so does the stop.
        bestEffort(() => this.look?.());
      },
      Math.max(FIRST_LOOK_MS, this.lookedAtMs + LOOK_EVERY_MS - performance.now()),
    ).unref();
  }
}
