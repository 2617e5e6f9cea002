import { dirname } from 'node:path';
import type { Adapter } from '../../adapters/adapter.js';
import { adapterNamed } from '../../adapters/adapters.js';
import type { AgentCall } from '../../adapters/recognise.js';
import type { Site } from '../../catalog/paths.js';
import { readArgv, readEnvironment } from '../../platform/invocation.js';
import { findProgram } from '../../platform/programs.js';
import type { ProcessEntry } from '../../platform/table.js';
import { type Environment, expand, expandPath } from '../../spec/expand.js';
import type { Agent, Task } from '../../spec/types.js';
import { loadForTask } from '../../supervisor/launch/env-files.js';
import { baseEnvironment, taskBase, taskEnvironment } from '../../supervisor/launch/environment.js';

/** A coding agent's command, and how a task would call it. */
export interface Installation {
  path: string;
  cwd: string;
  environment: Environment;
}

interface Use {
  agent: Agent;
  specPath: string;
  task: Task;
  call: AgentCall;
  /** The task's processes. */
  members: ProcessEntry[];
}

/** Undefined if no file is found. A command that is more than the program's name may run any, so its processes come first. */
export function installationOf(
  site: Site,
  { agent, specPath, task, call, members }: Use,
): Installation | undefined {
  const base = baseEnvironment(site, agent, specPath);
  const loaded = loadForTask(taskBase(base, task), agent, task, specPath);
  const own = 'hold' in loaded ? taskEnvironment(base, agent, task) : loaded.environment;
  const environment = new Map([...own, ...call.assignments]);
  // The workspace may not be there yet.
  const cwd = dirname(specPath);
  const workspace = expandPath((task.cwd ?? agent.workspace)?.text ?? '.', environment, cwd);

  const find = (word: string, variables: Environment = environment): string | undefined =>
    findProgram(word, variables.get('PATH'), workspace);
  const named = (word: string): string | undefined =>
    find(word.includes('/') ? expandPath(word, environment, workspace) : expand(word, environment));
  const running = (call.isPlain ? [] : members).flatMap(({ pid }) => {
    const word = wordFor(call.adapter, pid);
    return (word && find(word, readEnvironment(pid))) ?? [];
  });
  const path =
    running[0] ?? (call.wrapper === undefined ? [call.word] : call.adapter.names).map(named).find(Boolean);
  return path ? { path, cwd, environment } : undefined;
}

/** A script's name comes after its interpreter's. */
function wordFor(adapter: Adapter, pid: number): string | undefined {
  return readArgv(pid)
    ?.slice(0, 2)
    .find((word) => adapterNamed(word, [adapter]));
}
