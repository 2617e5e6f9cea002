import { restart } from '../../lifecycle/restart.js';
import { defineCommand } from '../command.js';
import { TIMEOUT_FLAG } from '../flags.js';
import { describeKills, waitReporter } from '../format.js';
import { say } from '../output.js';

export default defineCommand({
  summary: 'Restart an agent or a task from its current spec; also unparks it',
  operands: ['<agent|task>'],
  flags: { fresh: { describe: 'Start a new conversation instead of resuming' }, ...TIMEOUT_FLAG },

  run: (args) =>
    restart({
      ...args.site,
      name: args.subject,
      fresh: args.has('fresh'),
      timeoutMs: args.durationMs('timeout'),
      onWaiting: waitReporter(args),
    }),

  print({ tasks, signals }) {
    const launches = tasks.map(
      ({ runtimeId, state, pids }) => `${runtimeId} (${state === 'running' ? `pid ${pids[0]}` : state})`,
    );
    say(`restarted ${launches.join(', ')}`, describeKills(signals));
  },
});
