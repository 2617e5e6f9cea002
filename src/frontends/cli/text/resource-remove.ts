import operation from '../../../operations/mail/resource-remove.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print: ({ status }) => say(status),
});
