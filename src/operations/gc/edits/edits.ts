import fs from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { lstatIfPresent } from '../../../base/files.js';
import { remembered } from '../../../base/memory.js';
import { pacer } from '../../../base/pacer.js';
import { type DeletionBlocker, retained } from '../../../catalog/deletion/blocker.js';
import { removeTree } from '../../../platform/remove-tree.js';
import type { CacheFinder } from '../cache-owners.js';
import { bytesOf, filesBelow, readable } from '../git/index-entries.js';
import type { FileCheck } from './check.js';
import { checkForLayout } from './layouts.js';
import { checkForLostRecord, checkForNpm, recordedIn } from './npm.js';
import { checkForPnpm } from './pnpm.js';
import { checkForPython, ENVIRONMENT_MARK } from './python.js';
import { checkForYarnOrBun } from './yarn-and-bun.js';

/** Written when the packages are linked or run: Python's byte code, and the likes of `.bin`, `.cache` and `.vite`. */
const WRITTEN_LATER = /\/__pycache__\/[^/]+\.pyc$|(^|\/)node_modules\/\.(?!(pnpm|bun|store)\/)/;

/** Finds what someone put in a generated artifact, which no install or build would bring back. Reads each only once. */
export class EditFinder {
  private readonly found = new Map<string, Promise<DeletionBlocker[]>>();

  constructor(
    private readonly caches: CacheFinder,
    private readonly acceptsUnproven: boolean,
    /** Whether the caller knows a file to be as its tool wrote it. */
    private readonly isGenerated?: (stat: fs.Stats) => boolean,
  ) {}

  async blockersOf(artifact: string): Promise<DeletionBlocker[]> {
    const blockers: DeletionBlocker[] = [];
    // Without this one's record, an edit in those could not be found later.
    for (const folder of [artifact, ...(basename(artifact) === 'node_modules' ? recordedIn(artifact) : [])])
      blockers.push(...(await remembered(this.found, folder, () => this.search(folder))));
    return blockers;
  }

  private async search(artifact: string): Promise<DeletionBlocker[]> {
    if (!lstatIfPresent(artifact)?.isDirectory()) return [];
    const check = await this.checkFor(artifact);
    if (!check) return [];
    const [project, pause] = [dirname(artifact), pacer()];
    let unproven: string | undefined;
    for (const file of filesBelow(project, basename(artifact))) {
      const path = join(project, readable(file));
      if (WRITTEN_LATER.test(readable(file)) || this.isGenerated?.(fs.lstatSync(bytesOf(project, file))))
        continue;
      const origin = check(relative(artifact, path), bytesOf(project, file));
      if (origin === 'foreign')
        return [retained(`${path} is not as its tool wrote it; if you do not need that, remove it`)];
      if (origin === 'unproven') unproven ??= path;
      await pause();
    }
    if (unproven === undefined || this.acceptsUnproven) return [];
    return [
      retained(
        `an edit to ${unproven} cannot be ruled out, as what its tool wrote cannot be found; to remove it anyway, add --accept-unproven`,
      ),
    ];
  }

  private async checkFor(artifact: string): Promise<FileCheck | undefined> {
    if (basename(artifact) !== 'node_modules') return checkForPython(artifact) ?? checkForLayout(artifact);
    const findCache = (): Promise<string> => this.caches.npmFolder();
    const check = checkForPnpm(artifact) ?? (await checkForNpm(artifact, findCache));
    return check ?? checkForYarnOrBun(artifact) ?? checkForLostRecord(artifact, findCache);
  }
}

/** The mark goes first. With it, what a killed removal left would seem to be someone's own files. */
export async function removeArtifact(artifact: string): Promise<void> {
  await removeTree(join(artifact, ENVIRONMENT_MARK));
  await removeTree(artifact);
}
