import { uninstallService } from '../../../operations/service/service.js';
import { defineCommand } from '../command.js';
import { UNIT_FLAG } from '../flags.js';
import { say } from '../output.js';

export default defineCommand({
  summary: 'Stop and remove the systemd user service; tasks run on',
  flags: { ...UNIT_FLAG, 'file-only': { describe: 'Remove the unit, and do not call systemctl' } },

  run: (args) => uninstallService({ ...args.site, name: args.text('name'), fileOnly: args.has('file-only') }),

  print: ({ status, path }) =>
    say(status === 'unchanged' ? `there is no ${path}` : `removed ${path}; the tasks run on`),
});
