import { plural } from '../../../base/text.js';
import { writeContext } from '../../../operations/mail/context.js';
import { defineCommand } from '../command.js';
import { AS_FLAG } from '../flags.js';
import { ownerOptions, readInput } from '../mail-flags.js';
import { sayAside } from '../output.js';

export default defineCommand({
  summary: "Replace an agent's state with standard input",
  operands: ['[id]'],
  flags: AS_FLAG,

  run: async (args) => writeContext({ ...ownerOptions(args), text: await readInput() }),

  print: ({ bytes, path }) => sayAside(`wrote ${plural(bytes, 'byte')} to ${path}`),
});
