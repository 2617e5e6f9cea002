import fs from 'node:fs';
import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { tolerate } from '../../base/errors.js';
import type { Declaration, Declarations } from '../../catalog/declarations.js';
import { expandPath } from '../../spec/expand.js';
import type { Generation } from './generations.js';

/** The agents whose specs take this plugin from the store. */
export function declarersOf(declarations: Declarations, name: string): Declaration[] {
  return declarations.all.filter(({ agent }) =>
    agent?.plugins.some((plugin) => plugin.name === name && plugin.path === null),
  );
}

/** The agents whose specs reach this generation by a `path=`, which takes no lease. */
export function pointersAt({ site, all }: Declarations, { id, path: folder }: Generation): Declaration[] {
  const variables = new Map([
    ['HOME', homedir()],
    ['CATALOG', site.catalog],
  ]);
  return all.filter(({ agent, file }) =>
    agent?.plugins.some(({ path }) => {
      if (path === null) return false;
      const named = expandPath(path, variables, dirname(file.path));
      const real = tolerate(['ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES'], () => fs.realpathSync.native(named));
      // The id tells even where the path starts with a variable that only the supervisor has.
      return path.includes(id) || `${real}/`.startsWith(`${folder}/`);
    }),
  );
}
