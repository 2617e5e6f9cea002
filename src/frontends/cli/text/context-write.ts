import { plural } from '../../../base/text.js';
import operation from '../../../operations/mail/context-write.js';
import { defineCommand } from '../command.js';
import { readInput } from '../mail-input.js';
import { sayAside } from '../output.js';

export default defineCommand(operation, {
  prepare: async () => ({ text: await readInput() }),

  print: ({ bytes, path }) => sayAside(`wrote ${plural(bytes, 'byte')} to ${path}`),
});
