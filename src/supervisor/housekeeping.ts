import { keepRestingTranscripts } from '../adapters/kept-transcript.js';
import { bestEffort } from '../base/errors.js';
import { listFolder } from '../base/files.js';
import { hostPath, type Site } from '../catalog/paths.js';
import { removeStaged } from '../platform/remove-tree.js';
import { type ProcessTable, scanProcesses } from '../platform/table.js';
import { isAbandonedTemporary } from '../platform/temporary-files.js';
import { parseSocketName } from '../runtime/keeper/sockets.js';

/** Whether the process that staged this entry is proven gone. `table` must be newer than the listing. */
export function isAbandoned(name: string, table: ProcessTable): boolean {
  const keeperTag = parseSocketName(name)?.keeperTag ?? /^(8\d{18})\.\d+$/.exec(name)?.[1];
  if (keeperTag !== undefined) return table.complete && !table.byTag.has(keeperTag);
  return isAbandonedTemporary(name);
}

/** Keeps transcripts that their program would delete, and removes the sockets, pipes and claims that killed processes left. */
export function sweepLeftovers(site: Site, earlierScan: ProcessTable | null): void {
  if (earlierScan === null) return;
  bestEffort(() => keepRestingTranscripts(site));
  bestEffort(() => {
    const suspects = (['keepers', 'staging', 'pipes'] as const)
      .flatMap((folder) => listFolder(hostPath(site, folder)).map((name) => ({ folder, name })))
      .filter(({ name }) => isAbandoned(name, earlierScan));
    if (suspects.length === 0) return;
    // The earlier scan knows nothing of a keeper that started after it.
    const table = scanProcesses();
    for (const { folder, name } of suspects)
      if (isAbandoned(name, table)) removeStaged(hostPath(site, folder, name));
  });
}
