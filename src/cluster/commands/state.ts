import { sha256 } from '../../base/hash.js';
import type { Body } from '../../base/result.js';
import type { DesiredStateResult, StateInput } from '../../operations/lifecycle/desired-state.js';
import {
  checkStateRequest,
  editConflict,
  isConflict,
  judgeEdit,
  type StateEdit,
  type StateRequest,
} from '../../operations/lifecycle/state-edit.js';
import { setDesiredState } from '../../spec/edit.js';
import type { Nomad } from '../nomad/http.js';
import { berthOf, readJobState, troubleOf, liveAllocation } from '../placement/trouble.js';
import { type Entry, requireValid } from '../store/entry.js';
import { requireEntry } from '../store/lookup.js';
import { readDeclared, updateEntry } from '../store/store.js';
import { placeOf } from './declare.js';
import { nodeFor } from './publish.js';

/** The same edit as in a seat, on the variable. It never touches a later agent of the same name. */
export async function editState(nomad: Nomad, first: Entry, request: StateRequest): Promise<StateEdit> {
  const { state, reason } = request;
  const subject = { place: placeOf(first.busId, first), sha256: first.sha256 };
  for (let read: Entry | undefined = first; ; read = await readDeclared(nomad, first.busId)) {
    if (read?.createIndex !== first.createIndex) return editConflict(subject, request, read?.sha256 ?? null);
    const entry = read;
    const outcome = judgeEdit(subject, request, {
      sha256: entry.sha256,
      lastEdit: () => entry.record.lastEdit,
      agent: () => requireValid(entry),
    });
    if (outcome) return outcome;
    const spec = withState(entry, request);
    const lastEdit = { beforeSha256: entry.sha256, afterSha256: sha256(spec), state, reason };
    if (await updateEntry(nomad, entry, { lastEdit }, { ...entry, spec }))
      return { ...subject.place, sha256: lastEdit.afterSha256, changed: true };
  }
}

export function withState(
  { spec }: Entry,
  { state, reason }: Pick<StateRequest, 'state' | 'reason'>,
): string {
  return Buffer.from(setDesiredState(Buffer.from(spec), 0, state, reason)).toString();
}

type Edit = Omit<StateInput, 'state'>;

export function suspend(nomad: Nomad, input: Edit): Promise<Body<DesiredStateResult>> {
  return setState(nomad, { ...input, state: 'suspended' });
}

export function resume(nomad: Nomad, input: Edit): Promise<Body<DesiredStateResult>> {
  return setState(nomad, { ...input, state: 'running' });
}

export async function setState(nomad: Nomad, input: StateInput): Promise<Body<DesiredStateResult>> {
  const request = checkStateRequest(input.state, input);
  const edit = await editState(nomad, await requireEntry(nomad, input.id), request);
  if (isConflict(edit)) return { ...edit, changed: false };
  const node = await nodeFor(nomad, edit.busId, edit, false);
  return { status: input.state, ...edit, supervised: await isSupervised(nomad, edit.busId), node };
}

/** By Nomad's word: whether a supervisor runs on the agent's node, or is about to. */
async function isSupervised(nomad: Nomad, busId: string): Promise<boolean> {
  const entry = await readDeclared(nomad, busId);
  if (!entry?.node) return false;
  const berth = berthOf(entry);
  const state = await readJobState(nomad, busId, berth);
  return liveAllocation(state, berth) !== undefined || troubleOf(entry, berth, state).code === 'starting';
}
