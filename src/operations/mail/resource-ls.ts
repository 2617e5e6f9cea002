import { OWNER } from './fields.js';
import { listResources } from './links.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export default defineOperation({
  summary: "List an agent's links",
  effect: 'reads',
  onCluster: 'local-only',
  input: OWNER,
  run: (input, context) => listResources(flat(input, context)),
});
