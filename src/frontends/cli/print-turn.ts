import type { TurnDone, TurnStopped } from '../../operations/turns/outcome.js';
import type { Dialog } from '../../runtime/activity/activity.js';
import { printRefusal } from './format.js';
import { sayAside, sayContent, warn } from './output.js';

export function printTurn(result: TurnDone | TurnStopped): void {
  if (result.status !== 'done') printRefusal(result);
  else if (result.answerError)
    warn(
      `${result.answerError.code}: it reported the turn's end, but its answer cannot be read: ${result.answerError.message}`,
    );
  else if (result.answer === null)
    sayAside({ text: `${result.runtimeId} is done, and has no answer to print`, colour: 'dim' });
  else sayContent(result.answer);
}

/** A script that reads the answer must not take a missing one for an empty one. */
export function exitCodeOfTurn(result: { status: string; answerError?: object | null }): number | undefined {
  return result.answerError ? 1 : undefined;
}

/** The request and the options, a line each. */
export function linesOfDialog({ request, options }: Dialog): string[] {
  const choices = options.map(
    ({ label, effect, description }, index) =>
      `${index + 1}. ${label}${description ? `: ${description}` : ''}${effect === 'choose' ? '' : ` [${effect}]`}`,
  );
  return [...request.split('\n'), ...choices];
}
