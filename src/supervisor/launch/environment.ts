import fs from 'node:fs';
import { dirname } from 'node:path';
import { isConversationMarker } from '../../adapters/adapters.js';
import { errorOf } from '../../base/errors.js';
import { remembered } from '../../base/memory.js';
import type { Site } from '../../catalog/paths.js';
import { readPorts } from '../../catalog/ports.js';
import { readEnvironment } from '../../platform/invocation.js';
import type { GateHold } from '../../runtime/observe/hold.js';
import { type Environment, expand, expandPath, namesIn, namesUnsetVariable } from '../../spec/expand.js';
import { PLUGIN_VARIABLE_PREFIX, pluginVariable } from '../../spec/names.js';
import type { Agent, Pairs, Task } from '../../spec/types.js';
import { currentLink, generationPath, isGenerationPath } from '../plugins/layout.js';
import { CLUSTER_ACCESS } from './cluster-access.js';
import { isShippedFolder, shippedHooksFolder } from './shipped-files.js';
import { CHARACTER_SET_VARIABLES, describesTerminal, localeFix, OWN_TERMINAL } from './terminal-variables.js';

/** These say who started the supervisor. A task that saw them would take itself for that caller. */
const CALLER_IDENTITY = ['ST_AGENT', 'ST_SUPERVISOR', 'TENURE_TASK', 'TMUX', 'TMUX_PANE'];

/** A generation that the caller leases may be reclaimed under anyone who inherits its path. */
function isCallersPlugin(name: string, value: string): boolean {
  return (name === 'ST_HOOKS' || name.startsWith(PLUGIN_VARIABLE_PREFIX)) && isGenerationPath(value);
}

/** Another catalog's hooks, or st2's own folder, which holds sets of hooks and no hook itself. */
function isOthersHooks(name: string, value: string): boolean {
  const isSt2Root = (): boolean => !errorOf(() => fs.accessSync(`${value}/current.json`));
  return name === 'ST_HOOKS' && (value === '' || isShippedFolder(value) || isSt2Root());
}

/** A site whose launches are worked out in another process's environment. */
interface AssumingSite extends Site {
  assumed?: Environment;
}

/** Each read of process.env is a call into the C library. Every command and library call has a site of its own. */
const ownBySite = new WeakMap<Site, Environment>();

function toInherit(variables: [string, string | undefined][]): Environment {
  return new Map(
    variables.flatMap(([name, value]) =>
      value === undefined ||
      CALLER_IDENTITY.includes(name) ||
      describesTerminal(name, value) ||
      isConversationMarker(name) ||
      isCallersPlugin(name, value) ||
      isOthersHooks(name, value)
        ? []
        : [[name, value] as const],
    ),
  );
}

function inheritedEnvironment(site: AssumingSite): Environment {
  return site.assumed ?? remembered(ownBySite, site, () => toInherit(Object.entries(process.env)));
}

/** The site as the supervisor with this pid sees it, to foresee its launches. Undefined if its environment is hidden. */
export function asSeenBy(pid: number, site: Site): AssumingSite | undefined {
  const variables = [...(readEnvironment(pid) ?? [])].filter(([name]) => name !== '');
  return variables.length > 0 ? { ...site, assumed: toInherit(variables) } : undefined;
}

/** The operator's access to a cluster stays only where `env` has an entry of that name, which may then refer to it. */
function withoutClusterAccess(base: Environment, declared: string[]): Map<string, string> {
  const environment = new Map(base);
  for (const name of CLUSTER_ACCESS) if (!declared.includes(name)) environment.delete(name);
  return environment;
}

/**
 * What all of an agent's tasks get before the spec's own `env`. A plugin that is not among `leases`
 * goes by its `current` link, which is right for whatever outlives a launch.
 */
export function baseEnvironment(
  site: Site,
  agent: Agent,
  specPath: string,
  leases: Pairs = [],
): Map<string, string> {
  const declared = [...agent.env.map(([name]) => name), ...agent.tasks.flatMap((task) => task.ownEnvNames)];
  const environment = withoutClusterAccess(inheritedEnvironment(site), declared)
    .set('CATALOG', site.catalog)
    .set('ST_ROOT', site.catalog)
    .set('ST_AGENT', agent.busId)
    .set('TENURE_HOST', agent.host)
    .set('TENURE_SEAT', dirname(specPath));
  if (!environment.has('ST_HOOKS')) environment.set('ST_HOOKS', shippedHooksFolder(site));
  const ports = new Map(agent.ports && readPorts(site, agent.busId));
  // Only what looks ahead sees the 0, since a launch is given its ports first.
  for (const name of agent.ports ?? []) environment.set(name, String(ports.get(name) ?? 0));
  if (agent.supervisor) environment.set('ST_SUPERVISOR', agent.supervisor.id);
  for (const { name, path } of agent.plugins) {
    const generation = leases.find(([leased]) => leased === name)?.[1];
    const folder =
      path !== null
        ? expandPath(path, withDeclared(environment, agent.env), dirname(specPath))
        : generation === undefined
          ? currentLink(site.catalog, name)
          : generationPath(site.catalog, name, generation);
    environment.set(pluginVariable(name), folder);
    if (name === 'hooks') environment.set('ST_HOOKS', folder);
  }
  return environment;
}

/** Each value is expanded against what stands before it, so `PATH "$PATH:/more"` works. */
export function withDeclared(base: Environment, declared: Pairs): Map<string, string> {
  const environment = new Map(base);
  for (const [name, value] of declared) environment.set(name, expand(value, environment));
  return environment;
}

/** What a render, and whatever else belongs to no one task, goes by. */
export function agentEnvironment(site: Site, agent: Agent, specPath: string): Environment {
  return withDeclared(baseEnvironment(site, agent, specPath), agent.env);
}

/** `environment` includes the agent's own `env`. */
export function workspaceOf(agent: Agent, specPath: string, environment: Environment): string {
  return expandPath(agent.workspace?.text ?? '.', environment, dirname(specPath));
}

/** What one task gets before the spec's own variables. */
export function taskBase(base: Environment, task: Task): Map<string, string> {
  const declared = task.env.map(([name]) => name);
  const environment = withoutClusterAccess(base, declared).set('TENURE_TASK', task.name);
  if (task.kind === 'pty') environment.delete('NO_COLOR');
  for (const [name, value] of OWN_TERMINAL[task.kind]) environment.set(name, value);
  if (!task.env.some(([name]) => CHARACTER_SET_VARIABLES.includes(name))) {
    const fix = localeFix(base);
    if (fix) environment.set(...fix);
  }
  return environment;
}

/** Without what env files set, so whatever is made from it may be stored and shown. */
export function taskEnvironment(base: Environment, agent: Agent, task: Task): Map<string, string> {
  // The agent's values go in first, so that a task's own can build on them.
  const shared = new Map(agent.env);
  return withDeclared(taskBase(base, task), [
    ...agent.env,
    ...task.env.filter(([name, value]) => shared.get(name) !== value),
  ]);
}

/** Whether any of `texts` names a variable that is unset, itself or through the value of another. */
export function lacksVariableIn(texts: string[], environment: Environment): boolean {
  return texts
    .flatMap(namesIn)
    .some((name) => namesUnsetVariable(environment.get(name) ?? `$${name}`, environment));
}

/** As they are written, before expansion. A shell command has none. */
export function argvOf(program: Task['program']): string[] {
  return program && 'argv' in program ? program.argv : [];
}

export function unsetVariable(message: string): GateHold {
  return { code: 'unset-variable', message, lacksVariable: true };
}
