import { ADAPTER_NAMES } from '../../adapters/names.js';
import { ifPresent, TenureError } from '../../base/errors.js';
import { parseDigest, sha256 } from '../../base/hash.js';
import type { Declaration, Declarations } from '../../catalog/declarations.js';
import type { SpecReader } from '../../runtime/observe/discover.js';
import { issuesOfSpec } from '../../catalog/issue.js';
import { type EventType, recordEvent } from '../../catalog/journal.js';
import { readSpecFile, refuseSymlinks } from '../../catalog/spec-file.js';
import type { Transaction } from '../../catalog/transaction.js';
import { withWriterLock, type WriterOptions } from '../../catalog/writer-lock.js';
import { reasonProblem } from '../../spec/reason.js';
import { resolveSpec } from '../../spec/resolve.js';
import type { Agent, DesiredState } from '../../spec/types.js';
import { invalidSpec } from './admission.js';
import { noteEdit, wasLastEdit } from './edit-receipt.js';

export interface StateOptions extends WriterOptions {
  /** Edit only the spec with this digest. */
  expectSha256?: string | undefined;
  /** Kept in the spec; 1 to 160 bytes. */
  reason?: string | undefined;
}

export interface StateRequest {
  state: DesiredState;
  reason: string | null;
  expectedSha256: string | undefined;
}

export type StateEdit =
  { isConflict: false; sha256: string; changed: boolean } | { isConflict: true; sha256: string | null };

const EVENTS: Record<DesiredState, EventType> = {
  retired: 'retire',
  suspended: 'suspend',
  running: 'resume',
};

export function checkStateRequest(state: DesiredState, { reason, expectSha256 }: StateOptions): StateRequest {
  const problem =
    reason === undefined
      ? undefined
      : state === 'running'
        ? 'is only for suspending or retiring'
        : reasonProblem(reason);
  if (problem !== undefined) throw new TenureError('usage', `The reason ${problem}.`);
  const expectedSha256 =
    expectSha256 === undefined ? undefined : parseDigest(expectSha256, '--expect-sha256');
  return { state, reason: reason ?? null, expectedSha256 };
}

export function needsEdit(agent: Agent, { state, reason }: Pick<StateRequest, 'state' | 'reason'>): boolean {
  const keepsReason = state === 'retired' || reason === null || reason === agent.desiredStateReason;
  return agent.desiredState !== state || !keepsReason;
}

export function refuseIfOfNix({ managedBy }: Agent, label: string, state: DesiredState): void {
  if (managedBy !== 'nix') return;
  throw new TenureError(
    'managed',
    `${label} is managed by Nix, which would undo an edit. Declare it ${state} there, and publish that.`,
  );
}

/** Undefined if no spec declares the agent. */
export function soleDeclaration(declarations: Declarations, busId: string): Declaration | undefined {
  const found = declarations.byBusId.get(busId) ?? [];
  if (found.length <= 1) return found[0];
  const places = found.map(({ file }) => file.path).join(' and ');
  throw new TenureError('ambiguous', `${busId} is declared in ${places}. Remove all but one, then retry.`);
}

/** Writes the state into the agent's spec, keeping every other byte. */
export async function declareState(
  reader: SpecReader,
  declaration: Declaration,
  request: StateRequest,
  options: WriterOptions,
): Promise<StateEdit> {
  const { catalog } = reader.site;
  // A spec that needs no edit needs no lock either, so it can be waited on with the disk full.
  const edit =
    (await tryEdit(reader, declaration, request, undefined)) ??
    (await withWriterLock(catalog, options, (transaction) =>
      tryEdit(reader, declaration, request, transaction),
    ));
  if (edit === undefined) throw new Error('an edit under the lock always has an outcome');
  if (!edit.isConflict && edit.changed)
    recordEvent(
      { catalog, host: declaration.host },
      {
        type: EVENTS[request.state],
        agent: declaration.busId,
        message: request.reason ?? `declared ${request.state}`,
        details: { sha256: edit.sha256, reason: request.reason },
      },
    );
  return edit;
}

/** Undefined if an edit is needed and there is no transaction to make it in. */
async function tryEdit(
  { site, cache }: SpecReader,
  { busId, file: { path, relativePath } }: Declaration,
  { state, reason, expectedSha256 }: StateRequest,
  transaction: Transaction | undefined,
): Promise<StateEdit | undefined> {
  const read = ifPresent(() => readSpecFile(path));
  if (read === undefined) return { isConflict: true, sha256: null };
  if (expectedSha256 !== undefined && expectedSha256 !== read.sha256) {
    const isRepeat = wasLastEdit(site.catalog, busId, {
      beforeSha256: expectedSha256,
      afterSha256: read.sha256,
      state,
      reason,
    });
    return isRepeat
      ? { isConflict: false, sha256: read.sha256, changed: false }
      : { isConflict: true, sha256: read.sha256 };
  }

  const spec = resolveSpec(await cache.parse(read), { relativePath, askingHost: site.host }, ADAPTER_NAMES);
  const index = spec.nodes.findIndex((node) => node.id?.busId === busId);
  const agent = spec.nodes[index]?.agent;
  if (!agent) {
    const issues = issuesOfSpec(path, spec, busId);
    if (issues.some((issue) => issue.severity === 'error')) throw invalidSpec(issues);
    return { isConflict: true, sha256: read.sha256 };
  }
  if (!needsEdit(agent, { state, reason })) return { isConflict: false, sha256: read.sha256, changed: false };

  refuseSymlinks(site.catalog, path);
  refuseIfOfNix(agent, path, state);
  const { setDesiredState } = await import('../../spec/edit.js');
  if (transaction === undefined) return undefined;

  const edited = setDesiredState(read.bytes, index, state, reason);
  const afterSha256 = sha256(edited);
  noteEdit(transaction, site.catalog, busId, { beforeSha256: read.sha256, afterSha256, state, reason });
  transaction.writeSpec(path, edited, read);
  return { isConflict: false, sha256: afterSha256, changed: true };
}
