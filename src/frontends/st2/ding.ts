import { TenureError } from '../../base/errors.js';
import { ding } from '../../supervisor/ding/by-hand.js';
import { defineCommand } from '../cli/command.js';
import { AS_FLAG } from '../cli/flags.js';
import { untilInterrupted } from '../cli/format.js';
import { warn } from '../cli/output.js';

export default defineCommand({
  summary: "Announce an agent's mail in a terminal, until that has gone",
  operands: ['[SESSION]'],
  flags: {
    ...AS_FLAG,
    identity: { value: 'ID', describe: 'Whose mail (default: $ST_AGENT)' },
    interval: { value: 'MS', describe: 'How often to check the terminal (default: 1000)' },
  },

  run(args) {
    const intervalMs = args.count('interval') ?? 1000;
    if (intervalMs === 0) throw new TenureError('usage', '--interval must be more than zero.');
    const as = args.text('identity') ?? args.text('as');
    return ding({
      ...args.site,
      as,
      session: args.operands[0],
      intervalMs,
      signal: untilInterrupted(),
      onFailure: warn,
    });
  },

  print: () => undefined,
});
