import operation from '../../../operations/mail/resource-add.js';
import { toggle } from '../../../operations/table/fields.js';
import { defineCommand } from '../command.js';
import { readInput } from '../mail-input.js';
import { say } from '../output.js';

export default defineCommand(operation, {
  flags: { bodyStdin: toggle('Read a note on it from standard input') },
  prepare: async ({ bodyStdin }) => (bodyStdin ? { body: await readInput() } : {}),

  print: ({ filename }) => say(filename),
});
