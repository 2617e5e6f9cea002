import operation from '../../../operations/terminal/peek.js';
import { defineCommand } from '../command.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  print({ text }) {
    for (const line of text.split('\n')) say(line);
  },
});
