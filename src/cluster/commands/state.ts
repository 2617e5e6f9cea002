import type { Body } from '../../base/result.js';
import type { DesiredStateResult, StateInput } from '../../operations/lifecycle/desired-state.js';
import { checkStateRequest, isConflict } from '../../operations/lifecycle/state-edit.js';
import { withRows } from '../../operations/teams/rows.js';
import type { Nomad } from '../nomad/http.js';
import { berthOf, readJobState, troubleOf, liveAllocation } from '../placement/trouble.js';
import { requireEntry } from '../store/lookup.js';
import { readDeclared } from '../store/store.js';
import { editState } from './edit-state.js';
import { nodeFor } from './publish.js';
import { retireBelow } from './tree.js';

type Edit = Omit<StateInput, 'state'>;

export function suspend(nomad: Nomad, input: Edit): Promise<Body<DesiredStateResult>> {
  return setState(nomad, { ...input, state: 'suspended' });
}

export function resume(nomad: Nomad, input: Edit): Promise<Body<DesiredStateResult>> {
  return setState(nomad, { ...input, state: 'running' });
}

export async function setState(nomad: Nomad, input: StateInput): Promise<Body<DesiredStateResult>> {
  const request = checkStateRequest(input.state, input);
  const entry = await requireEntry(nomad, input.id);
  const edit = await editState(nomad, entry, request);
  if (isConflict(edit)) return { ...edit, changed: false };
  const node = await nodeFor(nomad, edit.busId, edit, false);
  const own = { ...edit, supervised: await isSupervised(nomad, edit.busId), node };
  if (input.state !== 'retired') return { status: input.state, ...own };
  return withRows(edit.busId, { status: input.state, ...own }, await retireBelow(nomad, entry));
}

/** By Nomad's word: whether a supervisor runs on the agent's node, or is about to. */
async function isSupervised(nomad: Nomad, busId: string): Promise<boolean> {
  const entry = await readDeclared(nomad, busId);
  if (!entry?.node) return false;
  const berth = berthOf(entry);
  const state = await readJobState(nomad, busId, berth);
  return liveAllocation(state, berth) !== undefined || troubleOf(entry, berth, state).code === 'starting';
}
