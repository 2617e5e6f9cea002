import { readContext } from './context.js';
import { OWNER } from './fields.js';
import { choice, duration } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export default defineOperation({
  summary: 'Print what an agent has written down of its state',
  effect: 'reads',
  onCluster: 'local-only',
  input: {
    ...OWNER,
    part: choice(
      'PART',
      ['now', 'decisions', 'full'],
      'The present state (the default), the decisions, or both',
      { flag: null },
    ),
    freshWithinMs: duration('Only if it is younger than this', { value: 'SECONDS' }),
  },
  run: (input, context) => readContext(flat(input, context)),
});
