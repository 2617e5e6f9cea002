import operation from '../../../operations/restart/restart.js';
import type { RestartRow } from '../../../operations/restart/result.js';
import { defineCommand } from '../command.js';
import { describeKills } from '../format.js';
import { say } from '../output.js';

function printRow({ status, busId, tasks, signals, code, message }: RestartRow): void {
  const launches = tasks.map(
    ({ runtimeId, state, pids }) => `${runtimeId} (${state === 'running' ? `pid ${pids[0]}` : state})`,
  );
  if (status === 'restarted') return say(`restarted ${launches.join(', ')}`, describeKills(signals));
  const colour = status === 'failed' ? 'red' : status === 'blocked' ? 'yellow' : 'dim';
  say({ text: status, colour }, ` ${busId}: ${code ? `${code}: ` : ''}${message}`);
}

export default defineCommand(operation, {
  prepare: ({ json, names }) => ({
    ...(names?.length === 1 && { name: names[0], names: undefined }),
    // A roll-out can take long, so people see each agent as it is done.
    onRow: json ? undefined : printRow,
  }),

  print({ agents }) {
    if (agents.length === 0) say('nothing to restart');
  },
});
