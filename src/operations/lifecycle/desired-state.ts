import { TenureError } from '../../base/errors.js';
import { asResult, type Failure, type OnNode } from '../../base/result.js';
import type { SiteOptions } from '../../catalog/site.js';
import { findSupervisor } from '../../runtime/observe/supervisor-claim.js';
import type { DesiredState } from '../../spec/types.js';
import { checkStateRequest, declareState, soleDeclaration, type StateOptions } from './declare-state.js';
import { locateAgent } from './locate.js';
import { describeConflict } from './publish.js';
import { EDIT, REASON } from './fields.js';
import { AGENT } from '../table/common-fields.js';
import { choice, required } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export interface DesiredStateOptions extends SiteOptions, StateOptions {
  id: string;
  state: DesiredState;
}

export type StateSchema =
  'tenure.agent-suspend.v1' | 'tenure.agent-resume.v1' | 'tenure.agent-desired-state.v1';

interface StateFields extends OnNode {
  schema: StateSchema;
  busId: string;
  path: string;
  changed: boolean;
}

export interface StateDeclared extends StateFields {
  /** The state that the spec now declares. Its tasks are not waited for. */
  status: DesiredState;
  sha256: string;
  /** Whether a supervisor on this machine will act on it. */
  supervised: boolean;
}

export interface StateConflict extends StateFields {
  status: 'generation-conflict';
  expectedSha256: string | null;
  actualSha256: string | null;
  message: string;
}

export type DesiredStateResult = StateDeclared | StateConflict | Failure<StateSchema>;

/** Declares an agent running, suspended or retired. */
export function setState(schema: StateSchema, options: DesiredStateOptions): Promise<DesiredStateResult> {
  return asResult(schema, async () => {
    const request = checkStateRequest(options.state, options);
    const { busId, reader, declarations } = await locateAgent(options, options.id);
    const declaration = soleDeclaration(declarations, busId);
    if (!declaration) throw new TenureError('not-found', `${busId} has no spec any more. Publish one first.`);

    const { path } = declaration.file;
    const supervised = findSupervisor(reader.site) !== undefined;
    const edit = await declareState(reader, declaration, request, options);
    if (!edit.isConflict)
      return { status: options.state, busId, path, sha256: edit.sha256, changed: edit.changed, supervised };
    const expectedSha256 = request.expectedSha256 ?? declaration.file.sha256;
    const message = describeConflict(path, expectedSha256, edit.sha256, busId);
    return {
      status: 'generation-conflict',
      busId,
      path,
      changed: false,
      expectedSha256,
      actualSha256: edit.sha256,
      message,
    };
  });
}

export default defineOperation({
  summary: 'Declare an agent running, suspended or retired',
  effect: 'writes',
  onCluster: 'coordinated',
  input: {
    id: AGENT,
    state: required(
      choice('STATE', ['running', 'suspended', 'retired'], 'The state to declare', {
        operand: '<running|suspended|retired>',
      }),
    ),
    reason: REASON,
    ...EDIT,
  },
  run: (input, context) => setState('tenure.agent-desired-state.v1', flat(input, context)),
});
