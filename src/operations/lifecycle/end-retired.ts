import { TenureError } from '../../base/errors.js';
import type { Body } from '../../base/result.js';
import { type Declarations, refuseFailedReads } from '../../catalog/declarations.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import type { WriterOptions } from '../../catalog/writer-lock.js';
import type { SpecReader } from '../../runtime/observe/discover.js';
import { observe } from '../../runtime/observe/observe.js';
import { describeBlockers, type ProofOptions, toTaskState } from '../../runtime/observe/proof.js';
import { runtimeRows } from '../../runtime/observe/rows.js';
import { awaitRetirement, describeLeft, stillRetired } from './await-retirement.js';
import { conflictAt } from './conflict.js';
import type { WaitOptions } from './drain.js';
import { type RetireConflict, retireConflict, type Retired, type RetirePending } from './retire-result.js';
import type { StateDone } from './state-edit.js';
import { unprovenOf, type UnpublishResult } from './unpublish-result.js';
import { unpublishFrom } from './unpublish.js';

export interface EndOptions extends WaitOptions, WriterOptions, ProofOptions {
  wait?: boolean | undefined;
  unpublish?: boolean | undefined;
}

/** Ends the tasks of one agent that `edit` has left retired and, if asked, unpublishes it. */
export async function endRetired(
  reader: SpecReader,
  declarations: Declarations,
  edit: StateDone,
  options: EndOptions,
): Promise<Body<Retired | RetirePending | RetireConflict> | UnpublishResult> {
  const [{ site }, { busId }] = [reader, edit];
  let unpublished: UnpublishResult | undefined;
  const tryUnpublish = async (): Promise<boolean> => {
    const result = await unpublishFrom(reader, busId, edit.sha256, options);
    // A task that an earlier spec declared may have left a record.
    const isBlocked =
      result.status === 'error' ? result.code === 'runtime-unknown' : result.status === 'retirement-pending';
    if (!isBlocked) unpublished = result;
    return !isBlocked;
  };
  const waited = await awaitRetirement(
    reader,
    declarations,
    busId,
    options,
    options.unpublish ? tryUnpublish : undefined,
  );
  const { proof, signals } = waited;
  if (unpublished) return Object.assign(unpublished, { signals });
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
  return Object.assign(await unpublishFrom(reader, busId, edit.sha256, options), { signals });
}

/** A spec that was deleted by hand leaves tasks that nothing orders to stop. */
export async function refuseOrphans(site: Site, declarations: Declarations, busId: string): Promise<void> {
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
