import { TenureError } from '../../base/errors.js';
import type { Including } from './arguments.js';
import type { Flags } from './flags.js';

export const NOTIFY_FLAG = {
  notify: {
    value: 'COMMAND',
    describe: 'Run this, with JSON on its input, when an agent is blocked, done, failed or parked',
  },
} as const satisfies Flags;

/** An empty one, as from an unset variable, would tell nobody and never fail. */
export function notifyCommand(args: Including<typeof NOTIFY_FLAG>): string | undefined {
  const command = args.text('notify');
  if (command?.trim() === '') throw new TenureError('usage', '--notify is empty; give it a shell command.');
  return command;
}
