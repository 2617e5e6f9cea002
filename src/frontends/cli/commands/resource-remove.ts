import { removeResource } from '../../../operations/mail/links.js';
import { defineCommand } from '../command.js';
import { AS_FLAG } from '../flags.js';
import { fileOptions, NAME_OPERANDS } from '../mail-flags.js';
import { say } from '../output.js';

export default defineCommand({
  summary: 'Delete a link',
  operands: NAME_OPERANDS,
  flags: AS_FLAG,

  run: (args) => removeResource(fileOptions(args)),

  print: ({ status }) => say(status),
});
