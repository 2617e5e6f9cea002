import { clusterOf } from '../../../cluster/load.js';
import { setState } from '../../../operations/lifecycle/desired-state.js';
import { editOptions } from '../arguments.js';
import { defineCommand } from '../command.js';
import { EDIT_FLAGS } from '../flags.js';
import { printState } from './agent-desired-state.js';

export default defineCommand({
  summary: 'Declare an agent running again',
  operands: ['<id>'],
  flags: EDIT_FLAGS,
  run: (args) =>
    (clusterOf(args.site)?.setState ?? setState)('tenure.agent-resume.v1', {
      ...args.site,
      ...editOptions(args),
      id: args.subject,
      state: 'running',
    }),
  print: printState,
});
