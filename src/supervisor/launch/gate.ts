import { dirname } from 'node:path';
import { inShell } from '../../adapters/shell-words.js';
import { errnoOf, messageOf, TenureError } from '../../base/errors.js';
import type { Site } from '../../catalog/paths.js';
import { assignPorts } from '../../catalog/ports.js';
import { folderIdentity, markOf } from '../../platform/marks.js';
import { agentSlice, limitSlice } from '../../platform/slices.js';
import { newLaunchTag } from '../../platform/tags.js';
import type { UserManager } from '../../platform/user-manager.js';
import type { LaunchOrder } from '../../runtime/keeper/protocol.js';
import type { GateHold } from '../../runtime/observe/hold.js';
import { whyNoTerminals } from '../../runtime/pty/c-library.js';
import type { LaunchLimits, RenderSeal } from '../../runtime/record.js';
import { userManagerFor } from '../../runtime/user-manager.js';
import { type Environment, expand, expandPath, unsetRequired } from '../../spec/expand.js';
import type { Limits, Pairs, Task } from '../../spec/types.js';
import { clearSeat, describeSuccession } from '../mail/succession.js';
import { currentLink } from '../plugins/layout.js';
import { dueSetup } from '../setup/due.js';
import { settingUp } from '../setup/plan.js';
import { adapt } from './adapting.js';
import { holdForBudget } from './budget-gate.js';
import { cloneWorkspace } from './cloning.js';
import type { GateContext, Unadapted } from './context.js';
import { holdForDefaultHooks } from './default-hooks.js';
import { loadForAgent, loadForTask, missingRequired } from './env-files.js';
import {
  argvOf,
  baseEnvironment,
  lacksVariableIn,
  taskBase,
  taskEnvironment,
  unsetVariable,
  withDeclared,
} from './environment.js';
import { fingerprint, sealEnvFile, sealRender } from './fingerprint.js';
import { folderProblem } from './folder-problem.js';
import { noteLaunch } from './footprinting.js';
import { missingHooksFolder } from './hook-gate.js';
import { leasePlugins, missingOwnFolder } from './plugin-gate.js';
import { renderWorkspace } from './rendering.js';
import { withShippedPrograms } from './shipped-files.js';
import { trustAtLaunch } from './trust.js';
import { withoutWaitingShell } from './waiting-shell.js';
import { holdForWorktree } from './worktree-gate.js';

/** `setup` is the order that must be carried out first. */
export type GateVerdict = { order: LaunchOrder } | { hold: GateHold; setup?: LaunchOrder };

interface Prepared {
  leases: Pairs;
  render: RenderSeal;
}

/** Turns the tasks of one agent that are due into orders for a keeper, or says what each lacks. */
export async function passGate(context: GateContext, tasks: Task[]): Promise<GateVerdict[]> {
  const { site, specStatus } = context;
  // First, since render may create a task's working folder.
  const prepared = await prepareAgent(context);
  if ('hold' in prepared) return tasks.map(() => prepared);
  const base = baseEnvironment(site, specStatus.agent, specStatus.path, prepared.leases);
  const pass = async (task: Task): Promise<GateVerdict> => {
    const verdict = await orderFor(context, task, base, prepared);
    if (context.onRender && 'order' in verdict) noteLaunch(context, verdict.order);
    return verdict;
  };
  const setup = dueSetup(context);
  if (!setup) return Promise.all(tasks.map(pass));
  const first = await pass(setup);
  const verdict =
    'hold' in first ? first : { hold: { ...settingUp(setup), endsAtLaunch: true }, setup: first.order };
  return tasks.map(() => verdict);
}

/** What all of an agent's tasks need before any is launched. */
export async function prepareAgent(context: GateContext): Promise<Prepared | { hold: GateHold }> {
  const { site } = context;
  const { agent, path } = context.specStatus;
  if (agent.ownerProblem !== undefined) return { hold: { code: 'no-owner', message: agent.ownerProblem } };
  const plugins = leasePlugins(site, agent);
  if ('hold' in plugins) return plugins;
  const loaded = agent.envFiles.length > 0 && loadForAgent(baseEnvironment(site, agent, path), agent, path);
  if (loaded && 'hold' in loaded) return loaded;
  const hold =
    holdForPredecessor(context) ??
    missingOwnFolder(site, agent, path) ??
    (await holdForPorts(context)) ??
    (await cloneWorkspace(context)) ??
    (await holdForWorktree(context)) ??
    holdForDefaultHooks(context) ??
    missingHooksFolder(site, agent, path);
  const rendered = hold ? { hold } : await renderWorkspace(context);
  return 'hold' in rendered ? rendered : { ...plugins, render: sealRender(agent, rendered.sources) };
}

async function orderFor(
  context: GateContext,
  task: Task,
  base: Environment,
  { leases, render }: Prepared,
): Promise<GateVerdict> {
  const { site, specStatus, onRender, mayRunHelp = onRender !== null } = context;
  const { agent, path: specPath, sha256: specSha256 } = specStatus;
  const noTerminals = task.kind === 'pty' && whyNoTerminals();
  if (noTerminals) return { hold: { code: 'io', message: noTerminals } };
  const specFolder = dirname(specPath);
  const withoutFiles = taskEnvironment(base, agent, task);
  const loaded =
    agent.envFiles.length + task.envFiles.length > 0
      ? loadForTask(taskBase(base, task), agent, task, specPath)
      : { environment: withoutFiles, files: [] };
  if ('hold' in loaded) return loaded;
  const { environment, files } = loaded;
  const missing = missingRequired(agent, task, environment);
  if (missing) return { hold: missing };
  const written = argvOf(task.program);
  const place = task.cwd ?? agent.workspace;

  const expanded = [...written, ...[...task.env, ...task.tags].map(([, value]) => value), place?.text ?? ''];
  const [unset] = expanded.flatMap((text) => unsetRequired(text, environment));
  if (unset !== undefined)
    return { hold: unsetVariable(`$${unset} is not set; add its plugin to ${specPath}`) };

  const placeEnvironment = task.cwd ? withoutFiles : withDeclared(base, agent.env);
  const cwd = place ? expandPath(place.text, placeEnvironment, specFolder) : specFolder;
  const problem = folderProblem(cwd);
  if (problem !== undefined) {
    const lacksVariable = lacksVariableIn([place?.text ?? ''], placeEnvironment);
    return { hold: { code: 'bad-path', message: `its working folder ${problem}`, lacksVariable } };
  }

  const unadapted: Unadapted = {
    site,
    busId: agent.busId,
    task,
    program:
      task.program && 'command' in task.program
        ? task.program
        : { argv: written.map((word) => expand(word, environment)) },
    environment: environment.set('PWD', cwd).set('PATH', withShippedPrograms(site, environment.get('PATH'))),
    cwd,
    hasSecrets: files.length > 0,
    isDryRun: onRender === null,
    mayRunHelp,
  };
  const adapted = await adapt(unadapted);
  if ('hold' in adapted) return adapted;
  const overBudget = holdForBudget(context, task, adapted);
  if (overBudget) return { hold: overBudget };
  await trustAtLaunch(context, unadapted);

  const { runtimeId, stopGraceMs, stopSignal, logLimitBytes } = task;
  const userManager = onRender && userManagerFor(site);
  const limits = agent.limits && (await applyLimits(site, agent.busId, agent.limits, userManager));
  if (limits && 'hold' in limits) return limits;
  const isStoppedBySystemd = userManager && task.kind === 'pty' && task.program && 'command' in task.program;
  return {
    order: {
      runtimeId,
      tag: newLaunchTag(site.catalog, agent.busId),
      claim: {
        agent: agent.busId,
        task: task.name,
        fingerprint: fingerprint(agent, task),
        plugins: leases,
        cwd,
        stopGraceMs,
        stopSignal,
        logLimitBytes,
        adapter: adapted.adapter,
        daemon: adapted.daemon,
        ...(files.length > 0 && { envFiles: files.map(sealEnvFile) }),
        ...(limits && { limits }),
        render,
      },
      argv: isStoppedBySystemd ? inShell(withoutWaitingShell(adapted.argv.at(-1) ?? '')) : adapted.argv,
      environment: adapted.environment,
      profile: adapted.profile,
      userManager,
      fence: {
        specPath,
        specSha256,
        links: leases.map(([name, generation]) => [currentLink(site.catalog, name), generation]),
      },
    },
  };
}

/** No agent starts among the mail and context of an earlier one. A dry run moves nothing. */
function holdForPredecessor({ declarations, specStatus, onRender }: GateContext): GateHold | undefined {
  try {
    const previous = onRender && clearSeat(declarations, specStatus.agent);
    if (previous) onRender('note', describeSuccession(previous));
    return undefined;
  } catch (error) {
    if (errnoOf(error) === undefined && !(error instanceof TenureError)) throw error;
    return { code: 'io', message: messageOf(error) };
  }
}

async function holdForPorts({
  site,
  specStatus: { agent },
  onRender,
}: GateContext): Promise<GateHold | undefined> {
  try {
    if (agent.ports && onRender) await assignPorts(site, agent.busId, agent.ports);
    return undefined;
  } catch (error) {
    return { code: 'io', message: `it cannot be given a port: ${messageOf(error)}` };
  }
}

/** Hands the limits to the kernel where there is a cgroup, and gives what the launch's record says of them. */
async function applyLimits(
  site: Site,
  busId: string,
  limits: Limits,
  manager: UserManager | null,
): Promise<LaunchLimits | { hold: GateHold }> {
  const asked = { memoryBytes: limits.memoryBytes ?? null, cpu: limits.cpu ?? null };
  if (!manager) return { ...asked, slice: null, inKernel: [] };
  try {
    const slice = agentSlice(markOf(folderIdentity(site.catalog), busId));
    return { ...asked, slice, inKernel: await limitSlice(manager, slice, limits) };
  } catch (error) {
    return { hold: { code: 'io', message: `its limits cannot be set: ${messageOf(error)}` } };
  }
}
