import { TenureError } from '../../base/errors.js';
import type { WorktreeRecord } from '../../catalog/worktrees.js';
import type { Git } from '../../supervisor/worktree/git.js';

/**
 * The commit after which the agent's own work begins: where its head last met the base, or else where it started.
 * The start counts too because the base may have been rewritten since, or may lag behind what the agent started from.
 */
export async function forkPoint(
  git: Git,
  { path, base, start }: WorktreeRecord,
  head: string,
): Promise<string> {
  const others = [
    base === null ? undefined : await git.commit(path, `refs/heads/${base}`),
    await git.commit(path, start),
  ];
  const known = others.flatMap((commit) => commit ?? []);
  // With several others, git gives the latest commit that `head` shares with any of them.
  const shared = known.length > 0 ? await git.text(path, ['merge-base', head, ...known], { noCode: 1 }) : '';
  if (shared !== '') return shared;
  throw new TenureError(
    'io',
    `The head of ${path} shares no commit with ${base ?? 'the commit that it started from'}.`,
  );
}
