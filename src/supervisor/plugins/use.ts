import { TenureError } from '../../base/errors.js';
import { asResult, type Failure } from '../../base/result.js';
import { recordEvent } from '../../catalog/journal.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor, openSite, type SiteOptions } from '../../catalog/site.js';
import { withWriterLock, type WriterOptions } from '../../catalog/writer-lock.js';
import { type Generation, listGenerations, makeCurrent, type SwitchOptions } from './generations.js';
import { requirePlugin } from './layout.js';
import { checkGeneration } from './probe.js';

const SHORTEST_PREFIX = 4;

export interface PluginUseOptions extends SiteOptions, WriterOptions, SwitchOptions {
  name: string;
  /** Its id, the start of its id, or its label. */
  generation: string;
}

export interface PluginSwitched {
  schema: 'tenure.plugin-use.v1';
  status: 'switched' | 'unchanged';
  name: string;
  generation: string;
  path: string;
  previousGeneration: string | null;
  /** Which rendered hooks it breaks. */
  warnings: string[];
}

export type PluginUseResult = PluginSwitched | Failure<'tenure.plugin-use.v1'>;

/** Makes a generation that the store still holds the current one. */
export function usePlugin(options: PluginUseOptions): Promise<PluginUseResult> {
  return asResult('tenure.plugin-use.v1', async () => {
    const { name } = options;
    const site = openSite(options);
    requirePlugin(site, name);
    const { id, path } = findGeneration(site, name, options.generation);
    const problem = checkGeneration(site, name, id, 'quick');
    if (problem)
      throw new TenureError('invalid-plugin', `Nothing was changed, because of ${problem.message}`);
    const previous = await withWriterLock(site.catalog, options, async (transaction) => {
      // It may have been reclaimed since the check.
      findGeneration(site, name, id);
      await options.beforeSwitch?.(site, name, id);
      return makeCurrent(transaction, site.catalog, name, id);
    });
    const details = { action: 'use', name, generation: id };
    if (previous !== id)
      recordEvent(site, { type: 'plugin', message: `${name}: switched to ${id}`, details });
    return {
      status: previous === id ? 'unchanged' : 'switched',
      name,
      generation: id,
      path,
      previousGeneration: previous,
      warnings: [],
    };
  });
}

function findGeneration(site: Site, name: string, wanted: string): Generation {
  const all = listGenerations(site.catalog, name);
  const exact = all.find(({ id }) => id === wanted);
  const matches = all.filter(
    ({ id, noted }) => noted.label === wanted || (wanted.length >= SHORTEST_PREFIX && id.startsWith(wanted)),
  );
  if (!exact && matches.length > 1)
    throw new TenureError(
      'ambiguous',
      `${wanted} could be ${matches.map(({ id }) => id).join(' or ')}. Give the whole id.`,
    );
  const found = exact ?? matches[0];
  if (found) return found;
  const list = commandFor(site, 'plugin', 'ls', name);
  throw new TenureError(
    'not-found',
    `The plugin ${name} has no generation ${JSON.stringify(wanted)}. To list them: ${list}`,
  );
}
