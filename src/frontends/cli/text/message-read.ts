import operation from '../../../operations/mail/message-read.js';
import { toggle } from '../../../operations/table/fields.js';
import { defineCommand } from '../command.js';
import { printContent, printMessage } from '../print-mail.js';

export default defineCommand(operation, {
  flags: { raw: toggle('Print the file as it is') },

  prepare: ({ raw, json }) => (raw && !json ? { onBytes: printContent } : {}),

  print({ message }, args) {
    if (!args.raw) printMessage(message);
  },
});
