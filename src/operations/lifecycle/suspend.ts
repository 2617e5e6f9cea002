import { AGENT } from '../table/common-fields.js';
import { defineOperation } from '../table/operation.js';
import { setState } from './desired-state.js';
import { EDIT, REASON } from './fields.js';

export default defineOperation({
  summary: 'Mark an agent as suspended; unlike "stop", do not wait for it to end',
  effect: 'writes',
  onCluster: 'coordinated',
  input: {
    id: AGENT,
    reason: REASON,
    ...EDIT,
  },
  run: (input, context) => setState('tenure.agent-suspend.v1', { ...input, state: 'suspended' }, context),
});
