import { asResult } from '../../base/result.js';
import { openSite } from '../../catalog/site.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import { ON_WAITING } from '../table/common-fields.js';
import { count, duration, list, listener, operand, text, toggle, type Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';
import { Restarter } from './restarter.js';
import type { RestartResult, RestartRow } from './result.js';
import { readRestartOrder, type RestartOrder, rollOut } from './rollout.js';

const INPUT = {
  name: text('NAME', 'One agent or task, which by default is not watched after its launch', { flag: null }),
  names: list(operand('[agent|task]...', 'Agents, or tasks')),
  all: toggle("Every one of this host's agents that should run, without its finished jobs"),
  drifted: toggle('Only the tasks that no longer match their specs'),
  whenIdle: toggle("Wait for each agent's turn to end, and leave a blocked one alone"),
  parallel: count('Restart this many agents at a time (default: 1)'),
  settleMs: duration('How long an agent must stay up to count as back (default: 2s)'),
  fresh: toggle('Start a new conversation instead of resuming'),
  timeoutMs: duration('How long each wait may last (default: 60s, and no limit for a turn)'),
};

const EVENTS = {
  onWaiting: ON_WAITING,
  onRow: listener<[row: RestartRow]>('Told of each agent as soon as its outcome is known'),
};

export type RestartInput = Values<typeof INPUT>;
export type RestartContext = Context<typeof EVENTS>;
export type RestartSettings = RestartOrder & RestartContext['events'] & { signal: AbortSignal };

/** Stops tasks and launches them from the spec as it is now, with a fresh count of attempts. */
function restart(input: RestartInput, context: RestartContext): Promise<RestartResult> {
  return asResult('tenure.restart.v1', () => {
    const { site, signal, events } = context;
    const order = readRestartOrder(input);
    const restarter = new Restarter(new SpecReader(openSite(site)), { ...order, ...events, signal });
    return rollOut(restarter, order, context);
  });
}

export default defineOperation({
  summary: 'Restart agents or tasks from their current specs, even those that have used up their attempts',
  effect: 'writes',
  onCluster: 'coordinated',
  input: INPUT,
  exclusive: [['name', 'names']],
  events: EVENTS,
  run: restart,
});
