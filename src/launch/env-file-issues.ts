import type { Site } from '../catalog/paths.js';
import { warningAt } from '../spec/diagnostics.js';
import type { Agent, Diagnostic } from '../spec/types.js';
import { loadForTask } from './env-files.js';
import { baseEnvironment, taskBase } from './environment.js';

/** Only warnings, since env files are often put in place after the spec, and only their own host can see them. */
export function envFileIssues(site: Site, agent: Agent, specPath: string): Diagnostic[] {
  if (agent.host !== site.host || agent.desiredState === 'retired') return [];
  const found = new Map<string, Diagnostic>();
  for (const task of agent.tasks) {
    const first = agent.envFiles[0] ?? task.envFiles[0];
    if (first === undefined) continue;
    const loaded = loadForTask(taskBase(baseEnvironment(site, agent, specPath), task), agent, task, specPath);
    if (!('hold' in loaded)) continue;
    const { message } = loaded.hold;
    found.set(message, warningAt(first.at, `A launch would be held: ${message}.`, 'env-file'));
  }
  return [...found.values()];
}
