import { TenureError } from '../../base/errors.js';
import { enclosingAgent, selfTarget } from '../../runtime/observe/start-up.js';
import { ACCEPT_UNPROVEN, LOCK_TIMEOUT, TIMEOUT } from '../table/common-fields.js';
import { defineOperation } from '../table/operation.js';
import { awaitStop, type StopOptions, type StopProof } from './await-stop.js';
import { declareState, soleDeclaration } from './declare-state.js';
import { REASON, WAITING } from './fields.js';
import { locateAll, type Located } from './locate.js';
import { checkStateRequest, isConflict, type StateRequest } from './state-edit.js';
import { AGENTS, type FailedSwitch, switchAll } from './switch.js';

export interface StoppedAgent extends StopProof {
  busId: string;
  status: 'stopped';
  /** Whether this call edited the spec. */
  changed: boolean;
}

export interface Stops {
  /** `failed`: at least one agent is not known to have stopped. */
  status: 'ok' | 'failed';
  agents: (StoppedAgent | FailedSwitch)[];
}

async function stopAgent(
  { busId, reader, declarations }: Located,
  request: StateRequest,
  options: StopOptions & { lockTimeoutMs?: number | undefined },
): Promise<StoppedAgent> {
  const declaration = soleDeclaration(declarations, busId);
  let changed = false;
  // Nothing launches an agent that is retired or has no spec, and to suspend it would bring it back.
  if (declaration && declaration.agent?.desiredState !== 'retired') {
    const edit = await declareState(reader, declaration, request, options);
    if (isConflict(edit)) throw new TenureError('not-found', `${busId} has just lost its spec.`);
    changed = edit.changed;
  }
  return { busId, status: 'stopped', changed, ...(await awaitStop(reader, busId, options)) };
}

export default defineOperation({
  summary: 'Stop agents, with all that they started; their work and conversations stay',
  effect: 'writes',
  onCluster: 'local-only',
  insteadOnCluster: 'agent suspend',
  input: {
    ids: AGENTS,
    reason: REASON,
    acceptUnproven: ACCEPT_UNPROVEN,
    timeoutMs: TIMEOUT,
    lockTimeoutMs: LOCK_TIMEOUT,
  },
  events: WAITING,

  async run(input, context): Promise<Stops> {
    const request = checkStateRequest('suspended', input);
    const agents = await locateAll(context.site, input.ids);
    for (const { busId, reader } of agents)
      if (enclosingAgent(reader.site, () => [busId])) throw selfTarget(busId);
    return switchAll(agents, context, (agent, onWaiting) =>
      stopAgent(agent, request, { ...input, onWaiting, signal: context.signal }),
    );
  },
});
