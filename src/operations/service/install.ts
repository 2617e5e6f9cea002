import { UNIT_NAME, NOTIFY } from './fields.js';
import { installService } from './service.js';
import { toggle } from '../table/fields.js';
import { flat } from '../table/flat.js';
import { defineOperation } from '../table/operation.js';

export default defineOperation({
  summary: 'Run the supervisor as a systemd user service',
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    name: UNIT_NAME,
    notify: NOTIFY,
    fileOnly: toggle('Write the unit, and do not start it'),
  },
  run: (input, context) => installService(flat(input, context)),
});
