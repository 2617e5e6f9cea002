import type { SentSignal } from '../../../runtime/stopper.js';
import type { RestartRow } from '../../../operations/restart/result.js';
import type { TaskState } from '../../../runtime/observe/proof.js';
import operation from '../../../operations/restart/operation.js';
import { defineCommand } from '../command.js';
import { describeKills } from '../format.js';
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

export default defineCommand(operation, {
  // A roll-out can take long, so people see each agent as it is done.
  prepare: ({ json }) => (json ? {} : { onRow: printRow }),

  print(result) {
    if (result.status === 'restarted') printRestarted(result.tasks, result.signals);
    else if (result.agents.length === 0) say('nothing to restart');
  },
});
