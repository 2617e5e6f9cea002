import { join } from 'node:path';
import { TenureError } from '../../base/errors.js';
import { literal, toEnvironment } from '../../spec/expand.js';
import type { KdlNode } from '../../spec/kdl/tree.js';
import { kdlNode } from '../../spec/kdl/write.js';
import { Git } from '../../supervisor/worktree/git.js';
import {
  branchOf,
  findSource,
  realPlace,
  repositoryOf,
  worktreesFolder,
} from '../../supervisor/worktree/repository.js';
import type { Context } from '../table/operation.js';

/** A worktree of the checkout that a command runs in. */
export interface WorktreePlan {
  git: Git;
  source: string;
  repository: string;
  path: string;
  branch: string;
  from: string;
}

/** It changes nothing. `from` is by default what the checkout is on. */
export async function planWorktree(
  wish: { folder: string; identity: string; branch: string; from?: string | undefined },
  { environment, signal }: Pick<Context, 'environment' | 'signal'>,
): Promise<WorktreePlan> {
  const { folder, identity, branch } = wish;
  const source = findSource(folder);
  if (source === undefined)
    throw new TenureError('usage', `A worktree needs a git checkout, and ${folder} is in none.`);
  for (const name of [branch, wish.from])
    if (name !== undefined && /^(-|\s*$)|\0/.test(name))
      throw new TenureError('usage', `${JSON.stringify(name)} cannot name a branch.`);
  const git = new Git(toEnvironment(environment), signal);
  const repository = await repositoryOf(git, source);
  const from = wish.from ?? (await headOf(git, source));
  return {
    git,
    source,
    repository,
    path: join(realPlace(worktreesFolder(repository)), identity),
    branch,
    from,
  };
}

async function headOf(git: Git, source: string): Promise<string> {
  const commit = await git.commit(source, 'HEAD');
  if (commit === undefined)
    throw new TenureError('not-found', `${source} has no commit yet; make one first.`);
  return (await branchOf(git, source)) ?? commit;
}

export function workspaceNode({ source, path, branch, from }: WorktreePlan): KdlNode {
  return kdlNode('workspace', [literal(path)], { 'worktree-of': literal(source), branch, from });
}
