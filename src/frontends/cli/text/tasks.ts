import operation from '../../../operations/status/tasks.js';
import { defineCommand } from '../command.js';
import { activityCell, ageOf, needOf, notesOn, stateCell } from '../format.js';
import { printTable, say, warn } from '../output.js';

export default defineCommand(operation, {
  print({ host, tasks, errors }) {
    const rows = tasks.map((row) => [
      row.runtimeId,
      row.kind ?? '-',
      row.desiredState,
      stateCell(row.runtime.state),
      String(row.runtime.pid ?? (row.runtime.pids.join(',') || '-')),
      ageOf(row.runtime.pid === null ? null : row.runtime.createdAt),
      String(row.restarts),
      activityCell(row.activity),
      // What holds for the whole host is said once, below.
      [...notesOn(row, errors), ...needOf(row.activity)].join('; '),
    ]);
    if (rows.length > 0)
      printTable(['TASK', 'KIND', 'WANTED', 'STATE', 'PID', 'AGE', 'RESTARTS', 'ACTIVITY', 'NOTES'], rows);
    else say(`no tasks on ${host}`);
    errors.forEach(warn);
  },
});
