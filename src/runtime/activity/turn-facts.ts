import type { TurnLog } from '../../adapters/turn-log.js';
import { toPlainLine } from '../../base/text.js';
import { type DialogOption, isBetweenTurns, MAX_MESSAGE_LENGTH } from './activity.js';
import type { TurnFacts } from './shown-status.js';
import type { Status } from './status-records.js';
import type { ActivityTracker } from './tracker.js';
import type { Turn } from './turn.js';

/* What the turns under way mean for a program's activity. */

const MOST_BACKGROUND_CHARACTERS = 200;

export function backgroundOf(
  tracker: ActivityTracker,
  logs: TurnLog[],
): Pick<TurnFacts, 'background' | 'restsInBackground'> {
  const { adapter, reportedState, workingParts: parts, keyboard, facts } = tracker;
  const isWorking = reportedState === 'working';
  const interruptedAtMs = Date.now() - (performance.now() - keyboard.lastInterruptAtMs);
  // Neither an API error nor an interruption before the model's first word is followed by a mark.
  const isOver = ({ open }: TurnLog): boolean =>
    !open || open.error !== null || (!open.hasOutput && interruptedAtMs > open.atMs);
  const mayRest = isWorking
    ? !!adapter?.screen.knows('turn') && (parts.size > 0 || adapter.screen.tellsState) && logs.every(isOver)
    : isBetweenTurns(reportedState);
  if (!adapter || !mayRest) return { background: [], restsInBackground: false };

  const screen = tracker.view();
  const box = adapter.screen.findInputBox(screen);
  // What hides the box hides the signs too, and nothing is typed there anyway.
  if (!box)
    return {
      background: facts.background,
      restsInBackground: isWorking && (parts.size > 0 || facts.restsInBackground),
    };
  const jobs = new Map(logs.flatMap((log) => [...log.jobs]));
  const subagents = logs.flatMap((log) => [...log.subagents.values()]).map((name) => `subagent ${name}`);
  return {
    background: [...adapter.screen.background(screen, { parts, jobs }), ...subagents].map((one) =>
      toPlainLine(one, MOST_BACKGROUND_CHARACTERS),
    ),
    restsInBackground: isWorking && !adapter.screen.readSign('turn', screen, box),
  };
}

/** Whether the program is not done with it, whatever it reports. */
export function isUnderWay({ verdict, hasWorked }: Turn, { workingParts }: ActivityTracker): boolean {
  if (verdict.state === 'handed-off') return workingParts.size === 0;
  return verdict.state === 'running' || (verdict.state === 'typed' && hasWorked);
}

export function questionOf(turn: Turn): Status | undefined {
  if (turn.verdict.state !== 'asking') return undefined;
  const { questions } = turn.verdict;
  const only = questions.length === 1 ? questions[0] : undefined;
  const request =
    only?.title ??
    questions.flatMap(({ title, options }) => [title, ...options.map((one) => `- ${one}`)]).join('\n');
  const options = (only?.options ?? []).map((label): DialogOption => ({ label, effect: 'choose' }));
  // The same words may be asked again in a later turn.
  const id = turn.questionId(`${turn.verdict.turns.length} ${request}`);
  const message = toPlainLine(request, MAX_MESSAGE_LENGTH);
  return { state: 'blocked', kind: 'question', message, dialog: { id, request, options, takesText: true } };
}

/** Claude Code reports `done` after a prompt that it refused, and nothing of a quick turn. Codex gives no error's text. */
export function lastOf({ verdict, promptId }: Turn, { ownStatus }: ActivityTracker): TurnFacts['last'] {
  if (verdict.state !== 'ended') return undefined;
  const { outcome, answer, cause } = verdict.ending;
  const recorded = verdict.turns.at(-1);
  if (outcome === 'unknown' || (outcome === 'done' && answer === null)) return undefined;
  const isError =
    outcome === 'failed' &&
    (recorded
      ? !recorded.isCommand && (recorded.hasOutput || recorded.prompts.length > 0 || !!recorded.isAfterLimit)
      : ownStatus.state === 'error');
  const state = outcome === 'done' ? 'done' : isError ? 'error' : 'idle';
  const message = isError ? toPlainLine(cause ?? '', MAX_MESSAGE_LENGTH) : null;
  return { status: { state, kind: null, message }, note: { promptId, answer } };
}
