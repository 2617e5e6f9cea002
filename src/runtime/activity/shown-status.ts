import { TOO_SLOW } from '../../adapters/profile/screen-rules.js';
import { toPlainLine } from '../../base/text.js';
import { isBetweenTurns, MAX_MESSAGE_LENGTH, unknownActivity } from './activity.js';
import type { Status } from './status-records.js';
import type { ActivityTracker } from './tracker.js';

const WORKING: Status = { state: 'working', kind: null, message: null };
export const DRAFT = "someone's unsent text is in its input box";

/** The state that users see: the program's own word, and what its screen and its turns put in that one's place. */
export function shownStatus(tracker: ActivityTracker): Status {
  const { ownStatus: own, facts, dialogs, queueProblem } = tracker;
  if (tracker.reporter.presence !== 'here') return unknownActivity();
  if (tracker.adapter?.screen.isTooSlow) return { state: 'blocked', kind: 'screen', message: TOO_SLOW };
  if (dialogs.status) return dialogs.status;
  // Whoever hears of a dialog wants its request and its id, so it counts only once it has been read.
  if (own.state === 'blocked') return tracker.hasBeenPrompted ? WORKING : unknownActivity();
  if (!isBetweenTurns(own.state)) return own;
  if (facts.isInTurn) return WORKING;
  const found =
    facts.question ??
    (tracker.isHeldByDraft
      ? ({ state: 'blocked', kind: 'draft', message: DRAFT } as const)
      : facts.last?.status) ??
    own;
  const stall = queueProblem !== null && found.state !== 'blocked' && `its queue is stuck: ${queueProblem}`;
  const status = stall
    ? { ...found, message: toPlainLine([stall, found.message ?? []].flat().join('; '), MAX_MESSAGE_LENGTH) }
    : found;
  return facts.background.length > 0 ? { ...status, background: facts.background } : status;
}
