import { readVersioned } from '../base/files.js';
import type { Transaction } from '../catalog/transaction.js';
import { isGenerationId, pluginFolder } from './layout.js';

const FORMAT_VERSION = 1;

/** What is noted of a generation. It is only ever looked up for a folder that was found on the disk. */
export interface QueueEntry {
  label: string | null;
  /** The folder that it was installed from. */
  source: string | null;
  installedAt: string | null;
  supersededAt: string | null;
}

export const EMPTY_ENTRY: QueueEntry = { label: null, source: null, installedAt: null, supersededAt: null };

export function queuePath(catalog: string, name: string): string {
  return `${pluginFolder(catalog, name)}/.queue.json`;
}

/** A lost queue costs only labels: a generation without an entry gets the latest start of its grace. */
export function readQueue(catalog: string, name: string): Map<string, QueueEntry> {
  const stored = readVersioned<{ generations?: Record<string, Partial<QueueEntry> | null> }>(
    queuePath(catalog, name),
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

export function writeQueue(
  transaction: Transaction,
  catalog: string,
  name: string,
  queue: Map<string, QueueEntry>,
): void {
  const stored = { version: FORMAT_VERSION, generations: Object.fromEntries(queue) };
  transaction.write(queuePath(catalog, name), `${JSON.stringify(stored, null, 2)}\n`);
}
