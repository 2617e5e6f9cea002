import { verifyPlugins } from '../../../operations/plugins/verify.js';
import { defineCommand } from '../command.js';
import { type Cell, printTable, say } from '../output.js';

export default defineCommand({
  summary: 'Check every byte of the installed plugins, and their npm dependencies',
  operands: ['[name]'],

  run: (args) => verifyPlugins({ ...args.site, name: args.operands[0] }),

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
