import { clusterOf } from '../../../cluster/load.js';
import { archiveMessage } from '../../../operations/mail/read.js';
import { defineCommand } from '../command.js';
import { AS_FLAG } from '../flags.js';
import { fileOptions, NAME_OPERANDS } from '../mail-flags.js';
import { say } from '../output.js';

export default defineCommand({
  summary: 'Mark a message as handled',
  operands: NAME_OPERANDS,
  flags: AS_FLAG,

  run: (args) => (clusterOf(args.site)?.archiveMessage ?? archiveMessage)(fileOptions(args)),

  print: ({ status }) => say(status),
});
