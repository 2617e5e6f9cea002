import fs from 'node:fs';
import { ifPresent, TenureError, tolerate } from '../../base/errors.js';
import { type Declarations, refuseFailedReads } from '../../catalog/declarations.js';
import { describeDeletionBlockers } from '../../catalog/deletion/blocker.js';
import { brokenSpecsMentioning } from '../../catalog/deletion/broken-specs.js';
import { recordEvent } from '../../catalog/journal.js';
import { commandFor, openSite } from '../../catalog/site.js';
import { refuseSymlinks } from '../../catalog/spec-file.js';
import { withWriterLock } from '../../catalog/writer-lock.js';
import { OpenPaths } from '../../platform/open-paths.js';
import { SpecReader } from '../../runtime/observe/discover.js';
import { declarersOf, pointersAt } from '../../supervisor/plugins/declarers.js';
import { listGenerations, metadataPath } from '../../supervisor/plugins/generations.js';
import { currentLink, pluginFolder, requirePlugin } from '../../supervisor/plugins/layout.js';
import { Leases } from '../../supervisor/plugins/leases.js';
import { removeGeneration } from '../../supervisor/plugins/remove.js';
import { drawingOnReserve } from '../../supervisor/plugins/staging.js';
import { LOCK_TIMEOUT } from '../table/common-fields.js';
import { operand, required } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';

export interface PluginRemoved {
  /** `incomplete`: the plugin is uninstalled, but some generations had to stay. */
  status: 'removed' | 'incomplete';
  name: string;
  removed: string[];
  kept: { generation: string; reason: string }[];
}

function refuseWhileNamed(declarations: Declarations, name: string): void {
  refuseFailedReads(declarations.failedReads);
  const pointers = listGenerations(declarations.site.catalog, name).flatMap((one) =>
    pointersAt(declarations, one),
  );
  const paths = new Set([...declarersOf(declarations, name), ...pointers].map(({ file }) => file.path));
  if (paths.size > 0)
    throw new TenureError(
      'in-use',
      `The plugin ${name} is named in ${[...paths].join(', ')}. Take it out there, or unpublish the agent.`,
    );
  const [broken] = brokenSpecsMentioning(declarations, name);
  if (broken)
    throw new TenureError(
      'in-use',
      `${broken} has errors, and may name the plugin ${name}. To see them: ${commandFor(declarations.site, 'validate')}`,
    );
}

/** A hook that was started by the `current` path holds no lease, and still needs the link. */
function refuseWhileOpen(catalog: string, name: string): void {
  const openPaths = new OpenPaths();
  const [user] = listGenerations(catalog, name).flatMap(({ path }) => openPaths.usersOf(path));
  if (user !== undefined)
    throw new TenureError('in-use', `The plugin ${name} is in use: ${user}. Retry once that has ended.`);
}

async function refuseWhileLeased(declarations: Declarations, name: string): Promise<void> {
  const { site } = declarations;
  const generations = listGenerations(site.catalog, name);
  const leases = await Leases.includingStrays(declarations);
  const [blocker] = generations.flatMap((generation) => leases.blockersOf(generation));
  if (!blocker) return;
  throw blocker.class === 'unknown'
    ? new TenureError(
        'runtime-unknown',
        `The plugin ${name} stays, as ${blocker.reason}. For what to do: ${commandFor(site, 'doctor')}`,
      )
    : new TenureError(
        'in-use',
        `The plugin ${name} is ${blocker.reason}. Restart or retire that first; see: ${commandFor(site, 'plugin', 'ls', name)}`,
      );
}

export default defineOperation({
  summary: 'Remove a plugin that no spec names and no task uses',
  effect: 'writes',
  onCluster: 'local-only',
  input: {
    name: required(operand('<name>', 'The plugin')),
    lockTimeoutMs: LOCK_TIMEOUT,
  },

  /** Removes a plugin that no spec names and no task leases, with all its generations. */
  async run({ name, lockTimeoutMs }, context): Promise<PluginRemoved> {
    const options = { lockTimeoutMs, signal: context.signal };
    const site = openSite(context.site);
    const { catalog } = site;
    requirePlugin(site, name);
    refuseSymlinks(catalog, pluginFolder(catalog, name));
    const reader = new SpecReader(site);
    await reader.warmUp();
    await drawingOnReserve(catalog, () =>
      withWriterLock(catalog, options, async (transaction) => {
        const declarations = await reader.read();
        refuseWhileNamed(declarations, name);
        await refuseWhileLeased(declarations, name);
        refuseWhileOpen(catalog, name);
        ifPresent(() => transaction.discard(currentLink(catalog, name)));
      }),
    );
    recordEvent(site, { type: 'plugin', message: `${name}: uninstalled`, details: { action: 'rm', name } });

    // With no current link no launch can begin, and each removal checks again for one that already had.
    const removed: string[] = [];
    const kept: PluginRemoved['kept'] = [];
    for (const { id } of listGenerations(catalog, name)) {
      const blockers = await removeGeneration(reader, name, id, { ...options, graceMs: 0 });
      if (blockers.length === 0) removed.push(id);
      else kept.push({ generation: id, reason: describeDeletionBlockers(blockers) });
    }
    await withWriterLock(catalog, options, (transaction) => {
      if (listGenerations(catalog, name).length > 0) return;
      ifPresent(() => transaction.discard(metadataPath(catalog, name)));
      tolerate(['ENOENT', 'ENOTEMPTY'], () => fs.rmdirSync(pluginFolder(catalog, name)));
    });
    return { status: kept.length === 0 ? 'removed' : 'incomplete', name, removed, kept };
  },
});
