import {
  COMPACT_TASK_NAME,
  DEFAULT_LOG_LIMIT_BYTES,
  DEFAULT_STOP_GRACE_MS,
  DEFAULT_STOP_SIGNAL,
} from './defaults.js';
import { errorAt } from './diagnostics.js';
import { expand } from './expand.js';
import { nameProblem } from './names.js';
import type { ParsedAgent, ParsedTask, TaskSettings } from './parsed.js';
import type { AgentId } from './place.js';
import { excerpt } from './quote.js';
import type { Agent, Diagnostic, Position, Task } from './types.js';

/** An agent's tasks with their runtime ids and defaults. Adds what is wrong with them to `issues`. */
export function resolveTasks(agent: ParsedAgent, id: AgentId, issues: Diagnostic[]): Task[] {
  checkClaimedBusId(agent, id, issues);
  const owners = new Map<string, string>();
  return agent.tasks.map((declared) => {
    checkClaimedBusId(declared, id, issues);
    const task = toTask(declared, agent, id.busId);
    const at = declared.id?.at ?? declared.at;
    const problem = nameProblem(task.runtimeId);
    const owner = owners.get(task.runtimeId);
    if (problem !== undefined) {
      const fix = 'shorten the host, the identity or the task name';
      issues.push(errorAt(at, `The runtime id ${excerpt(task.runtimeId)} ${problem}; ${fix}.`));
    } else if (owner !== undefined) {
      const cause = `Task ${excerpt(owner)} already has the runtime id ${excerpt(task.runtimeId)}`;
      issues.push(errorAt(at, `${cause}; give this one another id.`, 'dup-id'));
    } else owners.set(task.runtimeId, task.name);
    return task;
  });
}

export function resolveSetup(
  agent: ParsedAgent,
  id: AgentId,
  tasks: Task[],
  issues: Diagnostic[],
): Task | undefined {
  if (!agent.setup) return undefined;
  const { text, at } = agent.setup;
  const setup = commandTask(agent, id, 'setup', text, at);
  const problem = nameProblem(setup.runtimeId);
  if (problem !== undefined)
    issues.push(errorAt(at, `The runtime id ${excerpt(setup.runtimeId)} ${problem}; shorten the identity.`));
  if (tasks.some(({ name, runtimeId }) => name === setup.name || runtimeId === setup.runtimeId))
    issues.push(errorAt(at, 'A task is named "setup" too; rename that task.', 'dup-id'));
  return setup;
}

/** A task that runs one of the agent's shell commands in its workspace, with its variables. */
export function commandTask(
  agent: Pick<ParsedAgent, 'env' | 'stopGraceMs' | 'logLimitBytes'>,
  { busId }: AgentId,
  name: string,
  command: string,
  at: Position,
): Task {
  const own = { name, program: { command }, adapter: { text: 'none', at }, at };
  const { env, stopGraceMs, logLimitBytes } = agent;
  return toTask({ ...own, kind: 'exec' }, { env, stopGraceMs, logLimitBytes, tasks: [], at }, busId);
}

/** All that can have a launch, and so a runtime id and a log. */
export function tasksWithSetup(agent: Agent | null | undefined): Task[] {
  return agent?.setup ? [...agent.tasks, agent.setup] : (agent?.tasks ?? []);
}

function toTask(task: ParsedTask, agent: ParsedAgent, busId: string): Task {
  return {
    name: task.name ?? COMPACT_TASK_NAME,
    runtimeId: task.id?.text ?? (task.name === undefined ? busId : `${busId}.${task.name}`),
    kind: task.kind,
    program: task.program ?? null,
    cwd: task.cwd ?? null,
    // Merged on demand: many tasks times many variables would make reading a spec quadratic.
    get env() {
      return [...new Map([...(agent.env ?? []), ...(task.env ?? [])])];
    },
    envFiles: task.envFiles ?? [],
    ownEnvNames: (task.env ?? []).map(([name]) => name),
    requiredEnv: task.requiredEnv ?? [],
    tags: task.tags ?? [],
    keep: task.keep ?? agent.keep ?? false,
    lifecycle: task.lifecycle ?? agent.lifecycle ?? 'service',
    stopGraceMs: task.stopGraceMs ?? agent.stopGraceMs ?? DEFAULT_STOP_GRACE_MS,
    stopSignal: task.stopSignal ?? agent.stopSignal ?? DEFAULT_STOP_SIGNAL,
    logLimitBytes: task.logLimitBytes ?? agent.logLimitBytes ?? DEFAULT_LOG_LIMIT_BYTES,
    adapter: task.adapter?.text ?? inheritedAdapter(task, agent),
    conversation: task.conversation ?? agent.conversation ?? 'resume',
    ...((task.conversation ?? agent.conversation) === 'resume' && { asksToResume: true }),
    ...((task.mcp ?? agent.mcp) && { mcp: true }),
    at: task.at,
  };
}

/** An agent's adapter is meant for its main program. A sidecar must not be given that program's flags. */
function inheritedAdapter(task: ParsedTask, { adapter, tasks }: ParsedAgent): Task['adapter'] {
  if (adapter === undefined || adapter.text === 'none') return adapter?.text ?? null;
  const main =
    tasks.find(({ name }) => name === undefined) ?? tasks.find(({ kind }) => kind === 'pty') ?? tasks[0];
  return task === main ? adapter.text : null;
}

function checkClaimedBusId({ claimedBusId }: TaskSettings, id: AgentId, issues: Diagnostic[]): void {
  if (!claimedBusId) return;
  const known = new Map(Object.entries({ ST_AGENT: id.busId, TENURE_HOST: id.host }));
  if (expand(claimedBusId.text, known) === id.busId) return;
  const cause = `ST_AGENT is ${excerpt(claimedBusId.text)}, but this agent is ${excerpt(id.busId)}`;
  issues.push(errorAt(claimedBusId.at, `${cause}; remove it, as tenure sets it.`));
}
