import operation from '../../../operations/sleep/sleep.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print({ status, runtimeId }) {
    say(
      `${runtimeId} ${status === 'asleep' ? 'is asleep; a prompt or attach wakes it' : 'was asleep already'}`,
    );
  },
});
