import fs from 'node:fs';
import { TenureError } from '../../base/errors.js';
import { asResult } from '../../base/result.js';
import { reloadUnits, stopUnit } from '../../platform/user-units.js';
import { text, toggle } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { UNIT_NAME } from './fields.js';
import { locate, readOwnUnit, type ServiceResult, settingsFor } from './service.js';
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
      const text = readOwnUnit(path);
      if (text === undefined) return { status: 'unchanged', unit, path, text: null };
      if ((input.catalog ?? input.host) !== undefined && !text.includes(servesLine(settingsFor(context))))
        throw new TenureError(
          'not-found',
          `${path} serves another catalog or host, so it was left. Name the right unit with --name.`,
        );
      if (!input.fileOnly) await stopUnit(unit, `${path} is still there`, context.signal);
      fs.unlinkSync(path);
      if (!input.fileOnly) await reloadUnits(`${path} is removed`, context.signal);
      return { status: 'uninstalled', unit, path, text: null };
    });
  },
});
