import { TenureError } from '../../base/errors.js';
import type { WorktreeRecord } from '../../catalog/worktrees.js';
import type { Git } from './git.js';
import { branchOf } from './repository.js';

/** Where a worktree's branch comes from. */
export interface Origin extends Pick<WorktreeRecord, 'base' | 'start'> {
  /** The commit that `from` names. */
  wanted: string;
  /** What to create the branch at. Null if it exists. */
  createAt: string | null;
  /** `createAt` is a remote's branch of the same name, which it is to follow. */
  tracks: boolean;
  /** The branch exists, with commits that `from` lacks. */
  hasOwnCommits: boolean;
}

/** `from` is any name of a commit; by default, what `source` is on. */
export async function findOrigin(
  git: Git,
  source: string,
  branch: string,
  from: string | null,
): Promise<Origin> {
  const valid = await git.call(source, ['check-ref-format', `refs/heads/${branch}`], { noCode: 1 });
  if (valid.code !== 0 || /^(-|refs\/|(HEAD|@)$)/.test(branch))
    throw new TenureError('usage', `${JSON.stringify(branch)} cannot name a git branch`);
  const refs = (await git.text(source, ['for-each-ref', '--format=%(refname)'])).split('\n');
  const isLocal = (name: string): boolean => refs.includes(`refs/heads/${name}`);
  const onRemotes = (name: string): string[] =>
    refs.filter((ref) => ref.replace(/^refs\/remotes\/[^/]+\//, '') === name);
  const soleRemote = (name: string): string | undefined => {
    const [ref, other] = onRemotes(name);
    if (other === undefined) return ref;
    const choices = onRemotes(name).map((one) => one.slice('refs/remotes/'.length));
    throw new TenureError('ambiguous', `${name} could be ${choices.join(' or ')}; start from one of them`);
  };

  // To start from the branch itself is to go on with it.
  const named = from === null || from === branch ? 'HEAD' : from;
  const ref = isLocal(named) ? `refs/heads/${named}` : named;
  const commit = (await git.commit(source, ref)) ?? (await git.commit(source, soleRemote(named) ?? ref));
  if (commit === undefined)
    throw new TenureError(
      'not-found',
      named === 'HEAD'
        ? `${source} has no commit yet; make one first`
        : `${source} has no ${named} to start from`,
    );
  const local =
    refs.includes(`refs/remotes/${named}`) && !isLocal(named) ? named.replace(/^[^/]+\//, '') : named;
  const nearest = named === 'HEAD' ? await branchOf(git, source) : local.replace(/^refs\/heads\//, '');
  const base = nearest !== null && nearest !== branch && isLocal(nearest) ? nearest : null;

  const remote = onRemotes(branch).find((ref) => ref === `refs/remotes/${named}`);
  const existing = isLocal(branch) ? `refs/heads/${branch}` : (remote ?? soleRemote(branch));
  if (existing === undefined) {
    if ((await git.commit(source, branch)) !== undefined)
      throw new TenureError(
        'ambiguous',
        `${branch} already names a tag, a commit or a remote's branch. Give the new branch another name, and start it from ${branch}`,
      );
    const own = `refs/heads/${branch}`;
    const clash = refs.find((ref) => ref.startsWith(`${own}/`) || own.startsWith(`${ref}/`));
    if (clash !== undefined)
      throw new TenureError(
        'already-exists',
        `git cannot have a branch ${branch} beside ${clash.slice('refs/heads/'.length)}; choose another name`,
      );
    if (from === branch) throw new TenureError('not-found', `${source} has no ${branch} to start from`);
    return { base, start: commit, wanted: commit, createAt: commit, tracks: false, hasOwnCommits: false };
  }
  const start = (await git.text(source, ['merge-base', existing, commit], { noCode: 1 })) || commit;
  const tracks = !isLocal(branch);
  const hasOwnCommits = !tracks && start !== (await git.commit(source, existing));
  return { base, start, wanted: commit, createAt: tracks ? existing : null, tracks, hasOwnCommits };
}
