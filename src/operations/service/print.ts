import { asResult } from '../../base/result.js';
import { defineOperation } from '../table/operation.js';
import { NOTIFY, UNIT_NAME } from './fields.js';
import { locate, type ServiceResult, settingsFor } from './service.js';
import { unitText } from './unit-file.js';

export default defineOperation({
  summary: 'Print the systemd user unit',
  effect: 'reads',
  onCluster: 'local-only',
  input: {
    name: UNIT_NAME,
    notify: NOTIFY,
  },

  run(input, context): Promise<ServiceResult> {
    return asResult('tenure.service-print.v1', () => ({
      status: 'ok',
      ...locate(input.name),
      text: unitText(settingsFor(context, input.notify)),
    }));
  },
});
