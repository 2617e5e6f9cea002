import { dirname, join, resolve } from 'node:path';
import { ifPresent } from '../../base/errors.js';
import type { Site } from '../../catalog/paths.js';
import { readSpecFile } from '../../catalog/spec-file.js';
import type { WorktreeRecord } from '../../catalog/worktrees.js';
import { expandPath, namesIn, namesUnsetVariable } from '../../spec/expand.js';
import type { Agent } from '../../spec/types.js';
import { agentEnvironment } from '../../supervisor/launch/environment.js';
import { hasGitFile } from '../gc/git/state.js';

export interface FoundSpec {
  agent: Agent;
  path: string;
}

/** The folder that a spec names. Null if it names none, or a variable that is not set here. */
export function declaredWorkspace(site: Site, { agent, path }: FoundSpec, home = ''): string | null {
  if (!agent.workspace) return null;
  const { text } = agent.workspace;
  const environment =
    namesIn(text).length > 0 ? agentEnvironment(site, agent, path) : new Map([['HOME', home]]);
  return namesUnsetVariable(text, environment) ? null : expandPath(text, environment, dirname(path));
}

// A plain read would hang on a FIFO.
function firstLineOf(path: string): string | undefined {
  return ifPresent(() => readSpecFile(path, 'cut'))
    ?.bytes.toString()
    .split('\n')[0];
}

/** Undefined also if the refs are in a reftable, which only git can read. */
function headOf(gitFolder: string): { branch: string | null; name: string } | undefined {
  const name = firstLineOf(join(gitFolder, 'HEAD'))?.replace(/^ref: /, '');
  if (name === undefined || name === 'refs/heads/.invalid') return undefined;
  return { branch: /^refs\/heads\/(.*)/.exec(name)?.[1] ?? null, name };
}

/** Describes a linked worktree that tenure has no record of. Its base is what the main checkout is on. */
export function unrecordedWorktree(path: string): WorktreeRecord | undefined {
  const link = hasGitFile(path) ? firstLineOf(join(path, '.git')) : undefined;
  if (!link?.startsWith('gitdir: ')) return undefined;
  const adminFolder = resolve(path, link.slice('gitdir: '.length));
  const shared = firstLineOf(join(adminFolder, 'commondir'));
  if (shared === undefined) return undefined;
  const repository = resolve(adminFolder, shared);
  const [own, main] = [headOf(adminFolder), headOf(repository)];
  if (!own || !main) return undefined;
  return {
    ...{
      source: repository,
      repository,
      path,
      branch: own.branch ?? 'HEAD',
      base: main.branch,
      start: main.name,
    },
    ...{ ownsBranch: false, ownsFolder: false, made: { adminFolder, period: [0, 0] }, runs: [] },
  };
}
