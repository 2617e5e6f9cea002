import type { OnNode } from '../../base/result.js';
import { refuseRootInUsersCatalog } from '../../catalog/owner.js';
import { standingOf } from '../../runtime/prompts/standing.js';
import { tellKeeper } from '../../supervisor/queueing.js';
import { wakeIfQueued } from '../sleep/wake.js';
import { TASK } from '../table/common-fields.js';
import { defineOperation } from '../table/operation.js';
import { findPrompted, openPrompts, seeLaunches } from './records.js';

export interface QueueResumed extends OnNode {
  /** `unchanged`: it was not paused, and no turn had been cut short. */
  status: 'resumed' | 'unchanged';
  busId: string;
  runtimeId: string;
  waiting: number;
}

export default defineOperation({
  summary: 'Go on with the queue after a turn that failed or was cut short',
  effect: 'writes',
  onCluster: { nodeOf: 'id' },
  input: { id: TASK },

  async run({ id }, { site, signal }): Promise<QueueResumed> {
    const { address } = await findPrompted(site, id);
    const { busId, runtimeId } = address;
    refuseRootInUsersCatalog(address.site.catalog);
    const store = openPrompts(address);
    const { unseen, queue } = standingOf(store, await seeLaunches(address));
    store.noteSeen(unseen);
    await tellKeeper(address, signal);
    await wakeIfQueued(address, signal);
    return { status: unseen.length > 0 ? 'resumed' : 'unchanged', busId, runtimeId, waiting: queue.waiting };
  },
});
