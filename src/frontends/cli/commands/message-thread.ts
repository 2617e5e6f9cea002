import { clusterOf } from '../../../cluster/load.js';
import { messageThread } from '../../../operations/mail/thread.js';
import { defineCommand } from '../command.js';
import { AS_FLAG } from '../flags.js';
import { fileOptions, NAME_OPERANDS } from '../mail-flags.js';
import { say, warn } from '../output.js';
import { messageRow } from '../print-mail.js';

export default defineCommand({
  summary: "List a message's whole thread, from every mailbox",
  operands: NAME_OPERANDS,
  flags: { ...AS_FLAG, tree: { describe: 'Indent each reply under its message' } },

  run: (args) =>
    (clusterOf(args.site)?.messageThread ?? messageThread)({ ...fileOptions(args), tree: args.has('tree') }),

  print({ messages, errors, warnings }, args) {
    for (const row of messages) say('  '.repeat(args.has('tree') ? row.depth : 0), messageRow(row));
    [...errors, ...warnings].forEach(warn);
  },
});
