import type { InputBox, ScreenView } from '../../adapters/adapter.js';
import { toPlainLine } from '../../base/text.js';

const DIALOG_HINT =
  /\b(enter|esc) (to )?(confirm|continue|select|cancel|exit|back)\b|\br to retry\b|^\s*[❯›>] \d\. /i;
const SIGN_IN = /\b(sign|log) ?in\b/i;
const CHOICE = /^\s*[❯›>] \S/;
// A rule, or the start of an entry in the conversation above the dialog.
const ABOVE_DIALOG = /^(──|[•●›❯■]|\s+▸)/;
const MOST_DIALOG_ROWS = 14;
const MOST_DIALOG_CHARACTERS = 500;

/** Whether the box holds no text of anyone's. A dim hint is none. */
export function isBoxEmpty(
  screen: ScreenView,
  { start, lastRow }: InputBox,
  hasBeenTypedIn: boolean,
): boolean {
  const { lines, cursor } = screen;
  const line = lines[start.row] ?? '';
  // After "!", a prompt would run as a shell command.
  if (line.startsWith('!') || cursor.row !== start.row || cursor.column !== start.column) return false;
  // Without colours, a hint cannot be told from text.
  if (!hasBeenTypedIn) return true;
  const text = line.slice(start.column).trimEnd();
  // The first character may be drawn as the cursor.
  const isHint = text.length > 1 && screen.isDim(start.row, start.column + 1);
  return lastRow === start.row && (text === '' || isHint);
}

export function showsDialog({ lines }: ScreenView): boolean {
  return lines.some((line) => DIALOG_HINT.test(line));
}

/** The question above a dialog's choices, or else the foot of the screen. */
export function readDialog({ lines }: ScreenView): { text: string | null; isSignIn: boolean } {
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
