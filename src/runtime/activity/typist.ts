import type { Job, PromptLine } from './prompt-line.js';
import type { PromptTarget } from './submission.js';
import type { ActivityTracker } from './tracker.js';

// Keys and the screen raise no event, so they are checked this often.
export const CHECK_EVERY_MS = 25;
// To the line's start, and to its end.
const ERASE_LINE = '\x15\x0b';
// Many more in one read would be taken for a paste.
const MOST_ERASURES_AT_ONCE = 64;
const ERASURE_SHOWS_MS = 150;
const ERASED_WITHIN_MS = 20_000;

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
    return this.target.send(keys.map((key) => ({ key })));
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

  /** Clears the box if it holds tenure's own text. True once it has. */
  async eraseOwnText(job: Job): Promise<boolean> {
    const { box, reporter } = this.tracker;
    const isEmpty = (): boolean => box.state() === 'empty';
    const isOwn = (): boolean => box.state() === 'own' && reporter.presence === 'here';
    const erased = await this.alone(job, async () => {
      const untilMs = performance.now() + ERASED_WITHIN_MS;
      for (
        let count = 2;
        isOwn() && performance.now() < untilMs && !this.line.interruption(job);
        count *= 2
      ) {
        await this.target.type(ERASE_LINE.repeat(Math.min(count, MOST_ERASURES_AT_ONCE)));
        if (await this.until(job, ERASURE_SHOWS_MS, isEmpty)) return true;
      }
      // Then it needs a person, like any other draft.
      if (performance.now() >= untilMs) box.own = undefined;
      return false;
    });
    return erased ?? false;
  }
}
