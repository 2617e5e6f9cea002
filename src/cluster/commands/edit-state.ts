import { sha256 } from '../../base/hash.js';
import {
  editConflict,
  judgeEdit,
  type StateEdit,
  type StateRequest,
} from '../../operations/lifecycle/state-edit.js';
import { refuseRetiredOwner } from '../../operations/teams/admission.js';
import { setDesiredState } from '../../spec/edit.js';
import type { Nomad } from '../nomad/http.js';
import { type Entry, requireValid } from '../store/entry.js';
import { readDeclared, updateEntry } from '../store/store.js';
import { placeOf } from './declare.js';
import { readOwners } from './joining.js';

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
    if (state !== 'retired')
      refuseRetiredOwner(
        entry.busId,
        (await readOwners(nomad, requireValid(entry), entry.record.owner)).problem,
      );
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
