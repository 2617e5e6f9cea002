import { appendDecision } from './context.js';
import { OWNER } from './fields.js';
import { required, text } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export default defineOperation({
  summary: 'Record a decision and its reason',
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    ...OWNER,
    decision: required(text('TEXT', 'What was decided, in one line')),
    why: required(text('TEXT', 'Why, in one line')),
  },
  run: (input, context) => appendDecision(flat(input, context)),
});
