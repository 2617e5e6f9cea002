import { TenureError } from '../../base/errors.js';
import { asResult } from '../../base/result.js';
import { type Declarations, refuseFailedReads } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import { observe } from '../../runtime/observe/observe.js';
import { describeBlockers, type TaskState, toTaskState } from '../../runtime/observe/proof.js';
import { runtimeRows } from '../../runtime/observe/rows.js';
import { enclosingAgent, selfTarget } from '../../runtime/observe/start-up.js';
import type { SentSignal } from '../../runtime/stopper.js';
import { AGENT, TIMEOUT, ACCEPT_UNPROVEN } from '../table/common-fields.js';
import { toggle, type Values } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { awaitRetirement, describeLeft, stillRetired } from './await-retirement.js';
import { type Conflict, conflictAt, type SpecPlace } from './conflict.js';
import { declareState, soleDeclaration } from './declare-state.js';
import { EDIT, REASON, type WaitContext, WAITING } from './fields.js';
import { locateAgent } from './locate.js';
import { checkStateRequest, isConflict, type StateRequest } from './state-edit.js';
import { type ProofFailure, unprovenOf, type UnpublishResult } from './unpublish-result.js';
import { unpublishFrom } from './unpublish.js';

interface RetireFields extends SpecPlace {
  schema: 'tenure.agent-retire.v1';
  /** Whether this call edited the spec. */
  changed: boolean;
  /** Empty unless the call waited. */
  tasks: TaskState[];
  signals: SentSignal[];
}

export interface Retired extends RetireFields {
  status: 'retired' | 'retirement-complete';
  /** Of the retired spec. */
  sha256: string;
  /** The doubts that were accepted. */
  unproven?: string[];
}

export interface RetirePending extends RetireFields {
  status: 'retirement-pending';
  sha256: string;
  message: string;
}

export interface RetireConflict extends RetireFields, Conflict {
  /** Of the spec as it is now, like `actualSha256`; null if it is gone. */
  sha256: string | null;
}

export type RetireResult = Retired | RetirePending | RetireConflict | ProofFailure<'tenure.agent-retire.v1'>;

export type RetireOrUnpublishResult = RetireResult | UnpublishResult;

const INPUT = {
  id: AGENT,
  wait: toggle('Stop its tasks, and return when none is left'),
  unpublish: toggle('Wait, then remove its spec'),
  acceptUnproven: ACCEPT_UNPROVEN,
  timeoutMs: TIMEOUT,
  reason: REASON,
  ...EDIT,
};

export type RetireInput = Values<typeof INPUT>;

export function checkRetireInput(input: RetireInput): { request: StateRequest; waits: boolean } {
  const waits = Boolean(input.wait || input.unpublish);
  // A call that does not wait proves nothing, so it has no doubt to accept.
  if (input.acceptUnproven && !waits)
    throw new TenureError('usage', '--accept-unproven needs --wait or --unpublish.');
  return { request: checkStateRequest('retired', input), waits };
}

export function retireConflict(
  conflict: Conflict,
  changed = false,
  signals: SentSignal[] = [],
): Omit<RetireConflict, 'schema'> {
  return { ...conflict, sha256: conflict.actualSha256, changed, tasks: [], signals };
}

/** Declares an agent retired and, if asked, ends its tasks and unpublishes it. */
function retire(input: RetireInput, context: WaitContext): Promise<RetireOrUnpublishResult> {
  return asResult('tenure.agent-retire.v1', async () => {
    const { request, waits } = checkRetireInput(input);
    const options = { ...input, ...context.events, signal: context.signal };
    const { busId, reader, declarations } = await locateAgent(context.site, input.id);
    const { site } = reader;
    if (waits && enclosingAgent(site, () => [busId])) throw selfTarget(busId);

    const declaration = soleDeclaration(declarations, busId);
    if (!declaration) {
      await refuseOrphans(site, declarations, busId);
      if (options.unpublish) return unpublishFrom(reader, busId, request.expectedSha256 ?? null, options);
      throw new TenureError('not-found', `${busId} has no spec any more, so there is nothing to retire.`);
    }
    const edit = await declareState(reader, declaration, request, options);
    if (isConflict(edit)) return retireConflict(edit);
    if (!waits) return { status: 'retired', ...edit, tasks: [], signals: [] };

    let unpublished: UnpublishResult | undefined;
    const tryUnpublish = async (): Promise<boolean> => {
      const result = await unpublishFrom(reader, busId, edit.sha256, options);
      // A task that an earlier spec declared may have left a record.
      const isBlocked =
        result.status === 'error'
          ? result.code === 'runtime-unknown'
          : result.status === 'retirement-pending';
      if (!isBlocked) unpublished = result;
      return !isBlocked;
    };
    const waited = await awaitRetirement(
      reader,
      await reader.reread(declarations, declaration.file.relativePath),
      busId,
      options,
      options.unpublish ? tryUnpublish : undefined,
    );
    const { proof, signals } = waited;
    if (unpublished) return { ...unpublished, signals };
    if (proof === null)
      return retireConflict(conflictAt(edit, edit.sha256, waited.sha256), edit.changed, signals);
    const outcome = { ...edit, sha256: waited.sha256 ?? edit.sha256, tasks: proof.tasks, signals };
    if (proof.verdict === 'unknown')
      throw stillRetired(busId, proof.error, { ...proof.error.details, ...outcome });
    if (proof.verdict === 'pending') {
      const message = describeLeft(site, busId, proof.tasks, waited.signalErrors);
      return { status: 'retirement-pending', ...outcome, message };
    }
    if (proof.verdict === 'absent' && !options.unpublish)
      return { status: 'retirement-complete', ...outcome, ...unprovenOf(proof.unproven) };
    return { ...(await unpublishFrom(reader, busId, edit.sha256, options)), signals };
  });
}

/** A spec that was deleted by hand leaves tasks that nothing orders to stop. */
async function refuseOrphans(site: Site, declarations: Declarations, busId: string): Promise<void> {
  refuseFailedReads(declarations.failedReads);
  const agent = (await observe(site, declarations, { busIds: [busId] })).agents.get(busId);
  const tasks = agent ? runtimeRows(agent).map(toTaskState) : [];
  if (tasks.length === 0) return;
  throw new TenureError(
    'not-found',
    `${busId} has no spec, but these are left: ${describeBlockers(tasks)}. To stop them: ${commandFor(site, 'down', '--agent', busId)}`,
    { busId, tasks },
  );
}

export default defineOperation({
  summary: 'Mark an agent as ended for good, and optionally stop it and remove its spec',
  effect: 'writes',
  onCluster: 'coordinated',
  input: INPUT,
  events: WAITING,
  run: retire,
});
