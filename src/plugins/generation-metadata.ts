import { readVersioned } from '../base/files.js';
import type { Transaction } from '../catalog/transaction.js';
import { isGenerationId, pluginFolder } from './layout.js';

const FORMAT_VERSION = 1;

/** A generation's label, source and times. It is only ever looked up for a folder that was found on the disk. */
export interface GenerationMetadata {
  label: string | null;
  /** The folder that it was installed from. */
  source: string | null;
  installedAt: string | null;
  supersededAt: string | null;
}

export const NO_METADATA: GenerationMetadata = {
  label: null,
  source: null,
  installedAt: null,
  supersededAt: null,
};

export function metadataPath(catalog: string, name: string): string {
  return `${pluginFolder(catalog, name)}/.queue.json`;
}

/** Losing this file costs only labels: a generation without an entry gets the latest start of its grace. */
export function readMetadata(catalog: string, name: string): Map<string, GenerationMetadata> {
  const stored = readVersioned<{ generations?: Record<string, Partial<GenerationMetadata> | null> }>(
    metadataPath(catalog, name),
    FORMAT_VERSION,
  );
  const text = (value: unknown): string | null => (typeof value === 'string' ? value : null);
  const time = (value: unknown): string | null =>
    Number.isNaN(Date.parse(text(value) ?? '')) ? null : text(value);
  return new Map(
    Object.entries(typeof stored === 'string' ? {} : (stored.generations ?? {}))
      .filter(([id]) => isGenerationId(id))
      .map(([id, entry]) => [
        id,
        {
          label: text(entry?.label),
          source: text(entry?.source),
          installedAt: time(entry?.installedAt),
          supersededAt: time(entry?.supersededAt),
        },
      ]),
  );
}

export function writeMetadata(
  transaction: Transaction,
  catalog: string,
  name: string,
  metadata: Map<string, GenerationMetadata>,
): void {
  const stored = { version: FORMAT_VERSION, generations: Object.fromEntries(metadata) };
  transaction.write(metadataPath(catalog, name), `${JSON.stringify(stored, null, 2)}\n`);
}
