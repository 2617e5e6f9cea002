import fs from 'node:fs';
import { join, resolve } from 'node:path';
import { ifPresent, tolerate } from '../../../base/errors.js';
import { listFolder, realPathIfPresent } from '../../../base/files.js';
import { shellCommand } from '../../../base/text.js';
import { type DeletionBlocker, retained, unknown } from '../../../catalog/deletion/blocker.js';
import { askGit, gitLines } from './ask.js';

/** Refs that exist while an operation is unfinished. They are files only in some repositories, so git is asked. */
const OPERATION_REFS = new Map([
  ['MERGE_HEAD', 'a merge'],
  ['MERGE_AUTOSTASH', 'a merge'],
  ['NOTES_MERGE_PARTIAL', 'a merge of notes'],
  ['CHERRY_PICK_HEAD', 'a cherry-pick'],
  ['REVERT_HEAD', 'a revert'],
]);

/** Files that git keeps in a worktree's own folder for the same reason, and has no command to ask about. */
const OPERATION_FILES = new Map([
  ['sequencer', 'a cherry-pick or revert'],
  ['rebase-merge', 'a rebase'],
  ['rebase-apply', 'a rebase or am'],
  ['BISECT_LOG', 'a bisect'],
  ['index.lock', 'a git command'],
  ['HEAD.lock', 'a git command'],
]);

const OWN_REFS = ['refs/worktree', 'refs/bisect', 'refs/rewritten'];

export interface Worktree {
  path: string;
  /** The git folder that it shares with its main checkout. */
  repository: string;
  /** Its own folder in there, which goes with it. */
  adminFolder: string;
  head: string;
  /** The full name of its branch, or `HEAD` if it is on none. */
  branch: string;
}

export function hasGitFile(path: string): boolean {
  return tolerate(['ENOENT', 'ENOTDIR'], () => fs.lstatSync(join(path, '.git')).isFile()) === true;
}

export async function gitFolderOf(path: string, flag: '--git-dir' | '--git-common-dir'): Promise<string> {
  const { stdout } = await askGit(path, ['rev-parse', flag]);
  return fs.realpathSync.native(resolve(path, stdout.toString().slice(0, -1)));
}

export async function readHead(gitFolder: string): Promise<Pick<Worktree, 'head' | 'branch'>> {
  const words = ['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD', '--'];
  const [head = '', branch = ''] = await gitLines({ gitFolder }, words);
  return { head, branch };
}

/** Undefined for a main checkout or a submodule, whose git folder is shared with no other. */
export async function openWorktree(path: string): Promise<Worktree | undefined> {
  if (!hasGitFile(path)) return undefined;
  const adminFolder = await gitFolderOf(path, '--git-dir');
  const common = ifPresent(() => fs.readFileSync(join(adminFolder, 'commondir'), 'utf8'));
  if (common === undefined) return undefined;
  const repository = fs.realpathSync.native(resolve(adminFolder, common.replace(/\r?\n$/, '')));
  return { path, repository, adminFolder, ...(await readHead(adminFolder)) };
}

/** The branches and tags that keep its head reachable once it is gone. */
export function refsKeeping({ repository, head }: Worktree): Promise<string[]> {
  const words = ['for-each-ref', '--format=%(refname)', `--contains=${head}`];
  return gitLines({ gitFolder: repository }, [...words, 'refs/heads', 'refs/tags', 'refs/remotes']);
}

/** One of those. Its own branch spares a search of all the others. */
export async function refKeeping(worktree: Worktree): Promise<string | undefined> {
  return worktree.branch.startsWith('refs/heads/') ? worktree.branch : (await refsKeeping(worktree))[0];
}

export function unkeptHead(checkout: string, ...branchWords: string[]): DeletionBlocker {
  const keep = shellCommand('git', '-C', checkout, 'branch', ...branchWords);
  return retained(`no branch or tag holds its head; to keep it: ${keep}`);
}

/** A step of a rebase that only repeats a commit, which is judged in its stead. */
const REPLAYED = /^\w+ (rebase|pull)\b[^:]*\((pick|squash|fixup)\):/;

/** One of these commits that no ref leads to, no reflog but a linked worktree's own, and none of `heads`. */
export async function findUnheld(
  repository: string,
  commits: string[],
  ...heads: string[]
): Promise<string | undefined> {
  const words = [
    'rev-list',
    '-1',
    '--ignore-missing',
    '--single-worktree',
    '--stdin',
    '--not',
    '--all',
    '--reflog',
  ];
  const input = `${commits.join('\n')}\n`;
  return (await gitLines({ gitFolder: repository }, [...words, ...heads], { input }))[0];
}

/** Commits that only its own reflog, which goes with it, leads to. A branch's reflog stays. `areHeld` may spare a search. */
export async function leftBehindBlockers(
  { repository, adminFolder, head }: Worktree,
  areHeld?: (commits: string[]) => Promise<boolean>,
): Promise<DeletionBlocker[]> {
  const reflog = ['log', '--walk-reflogs', '--no-show-signature', '--format=%H %gs', 'HEAD', '--'];
  const left = (await gitLines({ gitFolder: adminFolder }, reflog))
    .filter((line) => !REPLAYED.test(line))
    .flatMap((line) => line.split(' ', 1));
  const others = left.filter((id) => id !== head);
  if (others.length === 0 || (await areHeld?.(others))) return [];
  const commit = await findUnheld(repository, others, head);
  if (commit === undefined) return [];
  const keep = shellCommand('git', `--git-dir=${repository}`, 'branch', 'NAME', commit);
  return [retained(`it left a commit behind that only its own reflog holds; to keep it: ${keep}`)];
}

/** The `.git` file by which git knows the worktree that has this folder. */
export function registeredGitFile(adminFolder: string): string {
  return resolve(adminFolder, fs.readFileSync(join(adminFolder, 'gitdir'), 'utf8').replace(/\r?\n$/, ''));
}

export function registrationBlockers({ path, adminFolder }: Worktree): DeletionBlocker[] {
  return realPathIfPresent(registeredGitFile(adminFolder)) === join(path, '.git')
    ? []
    : [unknown('git knows this worktree by another path; see: git worktree repair')];
}

/** What git has begun in a checkout, and not finished. */
export async function operationsIn(gitFolder: string): Promise<string[]> {
  const names = listFolder(gitFolder);
  const input = [...OPERATION_REFS.keys()].map((ref) => `${ref}\n`).join('');
  const answers = await gitLines({ gitFolder }, ['cat-file', '--batch-check'], { input });
  const operations = [
    ...[...OPERATION_REFS].flatMap(([ref, operation]) =>
      answers.includes(`${ref} missing`) ? [] : operation,
    ),
    ...names.flatMap((name) => OPERATION_FILES.get(name) ?? []),
  ];
  return [...new Set(operations)];
}

/** What would be lost with a checkout's own git folder, or would make git refuse. */
export async function stateBlockers(gitFolder: string): Promise<DeletionBlocker[]> {
  const blockers: DeletionBlocker[] = [];
  if (listFolder(gitFolder).includes('locked')) {
    const reason = fs.readFileSync(join(gitFolder, 'locked'), 'utf8').trim();
    blockers.push(retained(`it is locked in git (${reason || 'no reason given'})`));
  }
  for (const operation of await operationsIn(gitFolder))
    blockers.push(retained(`${operation} is in progress`));
  const [ownRef] = await gitLines({ gitFolder }, ['for-each-ref', '--format=%(refname)', ...OWN_REFS]);
  if (ownRef !== undefined) blockers.push(retained(`it has refs of its own, such as ${ownRef}`));
  return blockers;
}
