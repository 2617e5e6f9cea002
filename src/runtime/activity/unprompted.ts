import type { RecordedTurn } from '../../adapters/turn-log.js';
import type { ActivityTracker } from './tracker.js';

// Any program may report at any rate, so only a turn that has lasted gets a record on a report alone.
const REPORTED_TURN_LASTS_MS = 2000;

export interface UnpromptedTurn {
  text: string | null;
  atMs: number;
  isAfterLimit?: boolean | undefined;
}

/** Finds the turns that a person, or the program itself, has begun. */
export class Unprompted {
  /** Of the latest turn that has a record. A fork's transcript may repeat those before it. */
  newestAtMs = -Infinity;
  private readonly owned = new WeakSet<RecordedTurn>();

  /** It has a record. */
  own(recorded: RecordedTurn): void {
    this.owned.add(recorded);
    this.newestAtMs = Math.max(this.newestAtMs, recorded.atMs);
  }

  /** One at a time, since the record of one may take in those that follow. */
  *inTranscript(turns: RecordedTurn[]): Generator<UnpromptedTurn> {
    for (const recorded of turns) {
      const { atMs, prompts, isCommand, hasOutput, isAfterLimit } = recorded;
      const isKnown = this.owned.has(recorded) || atMs <= this.newestAtMs;
      if (isKnown || isCommand || !(prompts[0] || hasOutput || isAfterLimit)) continue;
      this.own(recorded);
      yield { text: prompts[0]?.text ?? null, atMs, isAfterLimit };
    }
  }

  inReports({ activity, changedAtMs, ownStatus }: ActivityTracker): UnpromptedTurn[] {
    const isWorking =
      ownStatus.state === 'working' && (activity.state === 'working' || activity.kind === 'stuck');
    const workedMs = performance.now() - changedAtMs;
    return isWorking && workedMs >= REPORTED_TURN_LASTS_MS
      ? [{ text: null, atMs: Date.now() - workedMs }]
      : [];
  }
}
