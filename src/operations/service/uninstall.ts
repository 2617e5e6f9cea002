import { UNIT_NAME } from './fields.js';
import { uninstallService } from './service.js';
import { text, toggle } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';

export default defineOperation({
  summary: 'Stop and remove the systemd user service; tasks run on',
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    name: UNIT_NAME,
    fileOnly: toggle('Remove the unit, and do not stop it'),
    catalog: text('DIR', 'Only if the unit serves this catalog'),
    host: text('NAME', 'Only if the unit serves this host'),
  },
  run: (input, { signal }) => uninstallService({ ...input, ...{ signal } }),
});
