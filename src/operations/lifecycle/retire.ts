import type { SentSignal } from '../../runtime/stopper.js';
import { TenureError } from '../../base/errors.js';
import { asResult, type OnNode } from '../../base/result.js';
import { type Declarations, refuseFailedReads } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor, type SiteOptions } from '../../catalog/site.js';
import { observe } from '../../runtime/observe/observe.js';
import {
  describeBlockers,
  type ProofOptions,
  type TaskState,
  toTaskState,
} from '../../runtime/observe/proof.js';
import { runtimeRows } from '../../runtime/observe/rows.js';
import { enclosingAgent, selfTarget } from '../../runtime/observe/start-up.js';
import { awaitRetirement } from './await-retirement.js';
import { checkStateRequest, declareState, soleDeclaration, type StateOptions } from './declare-state.js';
import { checkWaitOptions, type WaitOptions } from './drain.js';
import { locateAgent } from './locate.js';
import { describeConflict } from './publish.js';
import { unpublishFrom } from './unpublish.js';
import type { ProofFailure, UnpublishResult } from './unpublish-result.js';
import { EDIT, REASON } from './fields.js';
import { AGENT, TIMEOUT, ACCEPT_UNPROVEN, ON_WAITING } from '../table/common-fields.js';
import { toggle } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export interface RetireOptions extends SiteOptions, StateOptions, WaitOptions, ProofOptions {
  /** A bus id, or an identity that is unique. */
  id: string;
  /** Stop the agent's tasks, and return when it is proven that none is left. */
  wait?: boolean | undefined;
  /** Wait, then unpublish. The result is then unpublish's, unless the retirement did not complete. */
  unpublish?: boolean | undefined;
}

interface RetireFields extends OnNode {
  schema: 'tenure.agent-retire.v1';
  busId: string;
  path: string;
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

export interface RetireConflict extends RetireFields {
  status: 'generation-conflict';
  /** Of the spec as it is now, like `actualSha256`; null if it is gone. */
  sha256: string | null;
  expectedSha256: string | null;
  actualSha256: string | null;
  message: string;
}

export type RetireResult = Retired | RetirePending | RetireConflict | ProofFailure<'tenure.agent-retire.v1'>;

export type RetireOrUnpublishResult = RetireResult | UnpublishResult;

/** Whether the call waits. One that does not proves nothing, so it has no doubt to accept. */
export function checkRetireWaits({ wait, unpublish, acceptUnproven }: RetireOptions): boolean {
  const waits = Boolean(wait || unpublish);
  if (acceptUnproven && !waits)
    throw new TenureError('usage', '--accept-unproven needs --wait or --unpublish.');
  return waits;
}

/** Declares an agent retired and, if asked, ends its tasks and unpublishes it. */
export function retire(options: RetireOptions & { unpublish?: false | undefined }): Promise<RetireResult>;
export function retire(options: RetireOptions): Promise<RetireResult | UnpublishResult>;
export function retire(options: RetireOptions): Promise<RetireResult | UnpublishResult> {
  return asResult('tenure.agent-retire.v1', async () => {
    checkWaitOptions(options);
    const waits = checkRetireWaits(options);
    const request = checkStateRequest('retired', options);
    const { busId, reader, declarations } = await locateAgent(options, options.id);
    const { site } = reader;
    if (waits && enclosingAgent(site, () => [busId])) throw selfTarget(busId);

    const declaration = soleDeclaration(declarations, busId);
    if (!declaration) {
      await refuseOrphans(site, declarations, busId);
      if (options.unpublish) return unpublishFrom(reader, busId, request.expectedSha256 ?? null, options);
      throw new TenureError('not-found', `${busId} has no spec any more, so there is nothing to retire.`);
    }
    const { path } = declaration.file;
    const conflict = (
      expectedSha256: string | null,
      sha256: string | null,
      changed: boolean,
      signals: SentSignal[],
    ): Omit<RetireConflict, 'schema'> => {
      const message = describeConflict(path, expectedSha256, sha256, busId);
      const digests = { sha256, expectedSha256, actualSha256: sha256 };
      return { status: 'generation-conflict', busId, path, ...digests, changed, tasks: [], signals, message };
    };

    const edit = await declareState(reader, declaration, request, options);
    if (edit.isConflict)
      return conflict(request.expectedSha256 ?? declaration.file.sha256, edit.sha256, false, []);
    const fields = { busId, path, sha256: edit.sha256, changed: edit.changed };
    if (!waits) return { status: 'retired', ...fields, tasks: [], signals: [] };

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
      site,
      reader,
      await reader.reread(declarations, declaration.file.relativePath),
      busId,
      options,
      options.unpublish ? tryUnpublish : undefined,
    );
    const { proof, signals } = waited;
    if (unpublished) return { ...unpublished, signals };
    if (proof === null) return conflict(edit.sha256, waited.sha256, edit.changed, signals);
    const outcome = { ...fields, sha256: waited.sha256 ?? edit.sha256, tasks: proof.tasks, signals };
    switch (proof.verdict) {
      case 'unknown': {
        const { code, message, details } = proof.error;
        throw new TenureError(code, `${busId} is declared retired. ${message}`, { ...details, ...outcome });
      }
      case 'pending': {
        const causes = [describeBlockers(proof.tasks), ...waited.signalErrors].join('; ');
        const message = `${busId} is declared retired, but these are left: ${causes}. Run this command again to go on, or see: ${commandFor(site, 'doctor')}`;
        return { status: 'retirement-pending', ...outcome, message };
      }
      case 'absent':
      case 'none-found':
        if (proof.verdict === 'absent' && !options.unpublish)
          return {
            status: 'retirement-complete',
            ...outcome,
            ...(proof.unproven && { unproven: proof.unproven }),
          };
        return { ...(await unpublishFrom(reader, busId, edit.sha256, options)), signals };
    }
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
  summary: 'Declare an agent retired, and optionally end and unpublish it',
  effect: 'writes',
  onCluster: 'coordinated',
  input: {
    id: AGENT,
    wait: toggle('Stop its tasks, and return when none is left'),
    unpublish: toggle('Wait, then unpublish'),
    acceptUnproven: ACCEPT_UNPROVEN,
    timeoutMs: TIMEOUT,
    reason: REASON,
    ...EDIT,
  },
  events: { onWaiting: ON_WAITING },
  run: (input, context): Promise<RetireOrUnpublishResult> => retire(flat(input, context)),
});
