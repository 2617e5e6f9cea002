import { bestEffort } from '../../base/errors.js';
import type { Site } from '../../catalog/paths.js';
import { findSupervisor, type Supervisor } from '../../runtime/observe/supervisor-claim.js';
import { warningAt } from '../../spec/diagnostics.js';
import type { Agent, Diagnostic } from '../../spec/types.js';
import { holdForBareName, loadForTask } from './env-files.js';
import { argvOf, asSeenBy, baseEnvironment, taskBase } from './environment.js';

/** The site with the variables that launches get: the supervisor's if they can be read, or else this process's. */
export function asLaunchersSee(site: Site): Site {
  let supervisor: Supervisor | undefined;
  // Specs can be checked by someone who may not read the host's state.
  bestEffort(() => void (supervisor = findSupervisor(site)));
  return (supervisor && asSeenBy(supervisor.pid, site)) ?? site;
}

/** Only warnings, since env files and variables are often put in place after the spec, and only their own host can see them. */
export function variableIssues(site: Site, agent: Agent, specPath: string): Diagnostic[] {
  if (agent.host !== site.host || agent.desiredState === 'retired') return [];
  const found = new Map<string, Diagnostic>();
  for (const task of agent.tasks) {
    const file = agent.envFiles[0] ?? task.envFiles[0];
    const words = argvOf(task.program);
    // Most tasks name no variable, and a catalog may have thousands.
    if (!file && ![...words, ...task.env.flat()].some((text) => text.startsWith('$'))) continue;
    const loaded = loadForTask(taskBase(baseEnvironment(site, agent, specPath), task), agent, task, specPath);
    const hold = 'hold' in loaded ? loaded.hold : task.program && holdForBareName(task, loaded.environment);
    if (!hold) continue;
    const message = `A launch would be held: ${hold.message}.`;
    const issue =
      file && hold.code === 'env-file'
        ? warningAt(file.at, message, 'env-file')
        : warningAt(task.at, message, 'unset-variable');
    found.set(message, issue);
  }
  return [...found.values()];
}
