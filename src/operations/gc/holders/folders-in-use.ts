import { dirname } from 'node:path';
import { readConversation } from '../../../adapters/conversations.js';
import { remembered } from '../../../base/memory.js';
import type { Declarations } from '../../../catalog/declarations.js';
import { type DeletionBlocker, inUse, retained } from '../../../catalog/deletion/blocker.js';
import type { Footprint } from '../../../catalog/footprint.js';
import { seatFolder, type Site } from '../../../catalog/paths.js';
import { listMountPoints } from '../../../platform/mounts.js';
import type { OpenPaths } from '../../../platform/open-paths.js';
import { hostOfRecord } from '../../../runtime/record-store.js';
import type { LaunchRecord } from '../../../runtime/record.js';
import { wasPutToSleep } from '../../../runtime/sleep/sleeping.js';
import { expandPath } from '../../../spec/expand.js';
import { pluginVariable } from '../../../spec/names.js';
import {
  baseEnvironment,
  taskEnvironment,
  withDeclared,
  workspaceOf,
} from '../../../supervisor/launch/environment.js';
import { findCheckout } from '../../../supervisor/render/git.js';
import { isInside } from '../../../supervisor/render/paths.js';
import {
  type Borrowed,
  borrowedBy,
  checkoutAround,
  isTooWide,
  packagesAbove,
  realPathOf,
} from './borrowed.js';
import type { LiveConversation } from './live-conversations.js';

/** A folder that an agent or a live conversation still has a claim on. */
export interface FolderInUse extends Borrowed {
  /** Null for a conversation. */
  busId: string | null;
  holder: string;
}

/**
 * The folders of agents that are not retired, and of any launch. A spec alone would not do: it may be
 * broken, or name its workspace by a variable that only the supervisor has.
 */
export function findFoldersInUse(
  { site, all }: Declarations,
  footprints: Footprint[],
  records: LaunchRecord[],
  conversations: LiveConversation[],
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
  const mounts = new Set(listMountPoints());
  const needs = new Map<string, Borrowed[]>();
  const neededFor = (folder: string, isProject = true): Borrowed[] => {
    const real = realPathOf(folder);
    // An agent that reaches a folder through a symlink needs both ends.
    return remembered(needs, folder, () => [
      { folder },
      { folder: real },
      ...borrowedBy(real, isProject && !isTooWide(real), mounts),
    ]);
  };
  const ofAgents = [
    ...declared,
    ...footprints.flatMap(({ agent, workspaces }) =>
      workspaces.map(({ path }) => ({ busId: agent, folder: path })),
    ),
    ...records.flatMap(({ claim }) => (claim ? { busId: claim.agent, folder: claim.cwd } : [])),
    ...records.flatMap((record) => folderOfSleeper(site, record) ?? []),
  ];
  const distinct = new Map(ofAgents.map((one) => [`${one.busId}\0${one.folder}`, one]));
  return [
    ...[...distinct.values()].flatMap(({ busId, folder }) =>
      neededFor(folder).map((one) => ({ ...one, busId, holder: `the agent ${busId}` })),
    ),
    ...conversations.flatMap(({ holder, cwd }) => {
      if (cwd === undefined) return [];
      const checkout = checkoutAround(realPathOf(cwd));
      const isProject = checkout !== undefined && !isTooWide(checkout);
      return neededFor(isProject ? checkout : cwd, isProject).map((one) => ({ ...one, busId: null, holder }));
    }),
  ];
}

/** Its conversation may have moved to a worktree of the program's own, and no process shows that now. */
function folderOfSleeper(
  { catalog }: Site,
  record: LaunchRecord,
): { busId: string; folder: string } | undefined {
  if (!record.claim || !wasPutToSleep(record)) return undefined;
  const { agent: busId, task } = record.claim;
  const folder = readConversation({ catalog, host: hostOfRecord(record) }, { busId, task })?.folder;
  return folder === undefined ? undefined : { busId, folder };
}

/** An agent in a parent folder has no claim on a checkout of its own below it. */
export function folderInUseBlockers(foldersInUse: FolderInUse[], path: string): DeletionBlocker[] {
  const checkout = findCheckout(`${path}/.git`);
  const claims = foldersInUse.filter(({ folder }) => {
    const surrounds = isInside(folder, path) && !(checkout !== undefined && isInside(folder, checkout));
    return folder === path || isInside(path, folder) || surrounds;
  });
  const reasons = new Map<string, string>();
  for (const { holder, folder, link } of claims)
    if (!reasons.has(holder))
      reasons.set(holder, `${holder} uses ${folder}${link === undefined ? '' : ` through ${link}`}`);
  return [...reasons.values()].map(claims.every(({ isIndirect }) => isIndirect) ? retained : inUse);
}

export interface ProcessNeed extends Borrowed {
  pid: number;
  project: string;
}

/** What the projects that processes work in take from elsewhere. Only their tops are searched, as they may be many. */
export function findProcessNeeds({ workingFolders }: OpenPaths): ProcessNeed[] {
  const mounts = new Set(listMountPoints());
  const projects = new Map(
    [...workingFolders].flatMap(([folder, pid]) =>
      [folder, checkoutAround(folder) ?? folder].map((project) => [project, pid] as const),
    ),
  );
  return [...projects].flatMap(([project, pid]) =>
    isTooWide(project) ? [] : borrowedBy(project, false, mounts).map((one) => ({ ...one, pid, project })),
  );
}

/** A process elsewhere may depend on it. */
export function processNeedBlockers(needs: ProcessNeed[], path: string): DeletionBlocker[] {
  const need = needs.find(
    ({ folder, project }) => isInside(path, `${folder}/`) && !isInside(path, `${project}/`),
  );
  return need ? [inUse(`pid ${need.pid} works in ${need.project}, which uses ${need.folder}`)] : [];
}
