import operation from '../../../operations/lifecycle/digest.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print: ({ sha256 }) => say(sha256),
});
