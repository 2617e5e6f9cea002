import { TenureError } from '../../base/errors.js';
import { asResult } from '../../base/result.js';
import { ACCEPT_UNPROVEN, AGENT, TIMEOUT } from '../table/common-fields.js';
import { toggle, type Values } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { refuseFromInside, retireBelow } from '../teams/retire-below.js';
import { withRows } from '../teams/rows.js';
import { declareState, soleDeclaration } from './declare-state.js';
import { endRetired, refuseOrphans } from './end-retired.js';
import { EDIT, REASON, type WaitContext, WAITING } from './fields.js';
import { locateAgent } from './locate.js';
import { retireConflict, type RetireOrUnpublishResult } from './retire-result.js';
import { checkStateRequest, isConflict, type StateRequest } from './state-edit.js';
import { unpublishFrom } from './unpublish.js';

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

/** Declares an agent and all below it retired and, if asked, ends their tasks and unpublishes them. */
function retire(input: RetireInput, context: WaitContext): Promise<RetireOrUnpublishResult> {
  return asResult('tenure.agent-retire.v1', async () => {
    const { request, waits } = checkRetireInput(input);
    const options = { ...input, ...context.events, signal: context.signal };
    const { busId, reader, declarations } = await locateAgent(context.site, input.id);
    const { site } = reader;
    if (waits) refuseFromInside(declarations, busId);

    const declaration = soleDeclaration(declarations, busId);
    if (!declaration) {
      await refuseOrphans(site, declarations, busId);
      if (!options.unpublish)
        throw new TenureError('not-found', `${busId} has no spec any more, so there is nothing to retire.`);
      const below = await retireBelow(reader, busId, options);
      return withRows(
        busId,
        await unpublishFrom(reader, busId, request.expectedSha256 ?? null, options),
        below,
      );
    }
    const edit = await declareState(reader, declaration, request, options);
    if (isConflict(edit)) return retireConflict(edit);
    const below = await retireBelow(reader, busId, options);
    if (!waits)
      return withRows(busId, { status: 'retired' as const, ...edit, tasks: [], signals: [] }, below);

    const current = await reader.reread(declarations, declaration.file.relativePath);
    return withRows(busId, await endRetired(reader, current, edit, options), below);
  });
}

export default defineOperation({
  summary: 'Mark an agent as ended for good, and optionally stop it and remove its spec',
  effect: 'writes',
  onCluster: 'coordinated',
  input: INPUT,
  events: WAITING,
  run: retire,
});
