import { clusterOf } from '../../../cluster/load.js';
import { replyToMessage } from '../../../operations/mail/send.js';
import { defineCommand } from '../command.js';
import { DRAFT_FLAGS, draftOptions } from '../mail-flags.js';
import { printSent } from '../print-mail.js';

export default defineCommand({
  summary: 'Answer a message of your own inbox or archive',
  operands: ['<NAME>'],
  flags: DRAFT_FLAGS,

  run: async (args) =>
    (clusterOf(args.site)?.replyToMessage ?? replyToMessage)({
      ...(await draftOptions(args)),
      filename: args.subject,
    }),

  print: printSent,
});
