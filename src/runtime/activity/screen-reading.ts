import type { ScreenView } from '../../adapters/screen.js';
import { toPlainLine } from '../../base/text.js';

/* What can be told of any program's screen. */

const DIALOG_HINT =
  /\b(enter|esc(ape)?)(\/\S+)? (to )?(confirm|continue|select|change|cancel|close|exit|back)\b|\br to retry\b|^\s*[❯›>] \d\. /i;
const SIGN_IN = /\b(sign|log) ?in\b/i;
const CHOICE = /^\s*[❯›>] \S/;
// A rule, or the start of an entry in the conversation above the dialog.
const ABOVE_DIALOG = /^(──|▔▔|[•●›❯■]|\s+▸|\s+Worked for)/;
const MOST_DIALOG_ROWS = 14;
const MOST_DIALOG_CHARACTERS = 500;

export function showsKeyHints(lines: string[]): boolean {
  return lines.some((line) => DIALOG_HINT.test(line));
}

export function footOf({ lines }: ScreenView): string[] {
  return lines.filter((line) => line !== '').slice(-MOST_DIALOG_ROWS);
}

/** The question above a dialog's choices, or else the foot of the screen. */
export function guessQuestion({ lines }: ScreenView): { text: string | null; isSignIn: boolean } {
  const choice = lines.findLastIndex((line) => CHOICE.test(line));
  const hint = lines.findLastIndex((line) => DIALOG_HINT.test(line));
  const isChoiceOfDialog =
    choice >= 0 && choice <= hint && (lines[choice + 1] || /^\s*. \d/.test(lines[choice] ?? ''));
  const above = lines
    .slice(0, isChoiceOfDialog ? choice : undefined)
    .filter((line) => line !== '')
    .slice(-MOST_DIALOG_ROWS);
  const text = above.slice(above.findLastIndex((line) => ABOVE_DIALOG.test(line)) + 1).join(' ');
  return {
    text: toPlainLine(text, MOST_DIALOG_CHARACTERS) || null,
    isSignIn: SIGN_IN.test(`${text} ${lines[choice] ?? ''}`),
  };
}
