import { printService } from '../../../operations/service/service.js';
import { defineCommand } from '../command.js';
import { UNIT_FLAG } from '../flags.js';
import { NOTIFY_FLAG, notifyCommand } from '../notify-flag.js';
import { sayContent } from '../output.js';

export default defineCommand({
  summary: 'Print the systemd user unit',
  flags: { ...UNIT_FLAG, ...NOTIFY_FLAG },
  run: (args) => printService({ ...args.site, name: args.text('name'), notify: notifyCommand(args) }),
  print: ({ text }) => sayContent(text ?? ''),
});
