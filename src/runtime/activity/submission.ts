import { sleep } from '../../base/time.js';
import type { TerminalInput } from '../keeper/protocol.js';
import type { TextInput } from './prompt-text.js';
import type { ActivityTracker } from './tracker.js';

/** What the prompter needs of a terminal. */
export interface PromptTarget extends TextInput {
  /** Resolves once the screen shows all that the program has written. */
  catchUp(): Promise<void>;
  hasKeysWaiting(): boolean;
  /**
   * Throws `Refused` if the program could not take all of it. What has to wait for room is dropped unless
   * `isStillWanted`. Resolves with whether the terminal took all of it.
   */
  type(text: string, isStillWanted?: () => boolean): Promise<boolean>;
  /** The same for named keys and pastes, with a pause before each. */
  send(input: TerminalInput[]): Promise<boolean>;
  /** Keeps everyone else's keys back until the returned function is called. */
  holdKeys(): () => void;
}

/** Why a prompt's Enter was never pressed. `mayRepeat`: typing it again later is safe, and may work. */
export interface Withheld {
  cause: string;
  mayRepeat: boolean;
}

// An unknown program may take an Enter that comes with the text for a part of it.
const ENTER_AFTER_MS = 150;
const CHECK_EVERY_MS = 3;
const CHECK_BOX_EVERY_MS = 20;
// Linux does not count what is read through splice or io_uring. Any output must then do as a sign.
const OUTPUT_COUNTS_AFTER_MS = 3000;
const READS_WITHIN_MS = 30_000;
const BOX_CLEARS_WITHIN_MS = 5000;
const END_PASTE = '\x1b[201~';
const PASTE_MARKS = /\x1b\[20[01]~/g;
const ERASE_LINE = '\x15';

/**
 * Types a prompt at once, and its Enter when the program has read it. Were both to wait in the terminal while the
 * program dies, the shell after it would run the text. Resolves with what kept the Enter back, if anything did.
 */
export function submit(
  target: PromptTarget,
  tracker: ActivityTracker,
  keys: string,
): Promise<Withheld | undefined> {
  const { reporter } = tracker;
  const { ended } = reporter;
  const isThere = (): boolean => tracker.checkReporter() === 'here' && reporter.ended === ended;
  const isKnown = tracker.adapter !== undefined && target.takesPastes();
  const readBefore = reporter.bytesRead();
  const typedAtMs = performance.now();
  const isInTime = (): boolean => performance.now() - typedAtMs < READS_WITHIN_MS;
  const typed = target.type(keys, () => isThere() && isInTime());
  const release = target.holdKeys();

  const hasRead = (): boolean =>
    readBefore === undefined ||
    (tracker.lastOutputAtMs > typedAtMs && performance.now() - typedAtMs > OUTPUT_COUNTS_AFTER_MS) ||
    (reporter.bytesRead() ?? Infinity) - readBefore >= Buffer.byteLength(keys);
  let readsLines: boolean | undefined;
  let shownAtMs: number | undefined;
  const { enterAfterMs = 0 } = tracker.adapter?.profile.prompt ?? {};

  async function pressEnter(): Promise<Withheld | undefined> {
    const isWhole = await typed;
    for (let waitedMs = 0, restMs = isKnown ? CHECK_EVERY_MS : ENTER_AFTER_MS; isWhole && isInTime();) {
      await sleep(restMs);
      waitedMs += restMs;
      restMs = Math.min(ENTER_AFTER_MS, Math.max(CHECK_EVERY_MS, waitedMs / 4));
      await target.catchUp();
      // One that reads by lines gets nothing before the Enter.
      const isDue = hasRead() || (waitedMs >= ENTER_AFTER_MS && (readsLines ??= target.readsLines()));
      if (!isThere()) break;
      // Enter would answer a dialog that has come up meanwhile.
      if (tracker.reportedState === 'blocked' || tracker.dialogs.status?.dialog) {
        tracker.keyboard.noteUnsent(keys.replace(PASTE_MARKS, ''));
        return { cause: 'a dialog came up, so the prompt was not submitted', mayRepeat: isKnown };
      }
      // With an adapter, the box must show this text and no other.
      if (!isDue || (tracker.adapter && tracker.box.state(true) !== 'own')) continue;
      shownAtMs ??= performance.now();
      if (performance.now() - shownAtMs >= enterAfterMs) return void target.type('\r');
    }
    // Else the text would wait in a shell's line for the next person's Enter.
    void target.type((!isWhole && keys.includes(END_PASTE) ? END_PASTE : '') + ERASE_LINE);
    const fault = hasRead() ? 'its input box did not show the text' : 'its program did not read the text';
    const cause = isInTime() ? 'its program ended or was suspended' : fault;
    return { cause: `${cause}, so the prompt was not submitted`, mayRepeat: isInTime() };
  }

  /** OpenCode reads its box a moment after the Enter, and a person's next keys would become a part of the prompt. */
  async function awaitClearBox(): Promise<void> {
    const { adapter, box, dialogs } = tracker;
    const [untilMs, complaint] = [performance.now() + BOX_CLEARS_WITHIN_MS, box.complaint()];
    const isUntaken = (): boolean =>
      isThere() && box.state(true) === 'own' && !dialogs.status && box.complaint() === complaint;
    while (adapter && performance.now() < untilMs && isUntaken()) {
      await sleep(CHECK_BOX_EVERY_MS);
      await target.catchUp();
    }
  }

  const entered = pressEnter();
  void Promise.allSettled([entered.then((withheld) => (withheld ? undefined : awaitClearBox()))]).then(
    release,
  );
  return entered;
}
