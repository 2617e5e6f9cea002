import { defineCommand } from '../command.js';
import operation from '../completions.js';
import { writeOut } from '../output.js';

export default defineCommand(operation, {
  print: ({ text }) => writeOut(text),
});
