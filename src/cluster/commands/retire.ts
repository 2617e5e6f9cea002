import { TenureError } from '../../base/errors.js';
import { asResult, type Body } from '../../base/result.js';
import { stillRetired } from '../../operations/lifecycle/await-retirement.js';
import { conflictAt } from '../../operations/lifecycle/conflict.js';
import type { WaitOptions } from '../../operations/lifecycle/drain.js';
import type { EndOptions } from '../../operations/lifecycle/end-retired.js';
import type { WaitContext } from '../../operations/lifecycle/fields.js';
import {
  type RetireConflict,
  retireConflict,
  type Retired,
  type RetireOrUnpublishResult,
  type RetirePending,
} from '../../operations/lifecycle/retire-result.js';
import { checkRetireInput, type RetireInput } from '../../operations/lifecycle/retire.js';
import { isConflict } from '../../operations/lifecycle/state-edit.js';
import { unprovenOf, type UnpublishResult } from '../../operations/lifecycle/unpublish-result.js';
import { withRows } from '../../operations/teams/rows.js';
import type { ProofOptions } from '../../runtime/observe/proof.js';
import { asFailure, call } from '../calls/call.js';
import type { Nomad } from '../nomad/http.js';
import { settle } from '../placement/settle.js';
import type { Entry } from '../store/entry.js';
import { findEntry, findFormer, notFound } from '../store/lookup.js';
import { isOutdated } from '../store/store.js';
import { askFormerNodes, doubtsIn } from './abandoned.js';
import { placeOf } from './declare.js';
import { editState } from './edit-state.js';
import { retireBelow } from './tree.js';
import { unpublishAgent } from './unpublish.js';

type Ended = Body<Retired | RetirePending | RetireConflict>;

export async function retire(
  nomad: Nomad,
  input: RetireInput,
  context: WaitContext,
): Promise<Body<RetireOrUnpublishResult>> {
  const { request, waits } = checkRetireInput(input);
  const entry = await findEntry(nomad, input.id);
  if (!entry && !input.unpublish) throw notFound(input.id);
  if (!entry)
    return finish(
      nomad,
      (await findFormer(nomad, input.id)) ?? input.id,
      request.expectedSha256 ?? null,
      input,
    );
  const edit = await editState(nomad, entry, request);
  if (isConflict(edit)) return retireConflict(edit);
  if (!waits) {
    const place = placeOf(entry.busId, await settle(nomad, entry.busId));
    const own = { status: 'retired' as const, ...edit, ...place, tasks: [], signals: [] };
    return withRows(entry.busId, own, await retireBelow(nomad, entry));
  }
  const options = { ...input, ...context.events };
  const below = await retireBelow(nomad, entry, (one, done) => endRetired(nomad, one, done, options));
  return withRows(entry.busId, await endRetired(nomad, entry, edit, options), below);
}

/** Ends one retired agent and, if asked, unpublishes it. */
export async function endRetired(
  nomad: Nomad,
  entry: Entry,
  edit: { sha256: string; changed: boolean },
  options: EndOptions,
): Promise<Ended | UnpublishResult> {
  const ended = await awaitEnd(nomad, entry, edit, options);
  // If another caller has unpublished it meanwhile, the unpublish says so.
  const goesOn = ended.status === 'retirement-complete' || ended.sha256 === null;
  if (!options.unpublish || !goesOn) return ended;
  return Object.assign(await finish(nomad, entry.busId, edit.sha256, options, entry), {
    signals: ended.signals,
  });
}

function finish(...order: Parameters<typeof unpublishAgent>): Promise<UnpublishResult> {
  return asResult('tenure.agent-unpublish.v1', () => unpublishAgent(...order));
}

/** Has the node end an agent that `edit` has left retired, and prove it. */
export async function awaitEnd(
  nomad: Nomad,
  first: Entry,
  { sha256, changed }: { sha256: string; changed: boolean },
  { timeoutMs, onWaiting, acceptUnproven }: WaitOptions & ProofOptions,
): Promise<Ended> {
  const { busId } = first;
  for (;;) {
    const entry = await settle(nomad, busId);
    if (entry?.createIndex !== first.createIndex || entry.sha256 !== sha256)
      return retireConflict(conflictAt(placeOf(busId, first), sha256, entry?.sha256 ?? null), changed);
    const fields = { ...placeOf(busId, entry), sha256, changed };
    if (!entry.node) return { status: 'retirement-complete', ...fields, tasks: [], signals: [] };

    const request = { id: busId, expectSha256: sha256, timeoutMs, acceptUnproven };
    const answer = await call(nomad, entry, 'retire', request, {
      onEvent: onWaiting,
      isRepeatable: true,
    }).catch(asFailure);
    if (answer.status === 'error' || answer.status === 'generation-conflict') {
      if (await isOutdated(nomad, entry)) continue;
      const code = answer.status === 'error' ? answer.code : 'runtime-unknown';
      const seen = 'tasks' in answer && { tasks: answer.tasks, signals: answer.signals };
      const details = { ...fields, ...seen, ...doubtsIn(answer) };
      // A failure from after the node's own edit has that edit's fields, and says so already.
      if (answer.status === 'error' && 'changed' in answer)
        throw new TenureError(code, answer.message, details);
      throw stillRetired(busId, { code, message: answer.message }, details);
    }
    const evidence = { ...fields, tasks: answer.tasks, signals: answer.signals ?? [] };
    if (answer.status === 'retirement-pending')
      return { status: answer.status, ...evidence, message: answer.message };
    const former = await askFormerNodes(nomad, entry, { timeoutMs, acceptUnproven }).catch((error) => {
      const failure = asFailure(error);
      throw stillRetired(busId, failure, { ...evidence, ...doubtsIn(failure) });
    });
    if (former.pending) return { status: 'retirement-pending', ...evidence, ...former.pending };
    return { status: 'retirement-complete', ...evidence, ...unprovenOf(answer.unproven, former.unproven) };
  }
}
