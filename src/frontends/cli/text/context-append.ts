import operation from '../../../operations/mail/context-append.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print: ({ filename }) => say(filename),
});
