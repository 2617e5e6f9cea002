import { plural } from '../../../base/text.js';
import { clusterOf } from '../../../cluster/load.js';
import { listMessages } from '../../../operations/mail/read.js';
import { defineCommand } from '../command.js';
import { AS_FLAG } from '../flags.js';
import { nameAsTyped, ownerOptions } from '../mail-flags.js';
import { say, warn } from '../output.js';
import { messageRow, printContent } from '../print-mail.js';

export default defineCommand({
  summary: 'List unread messages, oldest first',
  operands: ['[id]'],
  flags: {
    ...AS_FLAG,
    archive: { describe: 'List the handled ones' },
    from: { value: 'NAME', describe: 'Only from this sender, as it named itself' },
    since: { value: 'MS', describe: 'Only those sent or come after this Unix time in milliseconds' },
    count: { describe: 'Print only their number' },
    'include-body': { describe: 'Give the bodies too' },
    orphan: { describe: "List a guest's mailbox, even if an agent has that name" },
  },

  run: (args) =>
    (clusterOf(args.site)?.listMessages ?? listMessages)({
      ...ownerOptions(args),
      archive: args.has('archive'),
      from: args.text('from'),
      sinceMs: args.count('since'),
      includeBody: args.has('include-body'),
      orphan: args.has('orphan'),
    }),

  print({ count, box, messages, warnings }, args) {
    warnings.forEach(warn);
    if (args.has('count')) return say(String(count));
    say(`# ${plural(count, 'message')} in ${nameAsTyped(args)} ${box}`);
    for (const message of messages) {
      say(messageRow(message));
      printContent(message.body?.replace(/^(?=.)/gm, '    ').replace(/(?<=[^\n])$/, '\n') ?? '');
    }
  },
});
