import { TenureError } from '../../base/errors.js';
import { recordEvent } from '../../catalog/journal.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor, openSite } from '../../catalog/site.js';
import { withWriterLock } from '../../catalog/writer-lock.js';
import { type Generation, listGenerations, makeCurrent } from '../../supervisor/plugins/generations.js';
import { requirePlugin } from '../../supervisor/plugins/layout.js';
import { checkGeneration } from '../../supervisor/plugins/probe.js';
import { LOCK_TIMEOUT } from '../table/common-fields.js';
import { operand, required, toggle } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { hookWarnings, refuseLostHooks } from './hook-warnings.js';

const SHORTEST_PREFIX = 4;

export interface PluginSwitched {
  status: 'switched' | 'unchanged';
  name: string;
  generation: string;
  path: string;
  previousGeneration: string | null;
  /** Which rendered hooks it breaks. */
  warnings: string[];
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

export default defineOperation({
  summary: 'Roll a plugin back or forward to a generation, by its id or label',
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    name: required(operand('<name>', 'The plugin')),
    generation: required(operand('<generation>', 'Its id, the start of its id, or its label')),
    force: toggle('Even if that takes a hook from a running agent'),
    lockTimeoutMs: LOCK_TIMEOUT,
  },

  /** Makes a generation that the store still holds the current one. */
  async run(input, context): Promise<PluginSwitched> {
    const { name } = input;
    const site = openSite(context.site);
    requirePlugin(site, name);
    const { id, path } = findGeneration(site, name, input.generation);
    const problem = checkGeneration(site, name, id, 'quick');
    if (problem)
      throw new TenureError('invalid-plugin', `Nothing was changed, because of ${problem.message}`);
    const previous = await withWriterLock(
      site.catalog,
      { ...input, signal: context.signal },
      async (transaction) => {
        // It may have been reclaimed since the check.
        findGeneration(site, name, id);
        if (!input.force) await refuseLostHooks(site, name, id);
        return makeCurrent(transaction, site.catalog, name, id);
      },
    );
    const details = { action: 'use', name, generation: id };
    if (previous !== id)
      recordEvent(site, { type: 'plugin', message: `${name}: switched to ${id}`, details });
    return {
      status: previous === id ? 'unchanged' : 'switched',
      name,
      generation: id,
      path,
      previousGeneration: previous,
      warnings: await hookWarnings(site, name),
    };
  },
});
