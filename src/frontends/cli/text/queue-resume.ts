import operation from '../../../operations/turns/queue-resume.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print: ({ status, runtimeId, waiting }) =>
    say(
      `${status === 'resumed' ? `resumed the queue of ${runtimeId}` : `the queue of ${runtimeId} is not paused`}; ${waiting} queued`,
    ),
});
