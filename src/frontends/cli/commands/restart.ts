import type { SentSignal } from '../../../runtime/stopper.js';
import { clusterOf } from '../../../cluster/load.js';
import type { RestartManyResult, RestartRow } from '../../../operations/restart/result.js';
import { restart, type RestartResult } from '../../../operations/restart/restart.js';
import type { TaskState } from '../../../runtime/observe/proof.js';
import { defineCommand } from '../command.js';
import { describeKills, waitReporter } from '../format.js';
import { say } from '../output.js';

function printRestarted(tasks: TaskState[], signals: SentSignal[]): void {
  const launches = tasks.map(
    ({ runtimeId, state, pids }) => `${runtimeId} (${state === 'running' ? `pid ${pids[0]}` : state})`,
  );
  say(`restarted ${launches.join(', ')}`, describeKills(signals));
}

function printRow({ status, busId, tasks, signals, code, message }: RestartRow): void {
  if (status === 'restarted') return printRestarted(tasks, signals);
  const colour = status === 'failed' ? 'red' : status === 'blocked' ? 'yellow' : 'dim';
  say({ text: status, colour }, ` ${busId}: ${code ? `${code}: ` : ''}${message}`);
}

export default defineCommand({
  summary: 'Restart agents or tasks from their current specs; also unparks them',
  operands: ['[agent|task]...'],
  flags: {
    all: { describe: "Every one of this host's agents that should run, without its finished jobs" },
    drifted: { describe: 'Only the tasks that have drifted' },
    'when-idle': { describe: "Wait for each agent's turn to end, and leave a blocked one alone" },
    parallel: { value: 'N', describe: 'Restart this many agents at a time (default: 1)' },
    settle: { value: 'TIME', describe: 'How long an agent must stay up to count as back (default: 2s)' },
    fresh: { describe: 'Start a new conversation instead of resuming' },
    timeout: {
      value: 'TIME',
      describe: 'How long each wait may last (default: 60s, and no limit for a turn)',
    },
  },

  async run(args): Promise<RestartResult | RestartManyResult> {
    const shared = {
      ...args.site,
      fresh: args.has('fresh'),
      timeoutMs: args.durationMs('timeout'),
      onWaiting: waitReporter(args),
    };
    const isPlain = !(['all', 'drifted', 'when-idle', 'parallel', 'settle'] as const).some((flag) =>
      args.has(flag),
    );
    if (isPlain && args.operands.length === 1)
      return (clusterOf(args.site)?.restart ?? restart)({ ...shared, name: args.subject });
    const { restartMany } = await import('../../../operations/restart/restart-many.js');
    return (clusterOf(args.site)?.restartMany ?? restartMany)({
      ...shared,
      names: args.operands,
      all: args.has('all'),
      drifted: args.has('drifted'),
      whenIdle: args.has('when-idle'),
      parallel: args.count('parallel'),
      settleMs: args.durationMs('settle'),
      // A roll-out can take long, so people see each agent as it is done.
      onRow: args.json ? undefined : printRow,
    });
  },

  print(result) {
    if (result.status === 'restarted') printRestarted(result.tasks, result.signals);
    else if (result.agents.length === 0) say('nothing to restart');
  },
});
