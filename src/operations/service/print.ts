import { UNIT_NAME, NOTIFY } from './fields.js';
import { printService } from './service.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export default defineOperation({
  summary: 'Print the systemd user unit',
  effect: 'reads',
  onCluster: 'local-only',
  input: {
    name: UNIT_NAME,
    notify: NOTIFY,
  },
  run: (input, context) => printService(flat(input, context)),
});
