import fs from 'node:fs';
import * as v from 'valibot';
import { ifPresent, TenureError } from '../../base/errors.js';
import { listFolder, lstatIfPresent } from '../../base/files.js';
import { StoredFormat } from '../../base/json.js';
import type { Transaction } from '../../catalog/transaction.js';
import { currentLink, generationPath, isGenerationId, pluginFolder, readCurrent } from './layout.js';

// One damaged field must not cost the others.
const TEXT = v.fallback(v.nullable(v.string()), null);
const TIME = v.fallback(
  v.nullable(
    v.pipe(
      v.string(),
      v.check((text) => !Number.isNaN(Date.parse(text))),
    ),
  ),
  null,
);

/** A generation's label, times and the folder that it was installed from. */
const METADATA = v.object({ label: TEXT, source: TEXT, installedAt: TIME, supersededAt: TIME });
export type GenerationMetadata = v.InferOutput<typeof METADATA>;

const NO_METADATA: GenerationMetadata = {
  label: null,
  source: null,
  installedAt: null,
  supersededAt: null,
};

const FORMAT = new StoredFormat(
  1,
  v.object({ generations: v.record(v.string(), v.fallback(METADATA, NO_METADATA)) }),
);

export function metadataPath(catalog: string, name: string): string {
  return `${pluginFolder(catalog, name)}/.queue.json`;
}

/** Losing this file costs only labels: a generation without an entry gets the latest start of its grace. */
export function readMetadata(catalog: string, name: string): Map<string, GenerationMetadata> {
  const stored = FORMAT.read(metadataPath(catalog, name));
  const entries = typeof stored === 'string' ? [] : Object.entries(stored.generations);
  return new Map(entries.filter(([id]) => isGenerationId(id)));
}

/** A child of a plugin's folder that is named like a generation. Only its manifest proves that it is one. */
export interface Generation {
  plugin: string;
  id: string;
  path: string;
  noted: GenerationMetadata;
  /** Null for the current one. */
  supersededAtMs: number | null;
}

export function listIds(catalog: string, name: string): string[] {
  return listFolder(pluginFolder(catalog, name)).filter(isGenerationId).sort();
}

/** The current one first, then the most recently superseded. The disk says what exists, never the metadata. */
export function listGenerations(catalog: string, name: string): Generation[] {
  const current = readCurrent(catalog, name);
  const metadata = readMetadata(catalog, name);
  const changedAtMs = (path: string): number | undefined =>
    ifPresent(() => Math.floor(fs.lstatSync(path).ctimeMs));
  // No generation was superseded later than the last flip.
  const lastFlipMs = changedAtMs(currentLink(catalog, name)) ?? changedAtMs(pluginFolder(catalog, name)) ?? 0;
  return listIds(catalog, name)
    .map((id): Generation => {
      const path = generationPath(catalog, name, id);
      const noted = metadata.get(id) ?? NO_METADATA;
      const sinceMs =
        noted.supersededAt === null
          ? Math.max(lastFlipMs, changedAtMs(path) ?? 0)
          : Date.parse(noted.supersededAt);
      return { plugin: name, id, path, noted, supersededAtMs: id === current ? null : sinceMs };
    })
    .sort((a, b) => (b.supersededAtMs ?? Infinity) - (a.supersededAtMs ?? Infinity));
}

/** Makes a generation current and marks all the others as superseded. Gives the one that was current before. */
export function makeCurrent(
  transaction: Transaction,
  catalog: string,
  name: string,
  generation: string,
  news: Partial<GenerationMetadata> = {},
): string | null {
  const previous = currentToReplace(catalog, name);
  const before = readMetadata(catalog, name);
  const now = new Date().toISOString();
  const metadata = new Map(
    listIds(catalog, name).map((id): [string, GenerationMetadata] => {
      const entry = before.get(id) ?? NO_METADATA;
      if (id === generation)
        return [id, { ...entry, ...news, installedAt: entry.installedAt ?? now, supersededAt: null }];
      return [id, { ...entry, supersededAt: id === previous ? now : (entry.supersededAt ?? now) }];
    }),
  );
  // The metadata goes first: a crash in between must not leave a time from before a rollback.
  if (JSON.stringify([...metadata]) !== JSON.stringify([...before]))
    transaction.write(
      metadataPath(catalog, name),
      FORMAT.encode({ generations: Object.fromEntries(metadata) }, 2),
    );
  if (previous !== generation) transaction.link(currentLink(catalog, name), generation);
  return previous;
}

/** A symlink that leads elsewhere holds nothing, so it may be replaced. Anything else there may be someone's. */
function currentToReplace(catalog: string, name: string): string | null {
  const link = currentLink(catalog, name);
  const stat = lstatIfPresent(link);
  if (stat && !stat.isSymbolicLink())
    throw new TenureError('invalid-plugin', `${link} is not a symlink. Move it away, and retry.`);
  const target = stat && fs.readlinkSync(link);
  return target !== undefined && isGenerationId(target) ? target : null;
}
