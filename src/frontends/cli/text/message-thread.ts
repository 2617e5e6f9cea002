import operation from '../../../operations/mail/thread.js';
import { defineCommand } from '../command.js';
import { say, warn } from '../output.js';
import { messageRow } from '../print-mail.js';

export default defineCommand(operation, {
  print({ messages, errors, warnings }, args) {
    for (const row of messages) say('  '.repeat(args.tree ? row.depth : 0), messageRow(row));
    [...errors, ...warnings].forEach(warn);
  },
});
