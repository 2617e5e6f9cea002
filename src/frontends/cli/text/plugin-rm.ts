import { plural } from '../../../base/text.js';
import operation from '../../../operations/plugins/uninstall.js';
import { defineCommand } from '../command.js';
import { say, warn } from '../output.js';

export default defineCommand(operation, {
  print({ name, removed, kept }) {
    if (kept.length === 0)
      return say(`removed the plugin ${name} and ${plural(removed.length, 'generation')}`);
    const all = plural(removed.length + kept.length, 'generation');
    say(`uninstalled ${name}, but removed only ${removed.length} of its ${all}`);
    for (const { generation, reason } of kept) warn(`generation ${generation} stays: ${reason}`);
  },
});
