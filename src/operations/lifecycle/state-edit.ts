import { TenureError } from '../../base/errors.js';
import { parseDigest } from '../../base/hash.js';
import { reasonProblem } from '../../spec/reason.js';
import type { Agent, DesiredState } from '../../spec/types.js';
import { type Conflict, conflictAt, type SpecPlace } from './conflict.js';
import type { Edit } from './edit-receipt.js';

/* The rules for editing an agent's desired state, in a catalog or on a cluster. */

export interface StateRequest {
  state: DesiredState;
  reason: string | null;
  expectedSha256: string | undefined;
}

export interface StateDone extends SpecPlace {
  /** Of the spec that declares the state. */
  sha256: string;
  /** Whether this call edited the spec. */
  changed: boolean;
}

export type StateEdit = StateDone | Conflict;

/** The spec that an edit began from. */
export interface EditSubject {
  place: SpecPlace;
  sha256: string | null;
}

/** The same spec as it is now. */
export interface FoundSpec {
  sha256: string;
  /** The receipt of its latest state edit. */
  lastEdit(): Edit | null | undefined;
  /** Nothing if it no longer declares the agent. Throws if it is invalid. */
  agent(): Agent | null | undefined;
}

export function checkStateRequest(
  state: DesiredState,
  { reason, expectSha256 }: { reason?: string; expectSha256?: string },
): StateRequest {
  if (reason !== undefined) {
    const problem = state === 'running' ? 'is only for suspending or retiring' : reasonProblem(reason);
    if (problem !== undefined) throw new TenureError('usage', `The reason ${problem}.`);
  }
  const expectedSha256 =
    expectSha256 === undefined ? undefined : parseDigest(expectSha256, '--expect-sha256');
  return { state, reason: reason ?? null, expectedSha256 };
}

export function isConflict(edit: StateEdit): edit is Conflict {
  return 'status' in edit;
}

export function editConflict(
  first: EditSubject,
  request: StateRequest,
  actualSha256: string | null,
): Conflict {
  return conflictAt(first.place, request.expectedSha256 ?? first.sha256, actualSha256);
}

/** The outcome, if nothing is to be written. Undefined if the spec needs the edit, and may have it. */
export function judgeEdit(
  first: EditSubject,
  request: StateRequest,
  found: FoundSpec,
): StateEdit | undefined {
  const { state, reason, expectedSha256 } = request;
  const { place } = first;
  const unchanged = { ...place, sha256: found.sha256, changed: false };
  if (expectedSha256 !== undefined && expectedSha256 !== found.sha256) {
    // A command that is repeated after a crash finds its own edit.
    const last = found.lastEdit();
    const isOwn =
      last?.beforeSha256 === expectedSha256 &&
      last.afterSha256 === found.sha256 &&
      last.state === state &&
      last.reason === reason;
    return isOwn ? unchanged : editConflict(first, request, found.sha256);
  }
  const agent = found.agent();
  if (!agent) return editConflict(first, request, found.sha256);
  const keepsReason = state === 'retired' || reason === null || reason === agent.desiredStateReason;
  if (agent.desiredState === state && keepsReason) return unchanged;
  if (agent.managedBy !== 'nix') return undefined;
  throw new TenureError(
    'managed',
    `${place.node === undefined ? place.path : place.busId} is managed by Nix, which would undo an edit. Declare it ${state} there, and publish that.`,
  );
}
