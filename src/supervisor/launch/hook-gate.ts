import { basename, dirname, relative, resolve } from 'node:path';
import { shellCommand } from '../../base/text.js';
import type { Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import type { GateHold } from '../../runtime/observe/hold.js';
import { expandPath, namesIn } from '../../spec/expand.js';
import type { Agent } from '../../spec/types.js';
import { storedGenerations } from '../plugins/fixes.js';
import { generationPath, storeFolder } from '../plugins/layout.js';
import { type Hook, hookProblem } from '../render/hooks.js';
import { isInside } from '../render/paths.js';
import { agentEnvironment, lacksVariableIn, workspaceOf } from './environment.js';
import { folderProblem } from './folder-problem.js';
import { SHIPPED_HOOKS, shippedHooksFolder } from './shipped-files.js';

/** Whether it is one of tenure's own, which `up` writes before it launches anything. */
export function isWrittenByUp(site: Site, { path }: Pick<Hook, 'path'>): boolean {
  const folder = shippedHooksFolder(site);
  return resolve(path) === folder || (dirname(path) === folder && SHIPPED_HOOKS.has(basename(path)));
}

/** An agent would run without a guard whose script is missing, and nothing would say so. */
export function holdForHooks(site: Site, specPath: string, hooks: Hook[]): GateHold | undefined {
  for (const hook of hooks) {
    const problem = hookProblem(hook);
    if (problem === undefined) continue;
    const rollback = rollbackFor(site, hook);
    const fix = `supply it, or change the spec${rollback === undefined ? '' : `, or go back: ${rollback}`}`;
    return {
      code: 'missing-hook',
      message: `${specPath}:${hook.at.line}:${hook.at.column}: render names ${hook.path}, which ${problem}; ${fix}`,
      lacksVariable: hook.isInherited,
    };
  }
  return undefined;
}

/** For a spec whose tasks use `$ST_HOOKS`. An agent's own render may be what makes the folder. */
export function missingHooksFolder(site: Site, agent: Agent, specPath: string): GateHold | undefined {
  const texts = agent.tasks.flatMap(({ env, program }) => [
    ...env.map(([, value]) => value),
    ...(program === null ? [] : 'argv' in program ? program.argv : [program.command]),
  ]);
  if (!texts.some((text) => namesIn(text).includes('ST_HOOKS'))) return undefined;
  if (agent.tasks.some(({ env }) => new Map(env).get('ST_HOOKS') !== new Map(agent.env).get('ST_HOOKS')))
    return undefined;
  const environment = agentEnvironment(site, agent, specPath);
  const value = environment.get('ST_HOOKS');
  if (!value || value === shippedHooksFolder(site)) return undefined;
  const workspace = workspaceOf(agent, specPath, environment);
  const folder = expandPath('$ST_HOOKS', environment, workspace);
  const problem = agent.render.length > 0 && isInside(workspace, folder) ? undefined : folderProblem(folder);
  if (problem === undefined) return undefined;
  const lacksVariable = !new Map(agent.env).has('ST_HOOKS') || lacksVariableIn([value], environment);
  return { code: 'missing-hook', message: `$ST_HOOKS leads nowhere: ${problem}`, lacksVariable };
}

/** The command that goes back to the latest generation in which a hook can run, if there is one. */
function rollbackFor(site: Site, { path, mustRun }: Pick<Hook, 'path' | 'mustRun'>): string | undefined {
  const store = storeFolder(site.catalog);
  if (!isInside(store, path)) return undefined;
  const [name = '', , ...below] = relative(store, path).split('/');
  const generation = storedGenerations(site, name).find(
    (id) => !hookProblem({ path: [generationPath(site.catalog, name, id), ...below].join('/'), mustRun }),
  );
  return generation && commandFor(site, 'plugin', 'use', name, generation);
}

/** A command that brings a hook back, or that shows what stands in its place. */
export function fixForHook(site: Site, hook: Pick<Hook, 'path' | 'mustRun'>): string {
  if (isWrittenByUp(site, hook)) return commandFor(site, 'up', '--once');
  return rollbackFor(site, hook) ?? shellCommand('ls', '-la', `${dirname(hook.path)}/`);
}
