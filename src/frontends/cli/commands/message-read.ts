import { clusterOf } from '../../../cluster/load.js';
import { readMessage } from '../../../operations/mail/read.js';
import { defineCommand } from '../command.js';
import { AS_FLAG } from '../flags.js';
import { fileOptions, NAME_OPERANDS } from '../mail-flags.js';
import { printContent, printMessage } from '../print-mail.js';
import { isRunAsSt2 } from '../../st2/name.js';

export default defineCommand({
  summary: 'Print a message; it stays unread until it is archived',
  operands: NAME_OPERANDS,
  flags: {
    ...AS_FLAG,
    archive: { describe: 'Look only in the archive' },
    raw: { describe: 'Print the file as it is' },
  },

  run(args) {
    // st2 looks in one box only, and lets --raw beat --json.
    const box = args.has('archive') ? 'archive' : isRunAsSt2() ? 'inbox' : undefined;
    const isRaw = args.has('raw') && (isRunAsSt2() || !args.json);
    return (clusterOf(args.site)?.readMessage ?? readMessage)(
      { ...fileOptions(args), box },
      isRaw ? printContent : undefined,
    );
  },

  print({ message }, args) {
    if (!args.has('raw')) printMessage(message);
  },
});
