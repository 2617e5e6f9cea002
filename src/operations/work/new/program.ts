import { dirname } from 'node:path';
import { ADAPTER_NAMES, listAdapters } from '../../../adapters/names.js';
import { recognise } from '../../../adapters/recognise.js';
import { TenureError } from '../../../base/errors.js';
import { canonicalSpecPath, type Site } from '../../../catalog/paths.js';
import { findProgram } from '../../../platform/programs.js';
import { findSupervisor, type Supervisor } from '../../../runtime/observe/supervisor-claim.js';
import { COMPACT_TASK_NAME } from '../../../spec/defaults.js';
import { expand, expandPath, literal, namesUnsetVariable } from '../../../spec/expand.js';
import type { KdlNode } from '../../../spec/kdl/tree.js';
import { kdlNode } from '../../../spec/kdl/write.js';
import type { Agent, Task } from '../../../spec/types.js';
import { loadForTask } from '../../../supervisor/launch/env-files.js';
import { argvOf, asSeenBy, baseEnvironment, taskBase } from '../../../supervisor/launch/environment.js';
import { programNodes } from '../../lifecycle/program-nodes.js';
import type { WorktreePlan } from '../worktree-plan.js';
import { isProgram, isTask, overlay } from './overlay.js';

export type Chooser = (programs: string[]) => Promise<string | undefined>;

/** The task that is the agent itself, if it is written out as one. Others, such as a dev server, run beside it. */
export function mainTaskIn(nodes: KdlNode[]): KdlNode | undefined {
  if (nodes.some(isProgram)) return undefined;
  const tasks = nodes.filter(isTask);
  return (
    tasks.find(({ values }) => values[0]?.value === COMPACT_TASK_NAME) ??
    tasks.find(({ name, children }) => name === 'pty' && children.some(namesCodingAgent))
  );
}

function namesCodingAgent(node: KdlNode): boolean {
  const words = node.values.map(({ value }) => String(value));
  if (node.name === 'adapter') return ADAPTER_NAMES.some((name) => name === words[0]);
  return (
    isProgram(node) &&
    !!recognise(node.name === 'argv' ? { argv: words } : { command: words.join(' ') }, null)
  );
}

export function namesProgram(nodes: KdlNode[]): boolean {
  return (mainTaskIn(nodes)?.children ?? nodes).some(isProgram);
}

/** The nodes with `argv` in place of the agent's program. */
export function withProgram(nodes: KdlNode[], argv: readonly string[]): KdlNode[] {
  const main = mainTaskIn(nodes);
  const isOfProgram = (node: KdlNode): boolean => isProgram(node) || node.name === 'adapter';
  const kept = nodes.filter((node) => !isOfProgram(node));
  const own = main?.children.filter((node) => !isOfProgram(node)) ?? [];
  const added = programNodes(argv).filter(
    ({ name }) => ![...kept, ...own].some((node) => node.name === name),
  );
  return main
    ? kept.map((node) => (node === main ? { ...main, children: [...added, ...own] } : node))
    : [...added, ...kept];
}

export async function codingAgentOnPath(searchPath: string | undefined, choose?: Chooser): Promise<string> {
  const found = ADAPTER_NAMES.filter((name) => findProgram(name, searchPath, '/'));
  const remedy = 'Name a program after --, or with argv in .tenure.kdl';
  if (found.length === 0)
    throw new TenureError(
      'not-found',
      `No coding agent is on your PATH; tenure looked for ${listAdapters('and')}. ${remedy}.`,
    );
  const chosen = found.length === 1 ? found[0] : await choose?.(found);
  if (chosen !== undefined) return chosen;
  throw new TenureError(
    'ambiguous',
    `${found.join(' and ')} are on your PATH. ${remedy}, as in: -- ${found[0]}`,
  );
}

/** Throws if the launch would find no such program, or no such variables. */
export function refuseMissingProgram(
  site: Site,
  agent: Agent,
  task: Task,
  { source }: WorktreePlan,
  supervisor: Supervisor | undefined,
): void {
  const seen = supervisor && asSeenBy(supervisor.pid, site);
  const specPath = canonicalSpecPath(site.catalog, agent.host, agent.identity);
  const base = taskBase(baseEnvironment(seen ?? site, agent, specPath), task);
  const loaded = loadForTask(base, agent, task, specPath);
  if ('hold' in loaded) throw new TenureError('invalid-spec', `${loaded.hold.message}.`);
  const { environment } = loaded;
  const [written] = argvOf(task.program);
  if (written === undefined || namesUnsetVariable(written, environment)) return;

  const [program, searchPath] = [expand(written, environment), environment.get('PATH')];
  const cwd = task.cwd ? expandPath(task.cwd.text, environment, dirname(specPath)) : source;
  if (findProgram(program, searchPath, cwd)) return;
  // It may come with the worktree, or from the setup.
  const mayCome = /^[^/].*\//s.test(program) || (agent.setup && searchPath !== base.get('PATH'));
  if (mayCome) return;
  throw new TenureError(
    'not-found',
    `${program} ${program.includes('/') ? 'is no program that can be run' : 'is not on your PATH'}.`,
  );
}

/** A supervisor that another shell has started would give the agent, and its setup, other versions of the caller's tools. */
export function ownPath(site: Site, searchPath: string | undefined): string | undefined {
  const supervisor = findSupervisor(site);
  const isOther = supervisor && asSeenBy(supervisor.pid, site)?.assumed?.get('PATH') !== searchPath;
  return isOther && searchPath ? literal(searchPath) : undefined;
}

/** Unless the nodes set their own. */
export function withPath(nodes: KdlNode[], searchPath: string | undefined): KdlNode[] {
  return searchPath === undefined
    ? nodes
    : overlay([kdlNode('env', [], {}, [kdlNode('PATH', [searchPath])])], nodes);
}
