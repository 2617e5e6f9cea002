import { TenureError } from '../../../base/errors.js';
import { sigilOf } from '../../../runtime/activity/prompt-text.js';

// A program reads the file for the model, and Claude Code asks nobody first.
const NAMES_FILE = /(^|[^!-~])@\S|^\s*['"]?[^\s`]+\.(png|jpe?g|gif|webp|svg|pdf)['"]?\s*$/im;

/** A program's own commands can lift its approvals or run a shell, so an agent may give its helper only words. */
export function refuseCommand(text: string): void {
  const sigil = sigilOf(text);
  if (sigil === '/' || sigil === '!')
    throw new TenureError(
      'denied',
      `A helper takes no text that starts with ${sigil}, which may be a command. Put a word before it.`,
    );
  if (NAMES_FILE.test(text))
    throw new TenureError(
      'denied',
      "A helper takes no word that starts with @, and no line that is only a picture's path, since its program would read that file. Put it in backticks.",
    );
}
