import * as v from 'valibot';
import { StoredFormat } from '../../base/json.js';
import type { Transaction } from '../../catalog/transaction.js';
import { isGenerationId, pluginFolder } from './layout.js';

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

export const NO_METADATA: GenerationMetadata = {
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

export function writeMetadata(
  transaction: Transaction,
  catalog: string,
  name: string,
  metadata: Map<string, GenerationMetadata>,
): void {
  transaction.write(
    metadataPath(catalog, name),
    FORMAT.encode({ generations: Object.fromEntries(metadata) }, 2),
  );
}
