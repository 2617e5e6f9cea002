import { TenureError } from '../../base/errors.js';
import { asResult, type Failure } from '../../base/result.js';
import { findSupervisor } from '../../runtime/observe/supervisor-claim.js';
import type { DesiredState } from '../../spec/types.js';
import { AGENT } from '../table/common-fields.js';
import { choice, required, type Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';
import { retireBelow } from '../teams/retire-below.js';
import { type WithRows, withRows } from '../teams/rows.js';
import type { Conflict } from './conflict.js';
import { declareState, soleDeclaration } from './declare-state.js';
import { EDIT, REASON } from './fields.js';
import { locateAgent } from './locate.js';
import { checkStateRequest, isConflict, type StateDone } from './state-edit.js';

export type StateSchema =
  'tenure.agent-suspend.v1' | 'tenure.agent-resume.v1' | 'tenure.agent-desired-state.v1';

export interface StateDeclared extends StateDone, WithRows {
  schema: StateSchema;
  /** The state that the spec now declares. Its tasks are not waited for. */
  status: DesiredState;
  /** Whether a supervisor on this machine will act on it. */
  supervised: boolean;
}

export interface StateConflict extends Conflict {
  schema: StateSchema;
  changed: boolean;
}

export type DesiredStateResult = StateDeclared | StateConflict | Failure<StateSchema>;

const INPUT = {
  id: AGENT,
  state: required(
    choice('STATE', ['running', 'suspended', 'retired'], 'The state to declare', {
      operand: '<running|suspended|retired>',
    }),
  ),
  reason: REASON,
  ...EDIT,
};

export type StateInput = Values<typeof INPUT>;

/** Declares an agent running, suspended or retired. */
export function setState(
  schema: StateSchema,
  input: StateInput,
  { site, signal }: Context,
): Promise<DesiredStateResult> {
  return asResult(schema, async () => {
    const request = checkStateRequest(input.state, input);
    const { busId, reader, declarations } = await locateAgent(site, input.id);
    const declaration = soleDeclaration(declarations, busId);
    if (!declaration) throw new TenureError('not-found', `${busId} has no spec any more. Publish one first.`);

    const supervised = findSupervisor(reader.site) !== undefined;
    const edit = await declareState(reader, declaration, request, { ...input, signal });
    if (isConflict(edit)) return { ...edit, changed: false };
    if (input.state !== 'retired') return { status: input.state, ...edit, supervised };
    const below = await retireBelow(reader, busId, { ...input, signal });
    return withRows(busId, { status: input.state, ...edit, supervised }, below);
  });
}

export default defineOperation({
  summary: 'Mark an agent as running, suspended or retired',
  effect: 'writes',
  onCluster: 'coordinated',
  input: INPUT,
  run: (input, context) => setState('tenure.agent-desired-state.v1', input, context),
});
