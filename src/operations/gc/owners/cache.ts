import { shellCommand } from '../../../base/text.js';
import { inUse, retained, unknown } from '../../../catalog/deletion/blocker.js';
import { runProgram } from '../../../platform/run-program.js';
import { isInside } from '../../../supervisor/render/paths.js';
import { managerOptions } from '../cache-owners.js';
import { isTooWide } from '../holders/borrowed.js';
import { findPackageManagers } from '../holders/package-managers.js';
import type { Owner } from '../owner.js';

export const caches: Owner = {
  growth:
    'package managers keep every version that they download; run "tenure gc apply --kind cache" on a timer',

  list: (survey) => survey.caches.listFolders(),

  async judge(survey, path) {
    const location = await survey.caches.ownerOf(path);
    if (!location) return undefined;
    const { owner, folder } = location;
    const program = 'program' in location ? location.program : owner.name;
    const argv = [program, ...owner.cleanWords(folder)];
    const blockers = 'problem' in location ? [unknown(location.problem)] : [];
    const objection = blockers.length === 0 ? await owner.objection?.(program, path) : undefined;
    if (objection !== undefined) blockers.push(retained(objection));
    if (isTooWide(path) || isInside(path, `${survey.site.catalog}/`))
      blockers.push(retained('it holds a home folder or the catalog'));
    for (const { pid, manager } of findPackageManagers())
      if (manager === owner.name) blockers.push(inUse(`${manager} is running, as pid ${pid}`));
    return {
      summary: `downloads of ${owner.name}, which is not running`,
      blockers,
      recovery: `${owner.name} downloads again what it needs`,
      action: shellCommand(...argv),
      isPruned: true,
      remove: async () => void (await runProgram(argv, { ...managerOptions(), mustFinish: true })),
    };
  },
};
