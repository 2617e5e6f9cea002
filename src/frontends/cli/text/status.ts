import operation from '../../../operations/status/presence.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print: (result) => say(result.status),
});
