import { OWNER, FILE_NAME } from './fields.js';
import { readResource } from './links.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export default defineOperation({
  summary: 'Print a link',
  effect: 'reads',
  onCluster: 'local-only',
  input: {
    ...OWNER,
    filename: FILE_NAME,
  },
  run: (input, context) => readResource(flat(input, context)),
});
