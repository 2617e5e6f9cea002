import { setState } from '../../lifecycle/desired-state.js';
import { defineCommand, EDIT_FLAGS, REASON_FLAG } from '../command.js';
import { printState } from './agent-desired-state.js';

export default defineCommand({
  summary: 'Declare an agent suspended, so that its tasks are stopped',
  operands: ['<id>'],
  flags: { ...REASON_FLAG, ...EDIT_FLAGS },
  run: (args) =>
    setState('tenure.agent-suspend.v1', { ...args.site, ...args.edit, id: args.subject, state: 'suspended' }),
  print: printState,
});
