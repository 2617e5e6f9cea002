import { asResult } from '../../base/result.js';
import { defineOperation } from '../table/operation.js';
import { NOTIFY, UNIT_NAME } from './fields.js';
import { locate, type ServiceResult, settingsFor } from './service.js';
import { unitText } from './unit-file.js';
import { SERVE_UNIT_FIELDS, serveUnitFor } from './serve-unit.js';

export default defineOperation({
  summary: 'Print the systemd user unit',
  effect: 'reads',
  onCluster: 'local-only',
  input: {
    name: UNIT_NAME,
    notify: NOTIFY,
    ...SERVE_UNIT_FIELDS,
  },

  run(input, context): Promise<ServiceResult> {
    return asResult('tenure.service-print.v1', () => {
      const { unit, path } = locate(input.name);
      const serve = serveUnitFor(unit, input, context);
      const text = unitText(settingsFor(context, input.notify));
      return { status: 'ok', unit, path, text, ...(serve && { serve }) };
    });
  },
});
