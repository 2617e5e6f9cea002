import operation from '../../../operations/turns/wait.js';
import { describeActivity } from '../../../runtime/activity/activity.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';
import { exitCodeOfTurn, printTurn } from '../print-turn.js';

export default defineCommand(operation, {
  print(result) {
    if (result.status !== 'reached') return printTurn(result);
    for (const { runtimeId, reached, activity } of result.agents)
      if (reached) say(`${runtimeId} ${describeActivity(activity)}`);
  },

  exitCode: exitCodeOfTurn,
});
