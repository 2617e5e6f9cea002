import { OWNER, FILE_NAME } from './fields.js';
import { removeResource } from './links.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export default defineOperation({
  summary: 'Delete a link',
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    ...OWNER,
    filename: FILE_NAME,
  },
  run: (input, context) => removeResource(flat(input, context)),
});
