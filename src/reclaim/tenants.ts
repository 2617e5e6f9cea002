import fs from 'node:fs';
import { dirname } from 'node:path';
import type { LaunchRecord } from '../backends/record.js';
import { tolerate } from '../base/errors.js';
import type { Declarations } from '../catalog/declarations.js';
import type { Footprint } from '../catalog/footprint.js';
import { inUse, type Objection } from '../catalog/objection.js';
import { baseEnvironment, taskEnvironment, withDeclared, workspaceOf } from '../reconcile/environment.js';
import { expandPath } from '../spec/expand.js';
import { pluginVariable } from '../spec/names.js';
import { findCheckout } from '../workspace/git.js';
import { isInside } from '../workspace/paths.js';

/** A folder that an agent still has a claim on. */
export interface Tenant {
  busId: string;
  folder: string;
}

/**
 * The folders of agents that are not retired, and of any launch. A spec alone would not do: it may be
 * broken, or name its workspace by a variable that only the supervisor has.
 */
export function findTenants(
  { site, all }: Declarations,
  footprints: Footprint[],
  records: LaunchRecord[],
): Tenant[] {
  const declared = all.flatMap(({ busId, agent, file }) => {
    if (!agent || agent.desiredState === 'retired') return [];
    const base = baseEnvironment(site, agent, file.path);
    return [
      workspaceOf(agent, file.path, withDeclared(base, agent.env)),
      ...agent.tasks.flatMap((task) =>
        task.cwd ? expandPath(task.cwd.text, taskEnvironment(base, agent, task), dirname(file.path)) : [],
      ),
      ...agent.plugins.flatMap(({ name, path }) =>
        path === null ? [] : (base.get(pluginVariable(name)) ?? []),
      ),
    ].map((folder) => ({ busId, folder }));
  });
  return [
    ...declared,
    ...footprints.flatMap(({ agent, workspaces }) =>
      workspaces.map(({ path }) => ({ busId: agent, folder: path })),
    ),
    ...records.flatMap(({ claim }) => (claim ? { busId: claim.agent, folder: claim.cwd } : [])),
  ].flatMap(({ busId, folder }) => {
    // An agent that reaches its folder through a symlink needs both ends.
    const real =
      tolerate(['ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES'], () => fs.realpathSync.native(folder)) ?? folder;
    return [...new Set([folder, real])].map((path) => ({ busId, folder: path }));
  });
}

/** An agent in a parent folder has no claim on a checkout of its own below it. */
export function tenantObjections(tenants: Tenant[], path: string): Objection[] {
  const checkout = findCheckout(`${path}/.git`);
  const holders = new Map<string, string>();
  for (const { busId, folder } of tenants) {
    const surrounds = isInside(folder, path) && !(checkout !== undefined && isInside(folder, checkout));
    if (folder === path || isInside(path, folder) || surrounds) holders.set(busId, folder);
  }
  return [...holders].map(([busId, folder]) => inUse(`the agent ${busId} uses ${folder}`));
}
