import operation from '../../../operations/lifecycle/suspend.js';
import { defineCommand } from '../command.js';
import { printState } from './agent-desired-state.js';

export default defineCommand(operation, {
  print: printState,
});
