import { recogniseTask } from '../../adapters/recognise.js';
import type { ClaimedLine } from '../../runtime/record.js';
import { messageOf } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import type { Site } from '../../catalog/paths.js';
import { readCurrent } from '../plugins/layout.js';
import type { Agent, Task } from '../../spec/types.js';
import { describeEnvFileDrift } from './env-file-drift.js';
import { describeRenderDrift } from './render-drift.js';

/**
 * A hash of what the spec says a launch is, before expansion, so that every reader gets the same one.
 * Records hold it: changing how it is made would show every running task as drifted.
 */
export function fingerprint(agent: Agent, task: Task): string {
  const envFiles = [agent, task].map((owner) => owner.envFiles.map(({ text }) => text));
  return sha256(
    JSON.stringify([
      task.kind,
      task.name,
      task.program && ('command' in task.program ? task.program.command : task.program.argv),
      (task.cwd ?? agent.workspace)?.text ?? null,
      agent.env,
      task.env,
      agent.supervisor?.id ?? null,
      agent.plugins.map(({ name, path }) => [name, path]),
      task.logLimitBytes,
      ...(task.adapter === null ? [] : [task.adapter]),
      ...(task.mcp && recogniseTask(task)?.isAdapted ? ['mcp'] : []),
      ...(envFiles.flat().length === 0 ? [] : [{ envFiles }]),
      ...(agent.limits === null ? [] : [{ memory: agent.limits.memoryBytes, cpu: agent.limits.cpu }]),
    ]),
  );
}

/** How a running launch differs from the one that would be made now; null if it does not. */
export function describeDrift(agent: Agent, task: Task, claim: ClaimedLine, site: Site): string | null {
  if (claim.fingerprint !== fingerprint(agent, task)) return 'its spec has changed since it was launched';
  for (const [name, leased] of claim.plugins) {
    try {
      const current = readCurrent(site.catalog, name);
      if (current !== leased)
        return `it runs on generation ${leased} of the plugin ${name}, but ${current ?? 'none'} is current`;
    } catch (error) {
      return `the current generation of the plugin ${name} is unknown: ${messageOf(error)}`;
    }
  }
  return (
    describeEnvFileDrift(claim.envFiles ?? []) ??
    (claim.render ? describeRenderDrift(agent, claim.render) : null)
  );
}
