import fs from 'node:fs';
import { dirname, join } from 'node:path';
import type { LaunchRecord } from '../backends/record.js';
import { tolerate } from '../base/errors.js';
import type { Declarations } from '../catalog/declarations.js';
import type { Footprint } from '../catalog/footprint.js';
import { seatFolder } from '../catalog/paths.js';
import { inUse, type DeletionBlocker } from '../deletion/blocker.js';
import { baseEnvironment, taskEnvironment, withDeclared, workspaceOf } from '../launch/environment.js';
import { expandPath } from '../spec/expand.js';
import { pluginVariable } from '../spec/names.js';
import { findCheckout } from '../workspace/git.js';
import { ancestors, isInside } from '../workspace/paths.js';
import { ARTIFACT_NAMES } from './artifact-names.js';

/** What an agent cannot reach, it cannot be using. */
const UNREACHABLE = ['ENOENT', 'ENOTDIR', 'ELOOP', 'EACCES'];

/** A folder that an agent still has a claim on. */
export interface FolderInUse {
  busId: string;
  folder: string;
}

function entryAt(folder: string, name: string): fs.Stats | undefined {
  return tolerate(UNREACHABLE, () => fs.lstatSync(join(folder, name), { throwIfNoEntry: false }));
}

function realPathOf(path: string): string {
  return tolerate(UNREACHABLE, () => fs.realpathSync.native(path)) ?? path;
}

/** Node looks for packages in every folder above, which a checkout with its own has no need of. */
function packagesAbove(start: string): string[] {
  const found: string[] = [];
  for (const folder of [start, ...ancestors(start)]) {
    if (!entryAt(folder, 'node_modules')) continue;
    found.push(join(folder, 'node_modules'));
    if (entryAt(folder, '.git')) break;
  }
  return found;
}

/** Build output elsewhere that work in `folder` depends on, without keeping a file of it open. */
function borrowedBy(folder: string): string[] {
  return [
    ...ARTIFACT_NAMES.filter((name) => entryAt(folder, name)?.isSymbolicLink()).map((name) =>
      join(folder, name),
    ),
    ...(entryAt(folder, 'package.json') ? packagesAbove(realPathOf(folder)) : []),
  ];
}

/**
 * The folders of agents that are not retired, and of any launch. A spec alone would not do: it may be
 * broken, or name its workspace by a variable that only the supervisor has.
 */
export function findFoldersInUse(
  { site, all }: Declarations,
  footprints: Footprint[],
  records: LaunchRecord[],
): FolderInUse[] {
  const declared = all.flatMap(({ busId, agent, file }) => {
    if (!agent || agent.desiredState === 'retired') return [];
    const base = baseEnvironment(site, agent, file.path);
    const ownPlugins = agent.plugins.flatMap(({ name, path }) =>
      path === null ? [] : (base.get(pluginVariable(name)) ?? []),
    );
    return [
      seatFolder(site.catalog, agent.host, agent.identity),
      workspaceOf(agent, file.path, withDeclared(base, agent.env)),
      ...agent.tasks.flatMap((task) =>
        task.cwd ? expandPath(task.cwd.text, taskEnvironment(base, agent, task), dirname(file.path)) : [],
      ),
      ...ownPlugins.flatMap((folder) => [folder, ...packagesAbove(realPathOf(folder))]),
    ].map((folder) => ({ busId, folder }));
  });
  const needs = new Map<string, string[]>();
  return [
    ...declared,
    ...footprints.flatMap(({ agent, workspaces }) =>
      workspaces.map(({ path }) => ({ busId: agent, folder: path })),
    ),
    ...records.flatMap(({ claim }) => (claim ? { busId: claim.agent, folder: claim.cwd } : [])),
  ].flatMap(({ busId, folder }) => {
    // An agent that reaches a folder through a symlink needs both ends.
    const paths = needs.get(folder) ?? [
      ...new Set([folder, ...borrowedBy(folder)].flatMap((path) => [path, realPathOf(path)])),
    ];
    needs.set(folder, paths);
    return paths.map((path) => ({ busId, folder: path }));
  });
}

/** An agent in a parent folder has no claim on a checkout of its own below it. */
export function folderInUseBlockers(foldersInUse: FolderInUse[], path: string): DeletionBlocker[] {
  const checkout = findCheckout(`${path}/.git`);
  const holders = new Map<string, string>();
  for (const { busId, folder } of foldersInUse) {
    const surrounds = isInside(folder, path) && !(checkout !== undefined && isInside(folder, checkout));
    if (!holders.has(busId) && (folder === path || isInside(path, folder) || surrounds))
      holders.set(busId, folder);
  }
  return [...holders].map(([busId, folder]) => inUse(`the agent ${busId} uses ${folder}`));
}
