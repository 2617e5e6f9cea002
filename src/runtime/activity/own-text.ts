import { isBetweenTurns } from './activity.js';
import { endlessJob } from './prompt-line.js';
import { isKeyPending } from './readiness.js';
import type { PromptTarget } from './submission.js';
import type { ActivityTracker } from './tracker.js';
import type { Turns } from './turns.js';
import type { Typist } from './typist.js';

const ENTER_ACTS_WITHIN_MS = 3000;
const QUIET_MS = 300;
// Text that turns up later than this was not handed back.
const HANDED_BACK_WITHIN_MS = 5000;

/** Clears what tenure has typed and the program has not taken, or has handed back. It never touches a person's text. */
export function keepBoxClear(
  target: PromptTarget,
  tracker: ActivityTracker,
  turns: Turns,
  typist: Typist,
): void {
  const { box } = tracker;
  let isErasing = false;
  let lastSeenAtMs = -Infinity;

  turns.on('look', () => {
    const nowMs = performance.now();
    if (!tracker.adapter || !box.own || isErasing) return;
    const isResting = isBetweenTurns(tracker.ownStatus.state) && !tracker.dialogs.status;
    if (!isResting || turns.open.length > 0) lastSeenAtMs = nowMs;
    if (!isResting || target.hasKeysWaiting() || tracker.reporter.presence !== 'here') return;
    if (box.state() !== 'own')
      return void (nowMs - lastSeenAtMs > HANDED_BACK_WITHIN_MS && (box.own = undefined));
    lastSeenAtMs = nowMs;
    if (isKeyPending(tracker)) return;

    const turn = turns.open.find(({ openedAtMs }) => openedAtMs === box.own?.sinceMs);
    // Otherwise its outcome comes first, and the screen may only be slow.
    if (turn && (turn.verdict.state !== 'typed' || turn.restedMs === null)) return;
    if (turn && turn.complaint === null) {
      const waitedMs = Math.min(turn.restedMs ?? 0, nowMs - (turn.enteredAtMs ?? nowMs));
      const isQuiet = nowMs - tracker.lastOutputAtMs > QUIET_MS || waitedMs > 2 * ENTER_ACTS_WITHIN_MS;
      if (waitedMs < ENTER_ACTS_WITHIN_MS || !isQuiet) return;
      // A list of completions may have taken the Enter. One that is only slow would find an empty box.
      if (!turn.hasPressedAgain && !turn.hasWorked && box.complaint() === null) {
        Object.assign(turn, { hasPressedAgain: true, enteredAtMs: nowMs });
        return void typist.press('enter');
      }
    }
    isErasing = true;
    void typist
      .eraseOwnText(endlessJob(), () => turn?.noteErased())
      .finally(() => ((isErasing = false), turns.look()));
  });
}
