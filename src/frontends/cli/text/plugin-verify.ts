import operation from '../../../operations/plugins/verify.js';
import { defineCommand } from '../command.js';
import { type Cell, printTable, say } from '../output.js';

export default defineCommand(operation, {
  print({ checks }) {
    if (checks.length === 0) return say('no plugins are installed');
    const rows = checks.map(({ name, generation, current, problem }): Cell[] => [
      name,
      `${generation ?? '-'}${current ? ' (current)' : ''}`,
      { text: problem?.code ?? 'ok', colour: problem ? 'red' : 'green' },
      problem?.message ?? '',
    ]);
    printTable(['PLUGIN', 'GENERATION', 'VERDICT', 'NOTES'], rows);
  },
});
