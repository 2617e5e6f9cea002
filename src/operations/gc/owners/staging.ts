import { basename, dirname } from 'node:path';
import { listFolder } from '../../../base/files.js';
import { type DeletionBlocker, inUse, unknown } from '../../../catalog/deletion/blocker.js';
import { hostPath, type Site } from '../../../catalog/paths.js';
import { removeTree } from '../../../platform/remove-tree.js';
import { scanProcesses } from '../../../platform/table.js';
import { judgeStamp } from '../../../runtime/observe/stamp.js';
import { isAbandoned } from '../../../supervisor/housekeeping.js';
import { stagingFolder, writerOfStaging } from '../../../supervisor/plugins/staging.js';
import type { Owner } from '../owner.js';

function inStore(name: string): DeletionBlocker[] {
  const writer = writerOfStaging(name);
  if (writer === 'gone') return [];
  if (writer !== 'unknown') return [inUse(`pid ${writer.pid} is still writing it`)];
  return [
    unknown('its writer was not on this machine or in this container; remove it by hand if that has ended'),
  ];
}

function inHostFolder(site: Site, name: string): DeletionBlocker[] {
  const verdict = judgeStamp(site);
  if (verdict.kind !== 'local') return [unknown(verdict.message)];
  const table = scanProcesses();
  if (table.error !== null) return [unknown(table.error)];
  return isAbandoned(name, table) ? [] : [inUse('its writer is not proven gone')];
}

export const staging: Owner = {
  growth:
    'an install or removal that is killed leaves its staging; "tenure gc apply --kind staging" clears it',

  list: ({ site }) =>
    [stagingFolder(site.catalog), hostPath(site, 'staging')].flatMap((folder) =>
      listFolder(folder).map((name) => `${folder}/${name}`),
    ),

  judge({ site }, path) {
    const isInStore = dirname(path) === stagingFolder(site.catalog);
    if (!isInStore && dirname(path) !== hostPath(site, 'staging')) return undefined;
    return {
      summary: 'unfinished work of a process that is gone',
      blockers: isInStore ? inStore(basename(path)) : inHostFolder(site, basename(path)),
      recovery: 'repeat the command that was interrupted',
      remove: () => removeTree(path),
    };
  },
};
