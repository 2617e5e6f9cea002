import { clusterOf } from '../../../cluster/load.js';
import { setState } from '../../../operations/lifecycle/desired-state.js';
import { editOptions } from '../arguments.js';
import { defineCommand } from '../command.js';
import { EDIT_FLAGS, REASON_FLAG } from '../flags.js';
import { printState } from './agent-desired-state.js';

export default defineCommand({
  summary: 'Declare an agent suspended, so that its tasks are stopped',
  operands: ['<id>'],
  flags: { ...REASON_FLAG, ...EDIT_FLAGS },
  run: (args) =>
    (clusterOf(args.site)?.setState ?? setState)('tenure.agent-suspend.v1', {
      ...args.site,
      ...editOptions(args),
      reason: args.text('reason'),
      id: args.subject,
      state: 'suspended',
    }),
  print: printState,
});
