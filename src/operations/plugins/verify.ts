import type { Site } from '../../catalog/paths.js';
import { openSite } from '../../catalog/site.js';
import { listIds } from '../../supervisor/plugins/generations.js';
import { listPlugins, readCurrent, requirePlugin } from '../../supervisor/plugins/layout.js';
import { checkCurrent, checkGeneration, type PluginProblem } from '../../supervisor/plugins/probe.js';
import { operand } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';

export interface GenerationCheck {
  name: string;
  /** Null if the plugin has no usable `current` link. */
  generation: string | null;
  current: boolean;
  problem: PluginProblem | null;
}

export interface PluginsVerified {
  status: 'ok' | 'invalid';
  checks: GenerationCheck[];
}

function verifyPlugin(site: Site, name: string): GenerationCheck[] {
  const probe = checkCurrent(site, name, 'full');
  const problem = 'code' in probe ? probe : null;
  let current: string | null;
  try {
    current = readCurrent(site.catalog, name) ?? null;
  } catch (error) {
    // The check above has met the same failure, and reports it.
    if (problem === null) throw error;
    current = null;
  }
  const others = listIds(site.catalog, name).filter((id) => id !== current);
  return [
    { name, generation: current, current: true, problem },
    ...others.map((generation) => ({
      name,
      generation,
      current: false,
      problem: checkGeneration(site, name, generation, 'files-only') ?? null,
    })),
  ];
}

export default defineOperation({
  summary: 'Check every byte of the installed plugins, and their npm dependencies',
  effect: 'reads',
  onCluster: 'local-only',
  input: {
    name: operand('[name]', 'Only this plugin'),
  },

  /** Reads every byte of every generation, and puts the current ones through the launch gate. */
  run(input, context): PluginsVerified {
    const site = openSite(context.site);
    if (input.name !== undefined) requirePlugin(site, input.name);
    const names = input.name === undefined ? listPlugins(site.catalog) : [input.name];
    const checks = names.flatMap((name) => verifyPlugin(site, name));
    return { status: checks.some(({ problem }) => problem) ? 'invalid' : 'ok', checks };
  },
});
