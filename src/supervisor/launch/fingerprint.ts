import { createHmac, randomBytes } from 'node:crypto';
import { recogniseTask } from '../../adapters/recognise.js';
import { messageOf, tolerate } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import type { Site } from '../../catalog/paths.js';
import type { ClaimedLine, EnvFileSeal, RenderSeal } from '../../runtime/record.js';
import type { Agent, Task } from '../../spec/types.js';
import { readCurrent } from '../plugins/layout.js';
import type { Sources } from '../render/operands.js';
import { type FileState, readRegularFile } from '../render/paths.js';
import { type EnvFile, readEnvFile } from './env-file.js';
import { ownProfileDigest } from './profile-gate.js';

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
      // The MCP server lists its tools once.
      ...(agent.delegate && task.mcp ? ['delegate'] : []),
      ...(envFiles.flat().length === 0 ? [] : [{ envFiles }]),
      ...(agent.ports ? [{ ports: agent.ports }] : []),
      ...(agent.limits === null ? [] : [{ memory: agent.limits.memoryBytes, cpu: agent.limits.cpu }]),
    ]),
  );
}

/** How a running launch differs from the one that would be made now; null if it does not. */
export function describeDrift(agent: Agent, task: Task, claim: ClaimedLine, site: Site): string | null {
  if (claim.fingerprint !== fingerprint(agent, task)) return 'its spec has changed since it was launched';
  const call = task.profiles && recogniseTask(task);
  if (
    claim.adapter?.profileDigest !== ownProfileDigest(task, call?.isAdapted ? call.adapter.name : undefined)
  )
    return 'its profile has changed since it was launched';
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

/** What a record keeps of an env file. The salt is new at each launch, so no two digests can be compared or looked up. */
export function sealEnvFile(file: EnvFile): EnvFileSeal {
  const salt = randomBytes(16).toString('hex');
  return { path: file.path, salt, digest: digestOf(file, salt) };
}

/** Of the values before expansion, so that every reader gets the same one. Order counts only if one names another. */
function digestOf({ assignments }: EnvFile, salt: string): string {
  const lines = assignments.map(
    ({ name, parts }) =>
      [name, parts.every((part) => typeof part === 'string') ? parts.join('') : parts] as const,
  );
  const meaning = lines.every(([, value]) => typeof value === 'string')
    ? [...new Map(lines)].sort(([a], [b]) => (a < b ? -1 : 1))
    : lines;
  return createHmac('sha256', salt).update(JSON.stringify(meaning)).digest('hex');
}

function describeEnvFileDrift(seals: EnvFileSeal[]): string | null {
  for (const { path, salt, digest } of seals) {
    const read = readEnvFile(path);
    if ('problem' in read) return `its env file ${read.problem}`;
    if (digestOf(read, salt) !== digest) return `its env file ${path} has changed since it was launched`;
  }
  return null;
}

/** What a launch was rendered from. A program reads those files at its start, so a change needs a restart. */
export function sealRender(agent: Agent, sources: Sources): RenderSeal {
  return {
    digest: digestOfRender(agent),
    sources: [...sources].map(([path, file]) => [path, digestOfSource(file)]),
  };
}

function describeRenderDrift(agent: Agent, { digest, sources }: RenderSeal): string | null {
  if (digest !== digestOfRender(agent)) return 'its render has changed since it was launched';
  for (const [path, sealed] of sources) {
    try {
      if (digestOfSource(tolerate(['ENOTDIR'], () => readRegularFile(path))) !== sealed)
        return `${path}, which its render copies, has changed since it was launched`;
    } catch (error) {
      return `${path}, which its render copies, cannot be read: ${messageOf(error)}`;
    }
  }
  return null;
}

function digestOfRender({ render }: Agent): string {
  return sha256(JSON.stringify(render.map((directive) => ({ ...directive, at: undefined }))));
}

function digestOfSource(file: FileState | undefined): string {
  return file ? sha256(file.bytes) : '';
}
