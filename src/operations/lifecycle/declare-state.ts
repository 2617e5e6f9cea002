import { ifPresent, TenureError } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import type { Declaration, Declarations } from '../../catalog/declarations.js';
import { issuesOfSpec } from '../../catalog/issue.js';
import { type EventType, recordEvent } from '../../catalog/journal.js';
import { ownerProblemIn } from '../../catalog/lineage.js';
import { readSpecFile, refuseSymlinks } from '../../catalog/spec-file.js';
import type { Transaction } from '../../catalog/transaction.js';
import type { WriterOptions } from '../../catalog/writer-lock.js';
import type { SpecReader } from '../../runtime/observe/discover.js';
import type { DesiredState } from '../../spec/types.js';
import { refuseRetiredOwner } from '../teams/admission.js';
import { refuseErrors } from './admission.js';
import { noteEdit, readLastEdit } from './edit-receipt.js';
import { withSharedLock } from './shared-writer.js';
import { editConflict, isConflict, judgeEdit, type StateEdit, type StateRequest } from './state-edit.js';

const EVENTS: Record<DesiredState, EventType> = {
  retired: 'retire',
  suspended: 'suspend',
  running: 'resume',
};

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
    (await withSharedLock(reader, options, (transaction, alone) =>
      alone(() => tryEdit(reader, declaration, request, transaction)),
    ));
  if (edit === undefined) throw new Error('an edit under the lock always has an outcome');
  if (!isConflict(edit) && edit.changed)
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
  reader: SpecReader,
  { busId, file }: Declaration,
  request: StateRequest,
  transaction: Transaction | undefined,
): Promise<StateEdit | undefined> {
  const { site, cache } = reader;
  const { path, relativePath } = file;
  const first = { place: { busId, path }, sha256: file.sha256 };
  const read = ifPresent(() => readSpecFile(path));
  if (read === undefined) return editConflict(first, request, null);
  const spec = reader.resolve(await cache.parse(read), { relativePath, askingHost: site.host });
  const index = spec.nodes.findIndex((node) => node.id?.busId === busId);
  const agent = spec.nodes[index]?.agent;
  const outcome = judgeEdit(first, request, {
    sha256: read.sha256,
    lastEdit: () => readLastEdit(site.catalog, busId),
    agent() {
      if (!agent) refuseErrors(issuesOfSpec(path, spec, busId));
      return agent;
    },
  });
  // Below a retired owner it would stay retired, whatever its own spec said.
  if (
    agent?.owner &&
    (request.state === 'running' || (request.state === 'suspended' && agent.desiredState === 'retired'))
  )
    refuseRetiredOwner(busId, ownerProblemIn(await reader.read(), agent));
  if (outcome) return outcome;

  refuseSymlinks(site.catalog, path);
  const { setDesiredState } = await import('../../spec/edit.js');
  if (transaction === undefined) return undefined;

  const { state, reason } = request;
  const edited = setDesiredState(read.bytes, index, state, reason);
  const afterSha256 = sha256(edited);
  noteEdit(transaction, site.catalog, busId, { beforeSha256: read.sha256, afterSha256, state, reason });
  transaction.writeSpec(path, edited, read);
  return { busId, path, sha256: afterSha256, changed: true };
}
