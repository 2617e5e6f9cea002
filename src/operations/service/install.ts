import { dirname } from 'node:path';
import { TenureError } from '../../base/errors.js';
import { makeFolder, replaceFile } from '../../base/files.js';
import { asResult } from '../../base/result.js';
import type { Site } from '../../catalog/paths.js';
import { openSite } from '../../catalog/site.js';
import { runsInUnit, startUnit } from '../../platform/user-units.js';
import { findSupervisor } from '../../runtime/observe/supervisor-claim.js';
import { toggle } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { NOTIFY, UNIT_NAME } from './fields.js';
import { locateServeUnit, SERVE_UNIT_FIELDS, serveUnitFor } from './serve-unit.js';
import { locate, readOwnUnit, removeOwnUnit, type ServiceResult, settingsFor } from './service.js';
import { servesLine, unitText } from './unit-file.js';

/** The unit would start, and then fail again and again. */
function refuseOtherSupervisor(site: Site, unit: string): void {
  const pid = findSupervisor(site)?.pid;
  if (pid === undefined || runsInUnit(pid, unit)) return;
  throw new TenureError(
    'supervisor-running',
    `pid ${pid} already supervises ${site.host}, so nothing was installed. End it first, which disturbs no task: kill ${pid}`,
  );
}

export default defineOperation({
  summary: 'Run the supervisor as a systemd user service',
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    name: UNIT_NAME,
    notify: NOTIFY,
    ...SERVE_UNIT_FIELDS,
    fileOnly: toggle('Write the unit, and do not start it'),
  },

  run(input, context): Promise<ServiceResult> {
    return asResult('tenure.service-install.v1', async () => {
      const site = openSite(context.site);
      const { unit, path } = locate(input.name);
      const text = unitText(settingsFor(context, input.notify));
      const before = readOwnUnit(path);
      if (before !== undefined && !before.includes(servesLine(site)))
        throw new TenureError(
          'already-exists',
          `${path} serves another catalog or host. Uninstall it, or add a second unit with --name.`,
        );
      const serve = serveUnitFor(unit, input, context);
      const serveBefore = readOwnUnit(locateServeUnit(unit).path);
      if (!input.fileOnly) refuseOtherSupervisor(site, unit);
      makeFolder(dirname(path));
      if (before !== text) replaceFile(path, text, { durable: true });
      if (!input.fileOnly) await startUnit(unit, `${path} is written`, context.signal);
      if (!serve) await removeOwnUnit(locateServeUnit(unit), input.fileOnly, context.signal);
      else if (serveBefore !== serve.text) replaceFile(serve.path, serve.text, { durable: true });
      if (serve && !input.fileOnly) await startUnit(serve.unit, `${serve.path} is written`, context.signal);
      const isSame = before === text && serveBefore === serve?.text;
      return { status: isSame ? 'unchanged' : 'installed', unit, path, text, ...(serve && { serve }) };
    });
  },
});
