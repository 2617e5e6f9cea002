import { dirname, join } from 'node:path';
import { TenureError, tolerate } from '../../../base/errors.js';
import { listFolder } from '../../../base/files.js';
import { gathering } from '../../../base/gather.js';
import { once } from '../../../base/memory.js';
import { askGit, gitLines } from './ask.js';
import { type MergeProof, MergeProver } from './merge-proof.js';
import { findUnheld, gitFolderOf, registeredGitFile, type Worktree } from './state.js';

/** A repository with linked worktrees. Each fact is read once, however many worktrees ask for it. */
export class Repository {
  private readonly prover = new MergeProver(this);

  private constructor(
    /** As it was named. */
    readonly folder: string,
    readonly gitFolder: string,
  ) {}

  static async open(folder: string): Promise<Repository> {
    return new Repository(folder, await gitFolderOf(folder, '--git-common-dir'));
  }

  /** The folder of each linked worktree, there or not, with its own folder in the repository. */
  readonly registrations = once((): Map<string, string> => {
    const parent = join(this.gitFolder, 'worktrees');
    return new Map(
      listFolder(parent).flatMap((name) => {
        const adminFolder = join(parent, name);
        const gitFile = tolerate(['ENOENT', 'ENOTDIR'], () => registeredGitFile(adminFolder));
        return gitFile === undefined ? [] : [[dirname(gitFile), adminFolder] as const];
      }),
    );
  });

  /** The folders in the repository that `git worktree prune` would take. */
  readonly prunable = once(async (): Promise<string[]> => {
    const { stdout, stderr } = await askGit(this, ['worktree', 'prune', '--dry-run', '--verbose']);
    // Which stream it uses depends on the release.
    const lines = `${stdout.toString()}${stderr}`.split('\n').filter(Boolean);
    return lines.map((line) => {
      const name = /^Removing (worktrees\/.*?): /.exec(line)?.[1];
      if (name !== undefined) return join(this.gitFolder, name);
      throw new TenureError('io', `it is not clear what git worktree prune would take (${line})`);
    });
  });

  /** The default branch, as its local ref and its remote-tracking one, as far as those exist. */
  readonly defaultRefs = once(async (): Promise<string[]> => {
    const words = ['for-each-ref', '--format=%(refname) %(symref)', 'refs/heads', 'refs/remotes'];
    const refs = new Map((await gitLines(this, words)).map((line) => line.split(' ') as [string, string]));
    const remoteHeads = [...refs.keys()].filter((ref) => /^refs\/remotes\/[^/]+\/HEAD$/.test(ref));
    const remote = (remoteHeads.length === 1 && remoteHeads[0]?.split('/')[2]) || 'origin';
    const prefix = `refs/remotes/${remote}/`;
    const ask = (...question: string[]): Promise<string[]> => gitLines(this, question, { noCode: 1 });
    const names = [
      refs.get(`${prefix}HEAD`)?.slice(prefix.length),
      ...(await ask('config', 'init.defaultBranch')),
      'main',
      'master',
      ...(await ask('symbolic-ref', '--quiet', 'HEAD')).map((ref) => ref.slice('refs/heads/'.length)),
    ];
    for (const name of names.filter(Boolean)) {
      const found = [`refs/heads/${name}`, prefix + name].filter((ref) => refs.has(ref));
      if (found.length > 0) return found;
    }
    return [];
  });

  /** One search for several worktrees, since it reads every reflog. False may be for another's sake. */
  readonly areHeld = gathering(
    async (lists: string[][]) => (await findUnheld(this.gitFolder, lists.flat())) === undefined,
  );

  async proveMerged(head: string): Promise<MergeProof | undefined> {
    const refs = await this.defaultRefs();
    if (refs.length > 0) return this.prover.prove(head, refs);
    throw new TenureError(
      'not-found',
      `${this.folder} has no default branch; to name one: git remote set-head`,
    );
  }
}

/** Such a linked worktree is its user's main checkout, as beside a bare repository. */
export async function isOnDefaultBranch({ path, branch }: Worktree, known?: Repository): Promise<boolean> {
  return (await (known ?? (await Repository.open(path))).defaultRefs()).includes(branch);
}
