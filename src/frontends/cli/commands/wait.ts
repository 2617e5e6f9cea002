import { ACTIVITY_STATES, type ActivityState, describeActivity } from '../../../runtime/activity/activity.js';
import { clusterOf } from '../../../cluster/load.js';
import { wait } from '../../../operations/turns/wait.js';
import { defineCommand } from '../command.js';
import { OPEN_TIMEOUT_FLAG } from '../flags.js';
import { say } from '../output.js';

export default defineCommand({
  summary: 'Wait until agents are idle, working, blocked, done or in error',
  operands: ['<task>...'],
  flags: {
    until: { value: 'STATE[,STATE]', required: true, describe: `Some of ${ACTIVITY_STATES.join(', ')}` },
    any: { describe: 'Return at the first agent, not the last' },
    ...OPEN_TIMEOUT_FLAG,
  },

  run: (args) =>
    (clusterOf(args.site)?.wait ?? wait)({
      ...args.site,
      ids: args.operands,
      until: args
        .text('until')
        .split(',')
        .map((state) => state.trim()) as ActivityState[],
      any: args.has('any'),
      timeoutMs: args.durationMs('timeout'),
    }),

  print({ agents }) {
    for (const { runtimeId, reached, activity } of agents)
      if (reached) say(`${runtimeId} ${describeActivity(activity)}`);
  },
});
