import operation from '../../../operations/lifecycle/stop.js';
import { defineCommand } from '../command.js';
import { describeKills } from '../format.js';
import { printFailedRow, say } from '../output.js';

export default defineCommand(operation, {
  print({ agents }) {
    for (const row of agents) {
      if (row.status === 'failed') printFailedRow(row);
      else if (!row.changed && row.tasks.length === 0 && !row.unproven)
        say(`${row.busId} was stopped already`);
      else {
        const caveat = row.unproven ? `; not proven: ${row.unproven.join('; ')}` : '';
        say(`stopped ${row.busId}${caveat}`, describeKills(row.signals));
      }
    }
  },
});
