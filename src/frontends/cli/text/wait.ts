import operation from '../../../operations/turns/wait.js';
import { describeActivity } from '../../../runtime/activity/activity.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print({ agents }) {
    for (const { runtimeId, reached, activity } of agents)
      if (reached) say(`${runtimeId} ${describeActivity(activity)}`);
  },
});
