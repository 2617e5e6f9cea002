import fs from 'node:fs';
import { ifPresent, tolerate } from '../../base/errors.js';
import { type Footprint, footprintPath, intactFootprint } from '../../catalog/footprint.js';
import { hasGitFile } from './git/state.js';
import { transcriptsLeftBy } from './owners/conversation.js';
import { findArtifacts } from './owners/generated-artifact.js';
import { logsLeftBy } from './owners/log.js';
import type { Survey } from './survey.js';
import { workspacesOf } from './workspaces.js';

/** Removes the footprints of unpublished agents that have nothing left for `gc` to offer, or for render to take out. */
export async function forgetSpentFootprints(survey: Survey): Promise<void> {
  const { site, declarations } = survey;
  for (const footprint of survey.departed()) {
    const { agent, unpublished } = footprint;
    if (!unpublished || declarations.byBusId.has(agent) || (await leavesAnything(survey, footprint)))
      continue;
    // A new agent of that name may have been launched during the search.
    if (intactFootprint(site, agent)?.unpublished?.retiredAtMs === unpublished.retiredAtMs)
      ifPresent(() => fs.unlinkSync(footprintPath(site, agent)));
  }
}

async function leavesAnything(survey: Survey, footprint: Footprint): Promise<boolean> {
  // The next agent to render such a file takes out the entries that nobody asks for.
  if (footprint.jsonEntries?.some(([path]) => tolerate(['ENOENT', 'ENOTDIR'], () => fs.lstatSync(path))))
    return true;
  if (logsLeftBy(survey.site, footprint).length > 0) return true;
  if (transcriptsLeftBy(survey, footprint).length > 0) return true;
  for (const workspace of workspacesOf(survey, footprint))
    if (hasGitFile(workspace) || (await findArtifacts(survey, workspace)).length > 0) return true;
  // A failed read may hide something.
  return survey.errors.size > 0;
}
