import { basename, relative } from 'node:path';
import { type DeletionBlocker, inUse, unknown } from '../../catalog/deletion/blocker.js';
import { brokenSpecsMentioning } from '../../catalog/deletion/broken-specs.js';
import { type Footprint, identifyFolder } from '../../catalog/footprint.js';
import { isInside } from '../../supervisor/render/paths.js';
import { isTooWide } from './holders/borrowed.js';
import { folderInUseBlockers, processNeedBlockers } from './holders/folders-in-use.js';
import type { Survey } from './survey.js';

/** Agents' own history, git's files and the private folder of any catalog. */
export function isOffLimits({ site, declarations }: Survey, path: string): boolean {
  if (/\/\.(git|tenure)(\/|$)/.test(path)) return true;
  const history = [...path.matchAll(/\/(?:status|resources)(?=\/|$)/g)].map(({ index }) =>
    path.slice(0, index),
  );
  return history.some(
    (folder) =>
      /^agents\/[^/]+\/[^/]+$/.test(relative(site.catalog, folder)) ||
      declarations.files.some((file) => file.path === `${folder}/agent.kdl`),
  );
}

/** The folders that an agent was launched into, as far as they are still those same folders. */
export function workspacesOf(
  survey: Survey,
  { agent, workspaces }: Footprint,
  wanted: (folder: string) => boolean = () => true,
): string[] {
  return workspaces.flatMap(({ path, identity }) => {
    const now = wanted(path) ? identifyFolder(path) : undefined;
    if (now === undefined || isOffLimits(survey, path)) return [];
    if (now !== identity)
      survey.notes.add(`${path} was made anew since ${agent} ran there, so it is not searched`);
    else if (isTooWide(path))
      survey.notes.add(
        `${path}, the workspace of ${agent}, is or holds a home folder, so it is not searched`,
      );
    else return [path];
    return [];
  });
}

export function departedWorkspaces(survey: Survey): string[] {
  const folders = survey.departed().flatMap((one) => survey.orError(() => workspacesOf(survey, one)));
  return [...new Set(folders)];
}

/** The departed agents that were launched into a folder that passes `wanted`. */
export function formerUsers(survey: Survey, wanted: (folder: string) => boolean): Footprint[] {
  return survey.departed().filter((footprint) => workspacesOf(survey, footprint, wanted).length > 0);
}

/** Reasons not to remove anything from a project. Whoever is anywhere in it may be about to build or run it. */
export async function holderBlockers(survey: Survey, project: string): Promise<DeletionBlocker[]> {
  const former = formerUsers(survey, (folder) => isInside(project, `${folder}/`));
  const blockers: DeletionBlocker[] = [];
  for (const footprint of former) blockers.push(...(await survey.closeout(footprint)));
  const others = survey.foldersInUse().filter(({ busId }) => !former.some(({ agent }) => agent === busId));
  return [
    ...blockers,
    ...brokenSpecsMentioning(survey.declarations, basename(project)).map((spec) =>
      unknown(`${spec} has errors, and may name this workspace`),
    ),
    ...survey.hiddenAgents(),
    ...survey.liveConversations().doubts.map(unknown),
    ...folderInUseBlockers(others, project),
    ...survey.openPaths().usersOf(project, process.pid).map(inUse),
    ...processNeedBlockers(survey.processNeeds(), project),
  ];
}
