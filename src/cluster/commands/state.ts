import { isDeepStrictEqual } from 'node:util';
import { sha256 } from '../../base/hash.js';
import { asResult } from '../../base/result.js';
import {
  checkStateRequest,
  needsEdit,
  refuseIfOfNix,
  type StateEdit,
  type StateRequest,
} from '../../operations/lifecycle/declare-state.js';
import type {
  DesiredStateOptions,
  DesiredStateResult,
  StateSchema,
} from '../../operations/lifecycle/desired-state.js';
import { setDesiredState } from '../../spec/edit.js';
import type { Nomad } from '../nomad/http.js';
import { berthOf, readJobState, troubleOf, liveAllocation } from '../placement/trouble.js';
import { type Entry, requireValid } from '../store/entry.js';
import { requireEntry } from '../store/lookup.js';
import { readDeclared, updateEntry } from '../store/store.js';
import { connectOld } from './connect.js';
import { describeConflict } from './declare.js';
import { nodeFor } from './publish.js';

/** The same edit as in a seat, on the variable. It never touches a later agent of the same name. */
export async function editState(nomad: Nomad, first: Entry, request: StateRequest): Promise<StateEdit> {
  const { state, reason, expectedSha256 } = request;
  for (let entry: Entry | undefined = first; ; entry = await readDeclared(nomad, first.busId)) {
    if (entry?.createIndex !== first.createIndex) return { isConflict: true, sha256: entry?.sha256 ?? null };
    const unchanged = { isConflict: false, sha256: entry.sha256, changed: false } as const;
    if (expectedSha256 !== undefined && expectedSha256 !== entry.sha256) {
      const own = { beforeSha256: expectedSha256, afterSha256: entry.sha256, state, reason };
      return isDeepStrictEqual(entry.record.lastEdit, own)
        ? unchanged
        : { isConflict: true, sha256: entry.sha256 };
    }
    const agent = requireValid(entry);
    if (!needsEdit(agent, request)) return unchanged;
    refuseIfOfNix(agent, entry.busId, state);
    const spec = withState(entry, request);
    const lastEdit = { beforeSha256: entry.sha256, afterSha256: sha256(spec), state, reason };
    if (await updateEntry(nomad, entry, { lastEdit }, { ...entry, spec }))
      return { isConflict: false, sha256: lastEdit.afterSha256, changed: true };
  }
}

export function withState(
  { spec }: Entry,
  { state, reason }: Pick<StateRequest, 'state' | 'reason'>,
): string {
  return Buffer.from(setDesiredState(Buffer.from(spec), 0, state, reason)).toString();
}

export function setState(schema: StateSchema, options: DesiredStateOptions): Promise<DesiredStateResult> {
  return asResult(schema, async () => {
    const request = checkStateRequest(options.state, options);
    const nomad = connectOld(options, options.signal);
    const entry = await requireEntry(nomad, options.id);
    const { busId, path } = entry;
    const edit = await editState(nomad, entry, request);
    if (edit.isConflict) {
      const expectedSha256 = request.expectedSha256 ?? entry.sha256;
      const message = describeConflict(busId, expectedSha256, edit.sha256);
      const digests = { expectedSha256, actualSha256: edit.sha256 };
      return {
        status: 'generation-conflict',
        busId,
        path,
        changed: false,
        ...digests,
        node: entry.node?.name ?? null,
        message,
      };
    }
    const fields = { busId, path, sha256: edit.sha256, changed: edit.changed };
    const node = await nodeFor(nomad, busId, fields, false);
    return { status: options.state, ...fields, supervised: await isSupervised(nomad, busId), node };
  });
}

/** By Nomad's word: whether a supervisor runs on the agent's node, or is about to. */
async function isSupervised(nomad: Nomad, busId: string): Promise<boolean> {
  const entry = await readDeclared(nomad, busId);
  if (!entry?.node) return false;
  const berth = berthOf(entry);
  const state = await readJobState(nomad, busId, berth);
  return liveAllocation(state, berth) !== undefined || troubleOf(entry, berth, state).code === 'starting';
}
