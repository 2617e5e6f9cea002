import { formatDuration } from '../../base/units.js';
import type { SpawnPlan } from '../keeper/launch.js';
import { Refused, type Reply, type RequestBody } from '../keeper/protocol.js';
import { waitingIn } from '../prompts/settling.js';
import { problemOf } from '../prompts/transcripts.js';
import { readRecord } from '../record-store.js';
import { wasPutToSleep } from '../sleep/sleeping.js';
import { describeActivity } from './activity.js';
import type { ConversationTracker } from './conversation-tracker.js';
import { HandChanges } from './hand-changes.js';
import type { Job } from './prompt-line.js';
import type { Prompter } from './prompter.js';
import { DRAFT } from './shown-status.js';
import type { ActivityTracker } from './tracker.js';
import type { Turns } from './turns.js';

/** What only its keeper knows of whether a program may be put to sleep. */
export class Dozing {
  readonly changes: HandChanges;
  private isHeld = false;

  constructor(
    private readonly plan: SpawnPlan,
    private readonly tracker: ActivityTracker,
    private readonly turns: Turns,
    private readonly prompter: Prompter,
    private readonly conversations: ConversationTracker | undefined,
    /** On the clock of `performance.now()`; null while someone views the terminal. */
    private readonly lastViewedAtMs: () => number | null,
  ) {
    this.changes = new HandChanges(tracker, turns);
  }

  /** Throws from the moment that it is held for its sleep. Such a caller asks again, and then wakes it. */
  admit(): void {
    if (this.isHeld) throw new Refused({ code: 'falling-asleep', message: 'it is falling asleep' });
  }

  async doze(sender: object, job: Job & RequestBody<'doze'>): Promise<Reply<'doze'>> {
    const { tracker, conversations } = this;
    const whyNot = (): string | null => this.obstacle() ?? this.whyTooSoon(job.leastIdleMs);
    let obstacle = whyNot();
    if (obstacle === null && job.holds) {
      // If the sender dies once the stop has begun, no prompt may be typed into a program that is ending.
      const mayRelease = (): boolean => !(this.isHeld &&= this.isStopping());
      const { outcome, message } = await this.prompter.reserve(sender, job, {}, mayRelease);
      obstacle = whyNot() ?? (outcome === 'reserved' ? null : (message ?? 'it is about to get a prompt'));
      this.isHeld ||= obstacle === null && !job.signal.aborted;
    }
    return {
      obstacle,
      idleMs: this.obstacle() === null ? this.idleMs : null,
      activity: tracker.activity,
      programPid: conversations?.ownerPid ?? null,
      transcripts: conversations?.transcriptsSeen ?? [],
      hasOtherMode: this.changes.hasOtherMode,
      hasEarlyChoice: this.changes.hasEarlyChoice,
      hasAllowedAlways: tracker.dialogs.hasAllowedAlways,
    };
  }

  private get idleMs(): number {
    const { changedAtMs, keyboard, startedAtMs } = this.tracker;
    return (
      performance.now() - Math.max(startedAtMs, changedAtMs, keyboard.lastKeyAtMs, this.lastViewedAtMs() ?? 0)
    );
  }

  private whyTooSoon(leastIdleMs: number): string | null {
    return this.idleMs < leastIdleMs ? `it was in use ${formatDuration(this.idleMs)} ago` : null;
  }

  private isStopping(): boolean {
    const { site, runtimeId, tag } = this.plan;
    const record = readRecord(site, runtimeId, tag);
    return !!record && wasPutToSleep(record);
  }

  private obstacle(): string | null {
    const { tracker, turns, conversations } = this;
    tracker.checkReporter();
    tracker.readScreen();
    const { activity } = tracker;
    if (activity.state === 'unknown') return 'it reports no state';
    if (activity.state === 'working') return 'it is in a turn';
    if (activity.state === 'blocked') return `it is ${describeActivity(activity)}`;
    // Asleep, it would no longer show the error. And a program may go on by itself after one.
    if (activity.state === 'error') return `its last turn ended in an ${describeActivity(activity)}`;
    if (activity.background) return `it has work in the background: ${activity.background.join(', ')}`;
    if (turns.open.length > 0) return 'its turn is not over';
    if (tracker.box.state() === 'draft') return DRAFT;
    if (tracker.box.state() !== 'empty') return 'its input box is not to be seen empty';
    if (tracker.box.hasStash()) return "someone's unsent text is stashed in it";
    if (this.changes.unsaved !== undefined) return `a resume would forget this: ${this.changes.unsaved}`;
    if (this.changes.hasUnrecordedChoice)
      return 'someone has chosen in one of its menus since its last turn, which a resume may undo';
    if (this.lastViewedAtMs() === null) return 'someone is viewing its terminal';
    if (!conversations?.check()?.isPrompted) return 'it has no conversation to resume';
    if (conversations?.hasSideChat) return 'it has a side chat open, which would be lost';
    let waiting = 0;
    const problem = problemOf(() => (waiting = waitingIn(turns.records.store.list()).length));
    if (problem !== null || turns.records.isBehind)
      return `its prompts cannot be read or stored: ${problem ?? turns.records.problem}`;
    return waiting > 0 ? 'prompts wait in its queue' : null;
  }
}
