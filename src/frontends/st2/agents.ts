import { TenureError } from '../../base/errors.js';
import { SETTABLE_PRESENCES } from '../../catalog/presence.js';
import { roster } from './roster.js';
import { escapeControls } from '../../base/text.js';
import { choice, operand, text, toggle } from '../../operations/table/fields.js';
import { defineOperation } from '../../operations/table/operation.js';
import { defineCommand } from '../cli/command.js';
import { warn, writeJsonLine, writeOut } from '../cli/output.js';

const operation = defineOperation({
  summary: "List every host's agents",
  effect: 'reads',
  onCluster: 'local-only',
  input: {
    dir: operand('[DIR]', 'The catalog'),
    status: choice('WORD', [...SETTABLE_PRESENCES, 'unknown'], 'Only with this presence'),
    identity: text('BUS_ID', 'Only this agent, or fail'),
    enrich: toggle('With --json, add lastActivity and inbox'),
  },
  run: ({ status, identity, enrich = false }, { site }) => roster({ ...site, status, identity, enrich }),
});

export default defineCommand(operation, {
  prepare({ dir, enrich, json }) {
    if (enrich && !json) throw new TenureError('usage', '--enrich needs --json.');
    return dir === undefined ? {} : { catalog: dir };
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
