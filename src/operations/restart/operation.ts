import { restartMany } from './restart-many.js';
import { restart, type RestartResult } from './restart.js';
import type { RestartRow, RestartManyResult } from './result.js';
import { ON_WAITING } from '../table/common-fields.js';
import { count, duration, list, listener, operand, text, toggle } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export type AnyRestartResult = RestartResult | RestartManyResult;

export function soleName(
  input: Record<string, unknown> & { name?: string; names?: readonly string[] },
): string | undefined {
  const isPlain = ['all', 'drifted', 'whenIdle', 'parallel', 'settleMs'].every(
    (key) => input[key] === undefined,
  );
  return input.name ?? (isPlain && input.names?.length === 1 ? input.names[0] : undefined);
}

export default defineOperation({
  summary: 'Restart agents or tasks from their current specs; also unparks them',
  effect: 'writes',
  onCluster: 'coordinated',
  input: {
    name: text('NAME', 'One agent or task, in place of names', { flag: null }),
    names: list(operand('[agent|task]...', 'Agents, or tasks')),
    all: toggle("Every one of this host's agents that should run, without its finished jobs"),
    drifted: toggle('Only the tasks that have drifted'),
    whenIdle: toggle("Wait for each agent's turn to end, and leave a blocked one alone"),
    parallel: count('Restart this many agents at a time (default: 1)'),
    settleMs: duration('How long an agent must stay up to count as back (default: 2s)'),
    fresh: toggle('Start a new conversation instead of resuming'),
    timeoutMs: duration('How long each wait may last (default: 60s, and no limit for a turn)'),
  },
  exclusive: [['name', 'names']],
  events: {
    onWaiting: ON_WAITING,
    onRow: listener<[row: RestartRow]>('Told of each agent as soon as its outcome is known'),
  },
  run: (input, context): Promise<AnyRestartResult> => {
    const name = soleName(input);
    return name === undefined
      ? restartMany(flat({ names: [], ...input }, context))
      : restart(flat({ ...input, name }, context));
  },
});
