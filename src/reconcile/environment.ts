import { dirname } from 'node:path';
import type { Site } from '../catalog/paths.js';
import { type Environment, expand } from '../spec/expand.js';
import type { Agent, Pairs, Task } from '../spec/types.js';

/** These say who started the supervisor. A task that saw them would take itself for that caller. */
const CALLER_IDENTITY = [
  'ST_AGENT',
  'ST_SUPERVISOR',
  'TENURE_TASK',
  'CLAUDECODE',
  'CLAUDE_PID',
  'TMUX',
  'TMUX_PANE',
];

let inherited: Environment | undefined;

// Copied once: each read of process.env is a call into the C library.
function inheritedEnvironment(): Environment {
  return (inherited ??= new Map(
    Object.entries(process.env).flatMap(([name, value]) =>
      value === undefined || CALLER_IDENTITY.includes(name) ? [] : [[name, value] as const],
    ),
  ));
}

/** What all of an agent's tasks get before the spec's own `env`. */
export function baseEnvironment(site: Site, agent: Agent, specPath: string): Map<string, string> {
  const environment = new Map(inheritedEnvironment())
    .set('CATALOG', site.catalog)
    .set('ST_ROOT', site.catalog)
    .set('ST_AGENT', agent.busId)
    .set('TENURE_HOST', agent.host)
    .set('TENURE_SEAT', dirname(specPath));
  return agent.supervisor ? environment.set('ST_SUPERVISOR', agent.supervisor.id) : environment;
}

/** Each value is expanded against what stands before it, so `PATH "$PATH:/more"` works. */
export function withDeclared(base: Environment, declared: Pairs): Map<string, string> {
  const environment = new Map(base);
  for (const [name, value] of declared) environment.set(name, expand(value, environment));
  return environment;
}

export function taskEnvironment(base: Environment, agent: Agent, task: Task): Map<string, string> {
  const environment = new Map(base).set('TENURE_TASK', task.name);
  if (task.kind === 'pty') environment.set('TERM', 'xterm-256color').delete('NO_COLOR');
  // The agent's values go in first, so that a task's own can build on them.
  const shared = new Map(agent.env);
  return withDeclared(environment, [
    ...agent.env,
    ...task.env.filter(([name, value]) => shared.get(name) !== value),
  ]);
}
