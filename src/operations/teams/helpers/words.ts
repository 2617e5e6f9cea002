import { TenureError } from '../../../base/errors.js';
import { sigilOf } from '../../../runtime/activity/prompt-text.js';

/** A program's own commands can lift its approvals or run a shell, so an agent may give its helper only words. */
export function refuseCommand(text: string): void {
  const sigil = sigilOf(text);
  if (sigil === '/' || sigil === '!')
    throw new TenureError(
      'denied',
      `A helper takes no text that starts with ${sigil}, which may be a command. Put a word before it.`,
    );
}
