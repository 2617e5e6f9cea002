import * as v from 'valibot';
import { TenureError } from '../../base/errors.js';
import type { OnNode } from '../../base/result.js';
import { refuseRootInUsersCatalog } from '../../catalog/owner.js';
import { commandFor } from '../../catalog/site.js';
import { pausesIn, waitingIn } from '../../runtime/prompts/settling.js';
import { tellKeeper } from '../../supervisor/queueing.js';
import { TASK } from '../table/common-fields.js';
import { field, toggle } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { findPrompt } from './outcome.js';
import { findPrompted, openPrompts } from './records.js';

export interface Dequeued extends OnNode {
  status: 'removed';
  busId: string;
  runtimeId: string;
  /** None of these has been typed, or will be. */
  promptIds: string[];
}

export default defineOperation({
  summary: 'Take prompts out of the queue before they are typed',
  effect: 'writes',
  onCluster: { nodeOf: 'id' },
  input: {
    id: TASK,
    promptIds: field(v.pipe(v.array(v.string()), v.readonly()), 'a list of ids', 'Their ids', {
      operand: '[prompt-id]...',
      isList: true,
    }),
    all: toggle('All that wait'),
  },

  async run({ id, promptIds = [], all = false }, { site, signal }): Promise<Dequeued> {
    if (all === promptIds.length > 0)
      throw new TenureError('usage', 'Give either the ids of prompts or --all.');
    const { address } = await findPrompted(site, id);
    const { busId, runtimeId } = address;
    refuseRootInUsersCatalog(address.site.catalog);
    const store = openPrompts(address);
    const named = all ? waitingIn(store.list()) : promptIds.map((one) => findPrompt(store, address, one));
    // From the back, so that the keeper cannot take one whose predecessor has been removed.
    const late = named
      .toSorted((a, b) => b.number - a.number)
      .filter((entry) => !store.remove(entry) && findPrompt(store, address, entry.id).state !== 'removed');
    const removed = named.filter((entry) => !late.includes(entry)).map((entry) => entry.id);
    const entries = store.list();
    if (removed.length > 0 && waitingIn(entries).length === 0) store.noteSeen(pausesIn(entries));
    store.prune(entries);
    await tellKeeper(address, signal);
    if (all || late.length === 0) return { status: 'removed', busId, runtimeId, promptIds: removed };
    throw new TenureError(
      'in-use',
      `${late.map((entry) => entry.id).join(', ')} has been typed already. To end a turn: ${commandFor(address.site, 'interrupt', runtimeId)}`,
      { promptIds: removed },
    );
  },
});
