import { TenureError } from '../../../base/errors.js';
import { plural } from '../../../base/text.js';
import { down } from '../../../operations/lifecycle/down.js';
import { defineCommand } from '../command.js';
import { TIMEOUT_FLAG } from '../flags.js';
import { describeKills, waitReporter } from '../format.js';
import { say } from '../output.js';

export default defineCommand({
  summary: "Stop a host's tasks, orphans and strays included",
  flags: { agent: { value: 'ID', describe: 'Only this agent' }, ...TIMEOUT_FLAG },

  run(args) {
    if (!args.has('catalog'))
      throw new TenureError(
        'usage',
        'down needs --catalog spelled out, because every task inherits $CATALOG.',
      );
    return down({
      ...args.site,
      agent: args.text('agent'),
      timeoutMs: args.durationMs('timeout'),
      onWaiting: waitReporter(args),
    });
  },

  print({ host, tasks, signals }) {
    say(
      tasks.length === 0
        ? `nothing to stop on ${host}`
        : `stopped ${plural(tasks.length, 'task')} on ${host}`,
      describeKills(signals),
    );
  },
});
