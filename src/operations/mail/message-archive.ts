import { OWNER, FILE_NAME } from './fields.js';
import { archiveMessage } from './read.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export default defineOperation({
  summary: 'Mark a message as handled',
  effect: 'writes',
  onCluster: 'coordinated',
  input: {
    ...OWNER,
    filename: FILE_NAME,
  },
  run: (input, context) => archiveMessage(flat(input, context)),
});
