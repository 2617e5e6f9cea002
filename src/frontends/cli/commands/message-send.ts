import { clusterOf } from '../../../cluster/load.js';
import { sendMessage } from '../../../operations/mail/send.js';
import { defineCommand } from '../command.js';
import { DRAFT_FLAGS, draftOptions } from '../mail-flags.js';
import { printSent } from '../print-mail.js';

export default defineCommand({
  summary: "Put a message in an agent's inbox, and optionally wait for the reply",
  operands: ['<id>'],
  flags: {
    ...DRAFT_FLAGS,
    'in-reply-to': { value: 'NAME', describe: 'The message that this one answers' },
    tags: { value: 'A,B', repeats: true, describe: 'Its tags' },
  },

  run: async (args) =>
    (clusterOf(args.site)?.sendMessage ?? sendMessage)({
      ...(await draftOptions(args)),
      to: args.subject,
      inReplyTo: args.text('in-reply-to'),
      tags: args.list('tags'),
    }),

  print: printSent,
});
