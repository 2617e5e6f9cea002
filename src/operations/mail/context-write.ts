import { writeContext } from './context.js';
import { OWNER } from './fields.js';
import { required, text, toggle } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export default defineOperation({
  summary: "Replace an agent's state with standard input",
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    ...OWNER,
    text: required(text('TEXT', 'The present state', { flag: null })),
    onlyIfBlank: toggle('Leave a note alone that is not blank', { flag: null }),
  },
  run: (input, context) => writeContext(flat(input, context)),
});
