import { asResult } from '../../base/result.js';
import { type Values } from '../table/fields.js';
import { type Context, defineOperation } from '../table/operation.js';
import { NOTIFY, UNIT_NAME } from './fields.js';
import { locate, type ServiceResult, settingsFor } from './service.js';
import { unitText } from './unit-file.js';

const INPUT = {
  name: UNIT_NAME,
  notify: NOTIFY,
};

function printService(input: Values<typeof INPUT>, context: Context): Promise<ServiceResult> {
  return asResult('tenure.service-print.v1', () => ({
    status: 'ok',
    ...locate(input.name),
    text: unitText(settingsFor(context, input.notify)),
  }));
}

export default defineOperation({
  summary: 'Print the systemd user unit',
  effect: 'reads',
  onCluster: 'local-only',
  input: INPUT,
  run: printService,
});
