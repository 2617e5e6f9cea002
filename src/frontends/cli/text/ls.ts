import operation from '../../../operations/status/agents.js';
import { countQueued, wordForTurn } from '../../../operations/status/turns.js';
import { defineCommand } from '../command.js';
import { activityCell, ageOf, needOf, stateCell } from '../format.js';
import { type Cell, printTable, say, warn } from '../output.js';

export default defineCommand(operation, {
  print({ agents, errors, notes }, args) {
    const { cluster } = args;
    const hasMail = agents.some(({ unread }) => unread);
    const hasTurns = agents.some(({ lastTurn }) => lastTurn);
    const hasQueue = agents.some(({ queue }) => queue?.waiting);
    const rows = agents.map((agent): Cell[] => [
      agent.identity,
      ...(cluster ? [agent.node ?? '-'] : []),
      agent.desiredState ?? '-',
      stateCell(agent.state),
      `${agent.actualState === 'unknown' ? '?' : agent.tasksUp}/${agent.tasksTotal}`,
      ageOf(agent.startedAt),
      String(agent.restarts),
      agent.status,
      activityCell(agent.activity),
      ...(hasTurns ? [agent.lastTurn ? wordForTurn(agent.lastTurn) : '-'] : []),
      ...(hasQueue ? [countQueued(agent.queue)] : []),
      ...(hasMail ? [String(agent.unread ?? '?')] : []),
      {
        text: [...new Set(agent.problems.map(({ code }) => code)), ...needOf(agent.activity)].join(', '),
        colour: 'yellow',
      },
    ]);
    if (rows.length > 0)
      printTable(
        [
          'AGENT',
          ...(cluster ? ['NODE'] : []),
          'WANTED',
          'STATE',
          'TASKS',
          'AGE',
          'RESTARTS',
          'PRESENCE',
          'ACTIVITY',
          ...(hasTurns ? ['TURN'] : []),
          ...(hasQueue ? ['QUEUE'] : []),
          ...(hasMail ? ['MAIL'] : []),
          'PROBLEMS',
        ],
        rows,
      );
    else say(cluster ? 'no agents' : 'no agents; to publish one for this folder: tenure init');
    [...errors, ...notes].forEach(warn);
  },
});
