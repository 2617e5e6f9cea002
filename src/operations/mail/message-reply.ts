import { ACTING, DRAFT, FILE_NAME } from './fields.js';
import { replyToMessage } from './send.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export default defineOperation({
  summary: 'Answer a message of your own inbox or archive',
  effect: 'writes',
  onCluster: 'coordinated',
  input: {
    filename: FILE_NAME,
    ...ACTING,
    ...DRAFT,
  },
  run: (input, context) => replyToMessage(flat(input, context)),
});
