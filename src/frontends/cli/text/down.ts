import { plural } from '../../../base/text.js';
import operation from '../../../operations/lifecycle/down.js';
import { defineCommand } from '../command.js';
import { describeKills } from '../format.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print({ host, tasks, signals }) {
    say(
      tasks.length === 0
        ? `nothing to stop on ${host}`
        : `stopped ${plural(tasks.length, 'task')} on ${host}`,
      describeKills(signals),
    );
  },
});
