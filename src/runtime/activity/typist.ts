import { encodeKey } from '../../base/keys.js';
import type { Job, PromptLine } from './prompt-line.js';
import type { PromptTarget } from './submission.js';
import type { ActivityTracker } from './tracker.js';

// Keys and the screen raise no event, so they are checked this often.
export const CHECK_EVERY_MS = 25;
// To the line's start, and to its end.
const ERASE_LINE = ['ctrl-u', 'ctrl-k'];
// Claude Code drops many more that come in one read.
const MOST_ERASURES_AT_ONCE = 12;
const ERASURE_SHOWS_MS = 10_000;
const ERASED_WITHIN_MS = 60_000;

/** Presses keys for tenure itself, and watches what comes of them. */
export class Typist {
  constructor(
    private readonly target: PromptTarget,
    private readonly tracker: ActivityTracker,
    private readonly line: PromptLine,
  ) {}

  /** Keeps everyone else's keys back meanwhile. Undefined if the job is over before the keyboard is free. */
  async alone<T>(job: Job, work: () => Promise<T>, isDue = (): boolean => true): Promise<T | undefined> {
    do
      if (!(await this.until(job, Infinity, () => !this.target.hasKeysWaiting() && isDue())))
        return undefined;
    while (this.target.hasKeysWaiting());
    const release = this.target.holdKeys();
    return work().finally(release);
  }

  get hasProgramEnded(): boolean {
    return this.line.hasEnded;
  }

  isOver(job: Job): boolean {
    return this.line.interruption(job) !== undefined;
  }

  press(...keys: string[]): Promise<boolean> {
    if (keys.includes('escape')) this.tracker.keyboard.lastInterruptAtMs = performance.now();
    return this.target.send(keys.map((key) => (key.length === 1 ? { text: key } : { key })));
  }

  /** Presses what ends a turn, a dialog or a menu, whichever is up. */
  cancel(): Promise<boolean> {
    const { adapter, ownStatus, dialogs, keyboard } = this.tracker;
    const isWorking = ownStatus.state === 'working' && !dialogs.status;
    keyboard.lastInterruptAtMs = performance.now();
    const { interrupt, 'interrupt-dialog': inDialog = dialogs.known?.shown.denyKeys } =
      adapter?.profile.keys ?? {};
    return this.press(...((isWorking ? interrupt : inDialog) ?? ['escape']));
  }

  paste(text: string): Promise<boolean> {
    return this.target.send([{ paste: text }]);
  }

  /** Reads the screen until `isSo`. False if the time or the job is over first. */
  async until(job: Job, ms: number, isSo: () => boolean): Promise<boolean> {
    for (const untilMs = performance.now() + ms; ; await this.line.pause(job, CHECK_EVERY_MS)) {
      await this.target.catchUp();
      this.tracker.checkReporter();
      this.tracker.readScreen();
      if (isSo()) return true;
      if (this.line.interruption(job) || performance.now() >= untilMs) return false;
    }
  }

  /** Clears the box if it holds tenure's own text. `onStart` is called just before the first key. */
  async eraseOwnText(job: Job, onStart: () => void): Promise<void> {
    const { tracker } = this;
    const { box } = tracker;
    const keys = tracker.adapter?.profile.keys?.erase ?? ERASE_LINE;
    const erasure = keys.map((key) => encodeKey(key, false) ?? key).join('');
    const screen = (): string => tracker.view().lines.join('\n');
    const hasText = (): boolean =>
      ['own', 'draft'].includes(box.state(true)) && tracker.reporter.presence === 'here';
    await this.alone(job, async () => {
      if (box.state() !== 'own') return;
      onStart();
      const untilMs = performance.now() + ERASED_WITHIN_MS;
      for (
        let count = 2;
        hasText() && performance.now() < untilMs;
        count = Math.min(2 * count, MOST_ERASURES_AT_ONCE)
      ) {
        const before = screen();
        await this.target.type(erasure.repeat(count));
        // A screen with no box may be half drawn.
        const hasMoved = (): boolean =>
          screen() !== before && (box.state() !== 'hidden' || tracker.reportedState === 'blocked');
        if (!(await this.until(job, ERASURE_SHOWS_MS, hasMoved))) break;
      }
      // What it cannot clear needs a person, like any other draft.
      if (hasText()) box.own = undefined;
    });
  }
}
