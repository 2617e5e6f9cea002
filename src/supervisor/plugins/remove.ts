import { listFolder } from '../../base/files.js';
import type { Declarations } from '../../catalog/declarations.js';
import {
  type DeletionBlocker,
  openFileBlockers,
  placeBlockers,
  retained,
  unknown,
  withinGrace,
} from '../../catalog/deletion/blocker.js';
import { brokenSpecsMentioning } from '../../catalog/deletion/broken-specs.js';
import { recordEvent } from '../../catalog/journal.js';
import { commandFor } from '../../catalog/site.js';
import { withWriterLock, type WriterOptions } from '../../catalog/writer-lock.js';
import { OpenPaths } from '../../platform/open-paths.js';
import { removeTree } from '../../platform/remove-tree.js';
import type { SpecReader } from '../../runtime/observe/discover.js';
import { compareWithManifest, describeDifferences, type Difference, hashesAtInstall } from './compare.js';
import { declarersOf, pointersAt } from './declarers.js';
import { type Generation, listGenerations } from './generations.js';
import { readCurrent } from './layout.js';
import { Leases } from './leases.js';
import { type Manifest, readManifest } from './manifest.js';
import { drawingOnReserve, fillReserve, newStagingPath } from './staging.js';

export interface RemovalOptions extends WriterOptions {
  graceMs: number;
}

/** Reasons not to remove a generation. `leases` must have been read after it was listed. */
export function blockersOfGeneration(
  generation: Generation,
  leases: Leases,
  graceMs: number,
): DeletionBlocker[] {
  const { path, supersededAtMs } = generation;
  if (supersededAtMs === null) return [retained('it is the current generation')];
  const blockers = [
    ...leases.blockersOf(generation),
    ...withinGrace('it is superseded', supersededAtMs, graceMs),
  ];
  if (blockers.length > 0) return blockers;
  const manifest = readManifest(path);
  if (!manifest) return [unknown(describeUnproven(path))];
  const edits = describeDifferences(editsSinceInstall(path, manifest));
  return edits === undefined
    ? []
    : [retained(`${edits} after the install; if you do not need that, remove ${path} by hand`)];
}

/** What installing that version again would not bring back. */
function editsSinceInstall(folder: string, manifest: Manifest): Difference[] {
  const edits = compareWithManifest(folder, manifest, hashesAtInstall(manifest)).filter(
    ({ kind }) => kind !== 'missing',
  );
  if (edits.length > 0) return edits;
  // A launch overlooks these places, but they can hold someone's work.
  const caches = [
    '',
    ...manifest.entries.flatMap(({ path, type }) => (type === 'folder' ? `${path}/` : [])),
  ].map((prefix) => `${prefix}__pycache__`);
  return [
    ...listFolder(folder).filter((name) => name === '.git'),
    ...caches.flatMap((cache) =>
      listFolder(`${folder}/${cache}`).flatMap((name) => (name.endsWith('.pyc') ? [] : `${cache}/${name}`)),
    ),
  ].map((path) => ({ path, kind: 'added' }));
}

export function describeUnproven(path: string): string {
  return `no manifest proves it to be a generation; if you do not need it, remove ${path} by hand`;
}

/** Why a spec needs a generation on which no task has a lease. */
export function specBlockers(generation: Generation, declarations: Declarations): DeletionBlocker[] {
  return [
    ...pointersAt(declarations, generation).map(({ file }) =>
      retained(`a path= in ${file.path} leads to it`),
    ),
    ...lostLinkBlockers(generation, declarations),
  ];
}

/** Nothing superseded a generation whose `current` link was lost, and it may be the only copy. */
function lostLinkBlockers({ plugin, id, noted }: Generation, declarations: Declarations): DeletionBlocker[] {
  const { site } = declarations;
  if (noted.supersededAt !== null || readCurrent(site.catalog, plugin) !== undefined) return [];
  const isNeeded =
    declarersOf(declarations, plugin).length > 0 ||
    declarations.failedReads.length > 0 ||
    brokenSpecsMentioning(declarations, plugin).length > 0;
  const fix = commandFor(site, 'plugin', 'use', plugin, id);
  return isNeeded ? [retained(`${plugin} has lost its current link; to restore it: ${fix}`)] : [];
}

/**
 * Removes a generation, or gives the reasons not to. It reads `current` first and the leases second,
 * while a launch claims first and checks `current` second, so one of the two always sees the other.
 * A rollback takes the writer lock, whose fence voids whatever was read before it.
 */
export async function removeGeneration(
  reader: SpecReader,
  name: string,
  id: string,
  options: RemovalOptions,
): Promise<DeletionBlocker[]> {
  const { site } = reader;
  const declarations = await reader.read();
  const bin = newStagingPath(site.catalog);
  const blockers = await drawingOnReserve(site.catalog, () =>
    withWriterLock(site.catalog, options, async (transaction) => {
      const generation = listGenerations(site.catalog, name).find((listed) => listed.id === id);
      if (!generation) return [];
      const { path } = generation;
      const found = [
        ...blockersOfGeneration(generation, await Leases.includingStrays(declarations), options.graceMs),
        ...specBlockers(generation, declarations),
        ...placeBlockers(path),
      ];
      if (found.length === 0) found.push(...openFileBlockers(path, new OpenPaths()));
      if (found.length === 0) transaction.discardInto(path, bin);
      return found;
    }),
  );
  if (blockers.length === 0) {
    await removeTree(bin);
    const details = { action: 'reclaim', name, generation: id };
    recordEvent(site, { type: 'plugin', message: `${name}: removed generation ${id}`, details });
  }
  fillReserve(site.catalog);
  return blockers;
}
