import { AGENT } from '../table/common-fields.js';
import { defineOperation } from '../table/operation.js';
import { setState } from './desired-state.js';
import { EDIT } from './fields.js';

export default defineOperation({
  summary: 'Mark an agent as running again; unlike "start", do not wait for it',
  effect: 'writes',
  onCluster: 'coordinated',
  input: {
    id: AGENT,
    ...EDIT,
  },
  run: (input, context) => setState('tenure.agent-resume.v1', { ...input, state: 'running' }, context),
});
