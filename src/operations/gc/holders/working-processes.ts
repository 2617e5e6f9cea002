import { type DeletionBlocker, inUse } from '../../../catalog/deletion/blocker.js';
import { listMountPoints } from '../../../platform/mounts.js';
import type { OpenPaths } from '../../../platform/open-paths.js';
import { isInside } from '../../../supervisor/render/paths.js';
import { isTooWide } from '../too-wide.js';
import { type Borrowed, borrowedBy, checkoutAround } from './borrowed.js';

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
