import operation, { type AgentRow } from '../../../operations/status/agents.js';
import { wordForTurn } from '../../../operations/status/turns.js';
import { defineCommand } from '../command.js';
import { activityCell, ageOf, needOf, stateCell } from '../format.js';
import { hintFor } from '../hints.js';
import { type Cell, printTable, say, warn } from '../output.js';

/** As in `done +2`. They share a column, so that the table fits a terminal. */
function turnCell({ lastTurn, queue }: AgentRow): string {
  const word = lastTurn ? wordForTurn(lastTurn) : queue ? '-' : '?';
  return queue?.waiting ? `${word} +${queue.waiting}` : word;
}

/** The state and the turn both say `interrupted` already. */
function codesOf({ problems, state }: AgentRow): string[] {
  return [...new Set(problems.map(({ code }) => code))].filter(
    (code) => code !== 'interrupted' || state !== code,
  );
}

export default defineCommand(operation, {
  print({ agents, errors, notes }, args) {
    const { cluster } = args;
    const hasMail = agents.some(({ unread }) => unread);
    const hasQueue = agents.some(({ queue }) => queue?.waiting);
    const hasTurns = hasQueue || agents.some(({ lastTurn }) => lastTurn);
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
      ...(hasTurns ? [turnCell(agent)] : []),
      ...(hasMail ? [String(agent.unread ?? '?')] : []),
      {
        text: [...codesOf(agent), ...needOf(agent.activity)].join(', '),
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
          ...(hasTurns ? [hasQueue ? 'TURN+QUEUE' : 'TURN'] : []),
          ...(hasMail ? ['MAIL'] : []),
          'PROBLEMS',
        ],
        rows,
      );
    else say(cluster ? 'no agents' : `no agents; to start one: ${hintFor(args, 'new', 'NAME', 'TASK')}`);
    [...errors, ...notes].forEach(warn);
  },
});
