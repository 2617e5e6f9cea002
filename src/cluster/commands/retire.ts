import { TenureError } from '../../base/errors.js';
import { asResult } from '../../base/result.js';
import { checkStateRequest } from '../../operations/lifecycle/declare-state.js';
import { checkWaitOptions, type WaitOptions } from '../../operations/lifecycle/drain.js';
import {
  checkRetireWaits,
  type RetireConflict,
  type Retired,
  type RetireOptions,
  type RetirePending,
  type RetireResult,
} from '../../operations/lifecycle/retire.js';
import type { UnpublishResult } from '../../operations/lifecycle/unpublish-result.js';
import type { ProofOptions } from '../../runtime/observe/proof.js';
import { asFailure, call } from '../calls/call.js';
import type { Nomad } from '../nomad/http.js';
import { settle } from '../placement/settle.js';
import type { Entry } from '../store/entry.js';
import { findEntry, findFormer, notFound } from '../store/lookup.js';
import { isOutdated } from '../store/store.js';
import { askFormerNodes, doubtsIn, unprovenOf } from './abandoned.js';
import { connectOld } from './connect.js';
import { describeConflict } from './declare.js';
import { editState } from './state.js';
import { unpublishAgent } from './unpublish.js';

type Body<Result> = Result extends unknown ? Omit<Result, 'schema'> : never;
export type Ended = Body<Retired | RetirePending | RetireConflict>;

export function retire(options: RetireOptions): Promise<RetireResult | UnpublishResult> {
  return asResult('tenure.agent-retire.v1', async () => {
    checkWaitOptions(options);
    const waits = checkRetireWaits(options);
    const request = checkStateRequest('retired', options);
    const nomad = connectOld(options, options.signal);
    const finish = (busId: string, digest: string | null, first?: Entry): Promise<UnpublishResult> =>
      asResult('tenure.agent-unpublish.v1', () => unpublishAgent(nomad, busId, digest, options, first));

    const entry = await findEntry(nomad, options.id);
    if (!entry && !options.unpublish) throw notFound(options.id);
    if (!entry)
      return finish((await findFormer(nomad, options.id)) ?? options.id, request.expectedSha256 ?? null);
    const edit = await editState(nomad, entry, request);
    if (edit.isConflict) return conflict(entry, request.expectedSha256 ?? entry.sha256, edit.sha256, false);
    if (!waits) {
      const node = (await settle(nomad, entry.busId))?.node?.name ?? null;
      const { busId, path } = entry;
      return {
        status: 'retired',
        busId,
        path,
        sha256: edit.sha256,
        changed: edit.changed,
        tasks: [],
        signals: [],
        node,
      };
    }
    const ended = await awaitEnd(nomad, entry, edit, options);
    // If another caller has unpublished it meanwhile, the unpublish says so.
    const goesOn = ended.status === 'retirement-complete' || ended.sha256 === null;
    if (!options.unpublish || !goesOn) return ended;
    return { ...(await finish(entry.busId, edit.sha256, entry)), signals: ended.signals };
  });
}

function conflict(
  { busId, path, node }: Entry,
  expectedSha256: string,
  sha256: string | null,
  changed: boolean,
): Ended {
  const message = describeConflict(busId, expectedSha256, sha256);
  const digests = { sha256, expectedSha256, actualSha256: sha256 };
  return {
    status: 'generation-conflict',
    busId,
    path,
    ...digests,
    changed,
    tasks: [],
    signals: [],
    node: node?.name ?? null,
    message,
  };
}

/** Has the node end an agent that `edit` has left retired, and prove it. */
export async function awaitEnd(
  nomad: Nomad,
  first: Entry,
  { sha256, changed }: { sha256: string; changed: boolean },
  { timeoutMs, onWaiting, acceptUnproven }: WaitOptions & ProofOptions,
): Promise<Ended> {
  const { busId, path } = first;
  for (;;) {
    const entry = await settle(nomad, busId);
    if (entry?.createIndex !== first.createIndex || entry.sha256 !== sha256)
      return conflict(first, sha256, entry?.sha256 ?? null, changed);
    const fields = { busId, path, sha256, changed, node: entry.node?.name ?? null };
    if (!entry.node) return { status: 'retirement-complete', ...fields, tasks: [], signals: [] };

    const request = { id: busId, expectSha256: sha256, timeoutMs, acceptUnproven };
    const answer = await call(nomad, entry, 'retire', request, { onEvent: onWaiting }).catch(asFailure);
    if (answer.status === 'error' || answer.status === 'generation-conflict') {
      if (await isOutdated(nomad, entry)) continue;
      const code = answer.status === 'error' ? answer.code : 'runtime-unknown';
      // A failure from after the node's own edit has that edit's fields, and says so already.
      const isAfterEdit = answer.status === 'error' && 'changed' in answer;
      const preface = isAfterEdit ? '' : `${busId} is declared retired. `;
      const seen = 'tasks' in answer && { tasks: answer.tasks, signals: answer.signals };
      throw new TenureError(code, preface + answer.message, { ...fields, ...seen, ...doubtsIn(answer) });
    }
    const evidence = { ...fields, tasks: answer.tasks, signals: answer.signals ?? [] };
    if (answer.status === 'retirement-pending')
      return { status: answer.status, ...evidence, message: answer.message };
    const former = await askFormerNodes(nomad, entry, { timeoutMs, acceptUnproven }).catch((error) => {
      const failure = asFailure(error);
      const details = { ...evidence, ...doubtsIn(failure) };
      throw new TenureError(failure.code, `${busId} is declared retired. ${failure.message}`, details);
    });
    if (former.pending) return { status: 'retirement-pending', ...evidence, ...former.pending };
    return { status: 'retirement-complete', ...evidence, ...unprovenOf(answer.unproven, former.unproven) };
  }
}
