import type { Adapter } from '../../adapters/adapter.js';
import { TOO_SLOW } from '../../adapters/profile/screen-rules.js';
import { toPlainLine } from '../../base/text.js';
import type { TurnNote } from './activity-journal.js';
import { isBetweenTurns, MAX_MESSAGE_LENGTH, unknownActivity } from './activity.js';
import type { Presence } from './reporter.js';
import type { Status } from './status-records.js';

const WORKING: Status = { state: 'working', kind: null, message: null };
export const DRAFT = "someone's unsent text is in its input box";

/** What the records of its turns add to a program's own word. */
export interface TurnFacts {
  /** It says `working` only for its work in the background. */
  restsInBackground: boolean;
  background: string[];
  /** The ids of the subagents that a turn has started and not heard from. */
  helpers: string[];
  /** A turn is under way, or its outcome is still to be found. */
  isInTurn: boolean;
  /** What the model has asked without a dialog. */
  question: Status | undefined;
  /** How the last turn ended, while the program has said nothing newer. */
  last: { status: Status; note: TurnNote } | undefined;
}

interface Seen {
  ownStatus: Status;
  facts: TurnFacts;
  adapter: Adapter | undefined;
  reporter: { presence: Presence };
  dialogs: { status: Status | undefined };
  hasBeenPrompted: boolean;
  isHeldByDraft: boolean;
  queueProblem: string | null;
}

/** The state that users see: the program's own word, and what its screen and its turns put in that one's place. */
export function shownStatus(tracker: Seen): Status {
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
