import { installService } from '../../../operations/service/service.js';
import { defineCommand } from '../command.js';
import { UNIT_FLAG } from '../flags.js';
import { NOTIFY_FLAG, notifyCommand } from '../notify-flag.js';
import { say } from '../output.js';

export default defineCommand({
  summary: 'Run the supervisor as a systemd user service',
  flags: {
    ...UNIT_FLAG,
    ...NOTIFY_FLAG,
    'file-only': { describe: 'Write the unit, and do not call systemctl' },
  },

  run: (args) =>
    installService({
      ...args.site,
      name: args.text('name'),
      notify: notifyCommand(args),
      fileOnly: args.has('file-only'),
    }),

  print({ status, unit, path }, args) {
    say(`${status} ${path}${args.has('file-only') ? '' : `, and started ${unit}`}`);
    say('to keep it running while you are logged out: loginctl enable-linger');
  },
});
