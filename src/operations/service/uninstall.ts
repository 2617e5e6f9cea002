import { TenureError } from '../../base/errors.js';
import { asResult } from '../../base/result.js';
import { text, toggle } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { UNIT_NAME } from './fields.js';
import { locateServeUnit } from './serve-unit.js';
import { locate, readOwnUnit, removeOwnUnit, type ServiceResult, settingsFor } from './service.js';
import { servesLine } from './unit-file.js';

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

  run(input, context): Promise<ServiceResult> {
    return asResult('tenure.service-uninstall.v1', async () => {
      const { unit, path } = locate(input.name);
      const units = [locateServeUnit(unit), { unit, path }];
      const texts = units.flatMap((one) => readOwnUnit(one.path) ?? []);
      if (texts.length === 0) return { status: 'unchanged', unit, path, text: null };
      const isAimed = (input.catalog ?? input.host) !== undefined;
      if (isAimed && !texts.every((text) => text.includes(servesLine(settingsFor(context)))))
        throw new TenureError(
          'not-found',
          `${path} serves another catalog or host, so it was left. Name the right unit with --name.`,
        );
      for (const one of units) await removeOwnUnit(one, input.fileOnly, context.signal);
      return { status: 'uninstalled', unit, path, text: null };
    });
  },
});
