import { plural } from '../../../base/text.js';
import operation from '../../../operations/mail/message-ls.js';
import { toggle } from '../../../operations/table/fields.js';
import { defineCommand } from '../command.js';
import { nameAsTyped } from '../mail-input.js';
import { say, warn } from '../output.js';
import { messageRow, printContent } from '../print-mail.js';

export default defineCommand(operation, {
  flags: { count: toggle('Print only their number') },

  print({ count, box, messages, warnings }, args) {
    warnings.forEach(warn);
    if (args.count) return say(String(count));
    say(`# ${plural(count, 'message')} in ${nameAsTyped(args)} ${box}`);
    for (const message of messages) {
      say(messageRow(message));
      printContent(message.body?.replace(/^(?=.)/gm, '    ').replace(/(?<=[^\n])$/, '\n') ?? '');
    }
  },
});
