import { plural } from '../../../base/text.js';
import operation from '../../../operations/turns/queue-rm.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print: ({ runtimeId, promptIds }) =>
    say(`removed ${plural(promptIds.length, 'prompt')} from the queue of ${runtimeId}`),
});
