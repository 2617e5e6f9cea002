import operation from '../../../operations/turns/interrupt.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print({ status, runtimeId, background, hasDraft }) {
    say(status === 'interrupted' ? `interrupted ${runtimeId}` : `${runtimeId} is in no turn`);
    for (const command of background) say({ text: 'still runs: ', colour: 'yellow' }, command);
    if (hasDraft) say("someone's unsent text is in its input box, and was left there");
  },
});
