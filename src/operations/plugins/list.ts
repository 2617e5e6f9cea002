import { messageOf } from '../../base/errors.js';
import { lstatIfPresent } from '../../base/files.js';
import { graceEnd } from '../../catalog/deletion/blocker.js';
import { TreeMeter } from '../../catalog/deletion/measure-tree.js';
import { openSite } from '../../catalog/site.js';
import { discover } from '../../runtime/observe/discover.js';
import { declarersOf } from '../../supervisor/plugins/declarers.js';
import { type Generation, listGenerations } from '../../supervisor/plugins/generations.js';
import { DEFAULT_GRACE_MS, listPlugins, requirePlugin } from '../../supervisor/plugins/layout.js';
import { type Lease, Leases } from '../../supervisor/plugins/leases.js';
import { readManifest } from '../../supervisor/plugins/manifest.js';
import { describeUnproven } from '../../supervisor/plugins/remove.js';
import { duration, operand } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';

export interface GenerationRow {
  generation: string;
  version: string | null;
  path: string;
  current: boolean;
  /** Allocated. */
  bytes: number;
  /** ISO 8601, like the other times. */
  installedAt: string | null;
  supersededAt: string | null;
  /** When its grace ends; null for the current one. A lease keeps it longer. */
  reclaimableAt: string | null;
  leases: Lease[];
}

export interface PluginRow {
  name: string;
  current: string | null;
  /** The bus ids of the agents whose specs name it. */
  declaredBy: string[];
  generations: GenerationRow[];
}

export interface PluginList {
  status: 'ok' | 'incomplete';
  plugins: PluginRow[];
  /** Why a plugin or a lease may be missing from the list, or a generation is never reclaimed. */
  errors: string[];
}

async function toRow(
  { plugin, id, path, noted, supersededAtMs }: Generation,
  leases: Leases,
  graceMs: number,
): Promise<GenerationRow> {
  return {
    generation: id,
    version: noted.label,
    path,
    current: supersededAtMs === null,
    bytes: (await new TreeMeter().measure(path)).bytes,
    installedAt: noted.installedAt,
    supersededAt: supersededAtMs === null ? null : new Date(supersededAtMs).toISOString(),
    reclaimableAt: supersededAtMs === null ? null : graceEnd(supersededAtMs, graceMs),
    leases: leases.on(plugin, id),
  };
}

export default defineOperation({
  summary: 'List plugins: their generations, who uses each, and when it can be reclaimed',
  effect: 'reads',
  onCluster: 'local-only',
  input: {
    name: operand('[name]', 'Only this plugin'),
    graceMs: duration('Assume that old versions are kept this long (default: 24h)'),
  },

  async run(input, context): Promise<PluginList> {
    const site = openSite(context.site);
    if (input.name !== undefined) requirePlugin(site, input.name);
    const declarations = await discover(site);
    const leases = await Leases.includingStrays(declarations);
    const errors = [...declarations.failedReads.map(({ message }) => message), ...leases.errors];
    const plugins: PluginRow[] = [];
    for (const name of input.name === undefined ? listPlugins(site.catalog) : [input.name]) {
      try {
        const generations: GenerationRow[] = [];
        for (const generation of listGenerations(site.catalog, name))
          generations.push(await toRow(generation, leases, input.graceMs ?? DEFAULT_GRACE_MS));
        for (const row of generations)
          if (!row.current && !readManifest(row.path) && lstatIfPresent(row.path))
            errors.push(`${name} ${row.generation} stays: ${describeUnproven(row.path)}`);
        const current = generations.find((row) => row.current)?.generation ?? null;
        const declaredBy = declarersOf(declarations, name).map(({ busId }) => busId);
        plugins.push({ name, current, declaredBy, generations });
      } catch (error) {
        errors.push(messageOf(error));
      }
    }
    return { status: errors.length === 0 ? 'ok' : 'incomplete', plugins, errors };
  },
});
