import { listSome } from '../../../base/text.js';
import type { WorktreePlan } from '../worktree-plan.js';
import { PROJECT_FILE_NAME } from './project-file.js';

/** tenure reads these in the checkout, so they count without a commit. */
const READ_IN_CHECKOUT = [PROJECT_FILE_NAME, '.worktreeinclude'];

/** What a person might wrongly take for granted about a worktree that is about to be made. */
export async function notesOn({ git, source, branch }: WorktreePlan): Promise<string[]> {
  const refs = (
    await git.text(source, ['for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/remotes'])
  ).split('\n');
  const remotes = refs
    .filter((ref) => ref.replace(/^refs\/remotes\/[^/]+\//, '') === branch)
    .map((ref) => ref.slice('refs/remotes/'.length));
  const isFromRemote = remotes.length > 0 && !refs.includes(`refs/heads/${branch}`);

  const isBare = (await git.text(source, ['rev-parse', '--is-bare-repository'])) === 'true';
  const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=normal'];
  const changed = (isBare ? [] : await git.records(source, status))
    .map((record) => Buffer.from(record.slice(3), 'latin1').toString())
    .filter((name) => !READ_IN_CHECKOUT.includes(name));
  return [
    ...(isFromRemote
      ? [
          `the branch ${branch} was taken from ${remotes.length === 1 ? remotes[0] : 'a remote'}, with its commits`,
        ]
      : []),
    ...(changed.length > 0
      ? [`${source} has uncommitted changes, which the agent does not see: ${listSome(changed)}`]
      : []),
  ];
}
