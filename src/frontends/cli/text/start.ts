import operation from '../../../operations/lifecycle/start.js';
import { defineCommand } from '../command.js';
import { hintFor } from '../hints.js';
import { printFailedRow, say } from '../output.js';

export default defineCommand(operation, {
  print({ agents }, args) {
    for (const row of agents) {
      if (row.status === 'failed') printFailedRow(row);
      else if (row.status === 'running') say(`${row.busId} runs already`);
      else say(`started ${row.busId}${row.was === 'retired' ? ', which was retired and no longer is' : ''}`);
    }
    if (agents.some((row) => row.status !== 'failed' && !row.supervised))
      say(
        `No supervisor runs for this, so an agent that ends stays down. To run one: ${hintFor(args, 'up')}`,
      );
  },
});
