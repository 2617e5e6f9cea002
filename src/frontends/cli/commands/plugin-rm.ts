import { plural } from '../../../base/text.js';
import { uninstallPlugin } from '../../../operations/plugins/uninstall.js';
import { defineCommand } from '../command.js';
import { LOCK_FLAG } from '../flags.js';
import { say, warn } from '../output.js';

export default defineCommand({
  summary: 'Remove a plugin that no spec names and no task leases',
  operands: ['<name>'],
  flags: LOCK_FLAG,

  run: (args) =>
    uninstallPlugin({ ...args.site, name: args.subject, lockTimeoutMs: args.durationMs('lock-timeout') }),

  print({ name, removed, kept }) {
    if (kept.length === 0)
      return say(`removed the plugin ${name} and ${plural(removed.length, 'generation')}`);
    const all = plural(removed.length + kept.length, 'generation');
    say(`uninstalled ${name}, but removed only ${removed.length} of its ${all}`);
    for (const { generation, reason } of kept) warn(`generation ${generation} stays: ${reason}`);
  },
});
