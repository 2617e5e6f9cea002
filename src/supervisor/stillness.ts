import fs from 'node:fs';
import { bestEffort } from '../base/errors.js';
import type { Declarations } from '../catalog/declarations.js';
import { hostPath, privateFolder, type Site } from '../catalog/paths.js';
import { listPlugins, pluginFolder } from '../plugins/layout.js';
import type { ScanMemory } from '../process/scan-memory.js';

/**
 * Lets a periodic rescan cost almost nothing on a host where nothing happens. It compares the change
 * time of every file and folder that a pass reads, and the tagged processes, with the last rescan's.
 */
export class Stillness {
  private readonly folders = new Set<string>();
  private readonly recordsByAgent = new Map<string, string[]>();
  private last: string | undefined;

  constructor(
    private readonly site: Site,
    private readonly memory: ScanMemory,
  ) {}

  noteFolder(path: string): void {
    this.folders.add(path);
  }

  noteRecords(busId: string, paths: string[]): void {
    if (paths.length > 0) this.recordsByAgent.set(busId, paths);
    else this.recordsByAgent.delete(busId);
  }

  /** False on any doubt. The caller then makes a full pass, which reads nothing older than this look. */
  isStill(declarations: Declarations | undefined): boolean {
    const before = this.last;
    this.last = undefined;
    if (declarations?.failedReads.length === 0) bestEffort(() => (this.last = this.describe(declarations)));
    return before !== undefined && before === this.last;
  }

  private describe({ files }: Declarations): string | undefined {
    const { site } = this;
    const table = this.memory.scan(() => false);
    // A paused keeper neither reaps its tasks nor records their exits.
    const isAnyPaused = [...table.byTag].some(
      ([tag, [first]]) => tag.startsWith('8') && first?.state === 'T',
    );
    if (!table.complete || isAnyPaused) return undefined;

    let description = [...table.byTag.keys()].join();
    const add = (path: string): boolean => {
      const stat = fs.statSync(path, { throwIfNoEntry: false });
      description += stat ? ` ${stat.ino} ${stat.size} ${stat.ctimeMs}` : ' -';
      return stat !== undefined;
    };
    for (const folder of this.folders) if (!add(folder)) this.folders.delete(folder);
    for (const { path } of files) add(path);
    for (const paths of this.recordsByAgent.values()) paths.forEach(add);
    for (const entry of ['stamp.json', 'tasks', 'history', 'keepers', 'staging', 'supervisor'] as const)
      add(hostPath(site, entry));
    for (const name of listPlugins(site.catalog)) add(pluginFolder(site.catalog, name));
    add(`${privateFolder(site.catalog)}/txn`);
    return description;
  }
}
