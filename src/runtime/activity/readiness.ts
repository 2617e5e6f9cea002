import { isBetweenTurns } from './activity.js';
import { ActivityTracker } from './tracker.js';

// A program that was given a first prompt reports `idle` for a moment before it starts on that.
const START_UP_SETTLES_MS = 300;
// One that is idle before it has even started may take this long, and would add another prompt to that turn.
const FIRST_PROMPT_BEGINS_MS = 15_000;
// Transcripts count in milliseconds, and no line of one turn may bear the time of the next.
const BETWEEN_TURNS_MS = 3;
// A key takes this long to show on the screen; on a busy machine, up to the second figure.
const KEY_SHOWS_MS = 300;
const KEY_SURELY_SHOWS_MS = 3000;
// How long after its launch a program may still send its first report.
const FIRST_REPORT_MS = 5000;
export const KNOWN_PROGRAMS_FIRST_REPORT_MS = 30_000;
// Some take half a minute to start on a busy machine, and longer when a whole fleet starts at once.
const ADAPTED_FIRST_REPORT_MS = 120_000;

/** The last key may have answered a dialog, or begun a draft, and the screen may not show that yet. */
export function isKeyPending({ keyboard, lastOutputAtMs, box }: ActivityTracker): boolean {
  const sinceMs = performance.now() - keyboard.lastKeyAtMs;
  if (sinceMs >= KEY_SURELY_SHOWS_MS) return false;
  // A program may draw other things while it holds a paste back.
  const isTextDue = keyboard.hasUnsentText && box.state() === 'empty';
  return sinceMs < KEY_SHOWS_MS || lastOutputAtMs <= keyboard.lastKeyAtMs || isTextDue;
}

/** Whether the program and its screen let a prompt be typed at this instant, and if not, what is in the way. */
export function readiness(tracker: ActivityTracker): 'ready' | 'busy' | 'blocked' | 'draft' | 'silent' {
  const nowMs = performance.now();
  const { activity, reporter, ownStatus, readyAtMs = nowMs } = tracker;
  if (activity.state === 'unknown') {
    // It also takes back its reports on its way out, and the prompt then goes to the next launch.
    const patienceMs = tracker.adapter
      ? ADAPTED_FIRST_REPORT_MS
      : tracker.knowsProtocol
        ? KNOWN_PROGRAMS_FIRST_REPORT_MS
        : FIRST_REPORT_MS;
    // A program may start itself again before it is first ready, as after its trust dialog.
    const mayReturn = reporter.presence === 'gone' && !!tracker.adapter && tracker.readyAtMs === undefined;
    const mayBeStarting =
      (reporter.presence === 'here' || mayReturn) &&
      (nowMs - tracker.startedAtMs <= patienceMs || tracker.dialogs.isUnsettled);
    return mayBeStarting || nowMs - tracker.changedAtMs <= FIRST_REPORT_MS ? 'busy' : 'silent';
  }
  if (reporter.isInDoubt || isKeyPending(tracker)) return 'busy';
  if (tracker.dialogs.status || tracker.adapter?.screen.isTooSlow) return 'blocked';
  if (
    !isBetweenTurns(ownStatus.state) ||
    (tracker.mayHaveFirstPrompt && nowMs - readyAtMs < START_UP_SETTLES_MS)
  )
    return 'busy';
  if (tracker.awaitsFirstPrompt && nowMs - readyAtMs < FIRST_PROMPT_BEGINS_MS) return 'busy';
  // Gemini CLI clears its box well before it shows a person's turn, and drops a prompt that comes in between.
  const isTurnDue = tracker.box.mayBeInMenu && nowMs - tracker.keyboard.lastSubmitAtMs < KEY_SURELY_SHOWS_MS;
  if (isTurnDue && tracker.adapter?.screen.tellsState) return 'busy';
  if (nowMs - tracker.changedAtMs < BETWEEN_TURNS_MS) return 'busy';
  return ({ empty: 'ready', draft: 'draft', own: 'busy', hidden: 'busy' } as const)[tracker.box.state()];
}
