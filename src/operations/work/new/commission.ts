import { TenureError } from '../../../base/errors.js';
import { literal } from '../../../spec/expand.js';
import type { Agent } from '../../../spec/types.js';
import { isInside } from '../../../supervisor/render/paths.js';
import type { WorktreeRecord } from '../../../catalog/worktrees.js';

/** For a helper that an agent starts by a tool. It stands for the folder and the shell that `new` is otherwise run in. */
export interface Commission {
  /** The agent's bus id. */
  owner: string;
  /** A checkout of its project. */
  folder: string;
  from: string | undefined;
  /** The PATH of its spec, before expansion. */
  searchPath: string | undefined;
  /** Where it, or an agent above it, can write. Nothing from there may shape the helper. */
  ownersFolders: string[];
}

/** Where an agent's own worktree began. */
export function beginningOf({ source, base, start }: WorktreeRecord): Pick<Commission, 'folder' | 'from'> {
  return { folder: source, from: base ?? start };
}

export function refuseOwnersFiles(commission: Commission, helper: Agent): void {
  const read = [
    ...[helper, ...helper.tasks].flatMap(({ envFiles }) => envFiles.map(({ text }) => text)),
    ...helper.render.flatMap((directive) => (directive.kind === 'copy' ? directive.source : [])),
    ...helper.plugins.flatMap(({ path }) => path ?? []),
  ];
  const written = commission.ownersFolders.map(literal);
  const path = read.find((one) => written.some((folder) => isInside(folder, `${one}/`)));
  if (path !== undefined)
    throw new TenureError(
      'denied',
      `The template reads ${path}, which its owner could change. A person must move that file.`,
    );
}
