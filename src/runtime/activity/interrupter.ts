import type { Reply } from '../keeper/protocol.js';
import { isBetweenTurns } from './activity.js';
import type { Job } from './prompt-line.js';
import { isKeyPending } from './readiness.js';
import type { ActivityTracker } from './tracker.js';
import type { Turn } from './turn.js';
import type { Turns } from './turns.js';
import type { Typist } from './typist.js';

// Two Escapes in quick succession open a menu that rewinds the conversation.
const ESCAPE_ACTS_WITHIN_MS = 2500;
// The first may only close a menu or a dialog, or leave Vim's insert mode.
const MOST_ESCAPES = 4;
// A person's turn has a record only once the transcript shows it.
const RECORD_COMES_MS = 1500;
const HANDED_BACK_MS = 300;
const ARMS_WITHIN_MS = 2000;

/** Ends the turns under way, and clears the text that this hands back. No other prompt is typed meanwhile. */
export async function interrupt(
  job: Job,
  tracker: ActivityTracker,
  turns: Turns,
  typist: Typist,
): Promise<Reply<'interrupt'>> {
  const { box, adapter } = tracker;
  const isInTurn = (): boolean =>
    tracker.ownStatus.state === 'working' ||
    (tracker.ownStatus.state === 'blocked' && tracker.hasBeenPrompted);
  let ended: Turn[] = [];

  const endTurns = async (): Promise<Reply<'interrupt'>['outcome']> => {
    if (tracker.activity.state === 'unknown') return 'silent';
    const isKnown = (): boolean => (isInTurn() ? turns.open.length > 0 || !turns.transcripts : !turns.isBusy);
    await typist.until(job, RECORD_COMES_MS, isKnown);
    ended = turns.open;
    const [hadTurn, last] = [isInTurn(), ended.at(-1)];
    for (const turn of ended) turns.records.callOff(turn);
    if (!hadTurn && !last) {
      const isAtLimit = (): boolean => adapter?.screen.atLimit(tracker.view()) !== undefined;
      if (!isAtLimit()) return 'unchanged';
      // Else the program would go on by itself.
      for (let escapes = 0; escapes < MOST_ESCAPES && isAtLimit(); escapes += 1) {
        await typist.press('escape');
        await typist.until(job, ESCAPE_ACTS_WITHIN_MS, () => !isAtLimit());
      }
      return isAtLimit() ? 'timeout' : 'interrupted';
    }
    if (last?.typed.text && (box.own?.sinceMs ?? -Infinity) < last.openedAtMs)
      box.own = { text: last.typed.text, sinceMs: last.openedAtMs };

    if (last && hadTurn && tracker.ownStatus.state === 'blocked') last.wasStoppedAtDialog = true;

    const isIn = (state: string): boolean => turns.open.some(({ verdict }) => verdict.state === state);
    const isOver = (): boolean => !isInTurn() && turns.open.length === 0;
    let [escapes, hasStoppedHelpers] = [0, false];
    while (!isOver()) {
      const wasInTurn = isInTurn();
      // A command's turn lasts as long as its menu is up.
      const isInMenu =
        !(wasInTurn && ended.some(({ hasWorked }) => hasWorked)) && tracker.dialogs.status !== undefined;
      for (const turn of turns.open)
        turn.isGivenUp ||= turn.verdict.state === 'asking' || (isInMenu && turn.verdict.state === 'typed');
      const isAtWork = tracker.reportedState === 'working' && (wasInTurn || isIn('handed-off'));
      if (isAtWork && adapter?.screen.knows('armed')) await cancelOnceArmed(job, tracker, typist);
      else if ((wasInTurn || isInMenu) && (escapes += 1) <= MOST_ESCAPES) await typist.cancel();
      else if (!wasInTurn && isIn('handed-off') && !hasStoppedHelpers && box.state() !== 'hidden') {
        hasStoppedHelpers = true;
        await typist.press(...(adapter?.profile.keys?.['stop-subagents'] ?? []));
      }
      const hasMoved = (): boolean => isOver() || (wasInTurn && !isInTurn() && isIn('handed-off'));
      if (!(await typist.until(job, ESCAPE_ACTS_WITHIN_MS, hasMoved)) && typist.isOver(job)) return 'timeout';
    }
    // It may have ended by itself just before the key came.
    const isDone = ({ verdict }: Turn): boolean =>
      verdict.state === 'ended' && verdict.ending.outcome === 'done';
    return ended.length > 0 && ended.every(isDone) ? 'unchanged' : 'interrupted';
  };

  const outcome = (await typist.alone(job, endTurns, () => !isKeyPending(tracker))) ?? 'timeout';
  if (outcome === 'interrupted') await typist.until(job, HANDED_BACK_MS, () => box.state() === 'own');
  const isClear = await typist.until(job, Infinity, () => outcome === 'timeout' || box.state() !== 'own');
  const hasDraft = isBetweenTurns(tracker.ownStatus.state) && box.state() === 'draft';
  const promptId = ended.findLast((turn) => turn.promptId !== null)?.promptId ?? null;
  return {
    outcome: typist.hasProgramEnded ? 'ended' : isClear ? outcome : 'timeout',
    activity: tracker.activity,
    promptId,
    hasDraft,
  };
}

/** Between turns the same two keys do something else, so the second is pressed only when the program asks for it. */
async function cancelOnceArmed(job: Job, tracker: ActivityTracker, typist: Typist): Promise<void> {
  const rules = tracker.adapter?.screen;
  const isArmed = (): boolean => rules?.readSign('armed', tracker.view()) !== undefined;
  const showsTurn = (): boolean => rules?.readState(tracker.view())?.state === 'working';
  if (!isArmed() && showsTurn()) await typist.cancel();
  await typist.until(job, ARMS_WITHIN_MS, () => isArmed() || !showsTurn());
  if (isArmed()) await typist.cancel();
}
