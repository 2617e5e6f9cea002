import { bestEffort } from '../base/errors.js';
import { isAlive, type ProcessId } from '../platform/proc.js';
import type { Launch } from '../runtime/judge.js';

const POLL_MS = 200;

/** Polls for the exits of tasks whose keeper is gone or silent, and of the keepers that read their pipes. */
export class ExitPoller {
  private readonly byAgent = new Map<string, ProcessId[]>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly onExit: (busId: string) => void) {}

  /** Replaces what is watched for this agent. */
  set(busId: string, launches: Launch[]): void {
    const leaders = launches.flatMap(({ members, pid, record, reader }) => [
      ...members.filter((member) => member.pid === pid),
      ...(record.claim?.isPiped && typeof reader !== 'string' ? [reader] : []),
    ]);
    if (launches.length > 0) this.byAgent.set(busId, leaders);
    else this.byAgent.delete(busId);

    if (this.byAgent.size > 0) this.timer ??= setInterval(() => this.poll(), POLL_MS);
    else {
      clearInterval(this.timer);
      this.timer = undefined;
    }
  }

  close(): void {
    for (const busId of this.byAgent.keys()) this.set(busId, []);
  }

  private poll(): void {
    for (const [busId, leaders] of this.byAgent) {
      let areAllAlive = false;
      bestEffort(() => (areAllAlive = leaders.every(isAlive)));
      if (!areAllAlive) this.onExit(busId);
    }
  }
}
