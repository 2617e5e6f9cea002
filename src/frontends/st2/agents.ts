import { TenureError } from '../../base/errors.js';
import { SETTABLE_PRESENCES } from '../../catalog/presence.js';
import { roster } from './roster.js';
import { escapeControls } from '../../base/text.js';
import { defineCommand } from '../cli/command.js';
import { warn, writeJsonLine, writeOut } from '../cli/output.js';

export default defineCommand({
  summary: "List every host's agents",
  operands: ['[DIR]'],
  flags: {
    status: {
      value: 'WORD',
      choices: [...SETTABLE_PRESENCES, 'unknown'],
      describe: 'Only with this presence',
    },
    identity: { value: 'BUS_ID', describe: 'Only this agent, or fail' },
    enrich: { describe: 'With --json, add lastActivity and inbox' },
  },

  run(args) {
    if (args.has('enrich') && !args.json) throw new TenureError('usage', '--enrich needs --json.');
    return roster({
      ...args.site,
      catalog: args.operands[0] ?? args.site.catalog,
      status: args.text('status'),
      identity: args.text('identity'),
      enrich: args.has('enrich'),
    });
  },

  print({ agents, leftOut }, args) {
    leftOut.forEach(warn);
    if (args.json) return writeJsonLine(agents);
    for (const { identity, status, name, description, desiredState, desiredStateReason } of agents) {
      const state = `[${desiredState}${desiredStateReason === null ? '' : `: ${desiredStateReason}`}]`;
      const cells = [
        identity,
        status,
        name ?? '',
        description ?? '',
        ...(desiredState === 'running' ? [] : [state]),
      ];
      writeOut(`${cells.map(escapeControls).join('\t')}\n`);
    }
  },
});
