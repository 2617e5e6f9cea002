import { TenureError } from '../../base/errors.js';
import { orAborted } from '../../base/time.js';
import { monotonicMs } from '../../platform/clocks.js';
import type { Activity } from '../../runtime/activity/activity.js';
import { ANSWER_PATIENCE_MS, type TerminalAddress, TerminalLink } from '../../runtime/link.js';
import { isNotRunning } from '../turns/launches.js';
import { SilentKeepers } from './silent-keepers.js';

export type Verdict =
  | { kind: 'free'; activity?: Activity }
  | { kind: 'busy'; address: TerminalAddress; activity: Activity }
  | { kind: 'blocked'; activity: Activity; cause: string | null };

/**
 * Reserves the pause between two turns on an agent's terminals. Until it is released, their keepers type no prompt,
 * and so one that comes goes to the next launch.
 */
export class TurnGuard {
  private readonly links = new Map<string, TerminalLink>();

  constructor(
    private readonly signal: AbortSignal,
    private readonly purpose = { sparesDraft: false, adviceIfSilent: 'Restart it without --when-idle.' },
    private readonly silent = new SilentKeepers(),
  ) {}

  /** Gives up as `busy` after `patienceMs`. On a terminal that is reserved already, it checks again. */
  async reserve(address: TerminalAddress, patienceMs: number): Promise<Verdict> {
    try {
      const link = this.links.get(address.runtimeId) ?? new TerminalLink(address);
      this.links.set(address.runtimeId, link);
      this.silent.refuseIfSilent(link.client, address.runtimeId);
      const deadlineMs = Number.isFinite(patienceMs) ? monotonicMs() + patienceMs : null;
      const answer = await orAborted(
        link.ask(
          'reserve',
          { deadlineMs, sparesDraft: this.purpose.sparesDraft },
          patienceMs + ANSWER_PATIENCE_MS,
        ),
        this.signal,
      ).catch((error) => {
        if (error instanceof TenureError && error.code === 'timeout' && this.links.delete(address.runtimeId))
          this.silent.note(link.client);
        throw error;
      });
      const { outcome, activity } = answer;
      if (outcome === 'blocked') return { kind: 'blocked', activity, cause: answer.message };
      // After an exit a supervisor may have launched it again, and that launch has to be asked.
      if (outcome === 'timeout' || outcome === 'ended') return { kind: 'busy', address, activity };
      // Any other program that reports nothing has no turns.
      if (outcome === 'reserved' || !answer.hasAdapter) return { kind: 'free', activity };
      throw new TenureError(
        'no-activity',
        `${address.runtimeId} reports no state, so it may be in a turn. ${this.purpose.adviceIfSilent}`,
      );
    } catch (error) {
      if (!isNotRunning(error)) throw error;
      // The next launch has to be asked anew.
      this.links.get(address.runtimeId)?.client.close();
      this.links.delete(address.runtimeId);
      return { kind: 'free' };
    }
  }

  release(): void {
    for (const { client } of this.links.values()) client.close();
    this.links.clear();
  }
}
