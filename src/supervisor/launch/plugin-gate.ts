import { shellCommand } from '../../base/text.js';
import type { Site } from '../../catalog/paths.js';
import type { GateHold, Hold } from '../../runtime/observe/hold.js';
import { pluginVariable } from '../../spec/names.js';
import type { Agent, Pairs } from '../../spec/types.js';
import { NO_PACKAGE } from '../plugins/dependencies.js';
import { probePlugin } from '../plugins/probe.js';
import { baseEnvironment, lacksVariableIn, withDeclared } from './environment.js';
import { folderProblem } from './folder-problem.js';

/** `leases` are pairs of name and generation, as a launch record holds them. */
export type PluginVerdict = { leases: Pairs } | { hold: GateHold };

export function isAboutPlugin({ code }: Hold): boolean {
  return code === 'torn' || code === 'not-installed';
}

/** The generations that a launch made now would run on, if all of them are whole. */
export function leasePlugins(site: Site, agent: Agent): PluginVerdict {
  const leases: Pairs = [];
  for (const { name, path } of agent.plugins) {
    if (path !== null) continue;
    const probe = probePlugin(site, name);
    if (!('generation' in probe)) return { hold: probe };
    leases.push([name, probe.generation]);
  }
  return { leases };
}

/** The user's own checkout may resolve packages from a parent folder, so it only has to exist. */
export function missingOwnFolder(site: Site, agent: Agent, specPath: string): GateHold | undefined {
  for (const { name, path } of agent.plugins) {
    if (path === null) continue;
    const environment = baseEnvironment(site, agent, specPath);
    const folder = environment.get(pluginVariable(name)) ?? path;
    const problem = folderProblem(folder);
    if (problem === undefined) continue;
    const lacksVariable = lacksVariableIn([path], withDeclared(environment, agent.env));
    const plugin = { name, generation: null, ...NO_PACKAGE, fix: shellCommand('ls', '-ld', folder) };
    return { code: 'not-installed', message: `the plugin ${name}: ${problem}`, plugin, lacksVariable };
  }
  return undefined;
}
