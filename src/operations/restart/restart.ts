import { asResult } from '../../base/result.js';
import { openSite } from '../../catalog/site.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import { defineOperation } from '../table/operation.js';
import { Restarter } from './restarter.js';
import type { RestartResult } from './result.js';
import { EVENTS, INPUT, readRestartOrder, rollOut } from './rollout.js';

export default defineOperation({
  summary: 'Restart agents or tasks with their current settings, even after repeated crashes',
  effect: 'writes',
  onCluster: 'coordinated',
  input: INPUT,
  exclusive: [['name', 'names']],
  events: EVENTS,

  /** Stops tasks and launches them from the spec as it is now, with a fresh count of attempts. */
  run(input, context): Promise<RestartResult> {
    return asResult('tenure.restart.v1', () => {
      const { site, signal, events } = context;
      const order = readRestartOrder(input);
      const restarter = new Restarter(new SpecReader(openSite(site)), { ...order, ...events, signal });
      return rollOut(restarter, order, context).finally(() => restarter.close());
    });
  },
});
