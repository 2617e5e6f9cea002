import { setState } from '../../lifecycle/desired-state.js';
import { defineCommand, EDIT_FLAGS } from '../command.js';
import { printState } from './agent-desired-state.js';

export default defineCommand({
  summary: 'Declare an agent running again',
  operands: ['<id>'],
  flags: EDIT_FLAGS,
  run: (args) =>
    setState('tenure.agent-resume.v1', { ...args.site, ...args.edit, id: args.subject, state: 'running' }),
  print: printState,
});
