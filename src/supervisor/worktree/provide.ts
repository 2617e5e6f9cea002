import fs from 'node:fs';
import { join } from 'node:path';
import { TenureError } from '../../base/errors.js';
import { listFolder, lstatIfPresent } from '../../base/files.js';
import { shellCommand } from '../../base/text.js';
import { identityOf, type Site } from '../../catalog/paths.js';
import { commandFor } from '../../catalog/site.js';
import {
  forgetLeft,
  forgetWorktree,
  readLeft,
  readWorktree,
  withWorktreeLock,
  type WorktreeRecord,
  writeWorktree,
} from '../../catalog/worktrees.js';
import type { Environment } from '../../spec/expand.js';
import { Git, NO_HOOKS } from './git.js';
import { makeWorktree, unmake } from './make.js';
import { findOrigin, type Origin } from './origin.js';
import { adminFolderOf, branchOf, checkoutsOn, realPlace, repositoryOf } from './repository.js';
import { untrackedWork } from './untracked.js';

export interface WorktreeOrder {
  site: Site;
  busId: string;
  /** The top of a checkout, or a bare repository. */
  source: string;
  path: string;
  branch: string;
  from: string | null;
  /** What it may take over: only what holds no work, also a branch with commits, or also an earlier agent's work. */
  takes: 'nothing' | 'branch' | 'work';
  /** No spec declares the agent yet, so a worktree on record is an earlier agent's. */
  isNewAgent: boolean;
  /** Completes "To go on with it: ...". */
  howToGoOn: string;
  /** Asked once the lock is held, since `rm` may have had it just before. */
  isWanted?: () => boolean;
}

export interface Provided {
  record: WorktreeRecord;
  /** False if it was there already. */
  isNew: boolean;
}

/** Whether the agent's worktree is there, as it is ordered. Runs no git, so it is quick enough for each launch. */
export function isProvided({ site, busId, source, path, branch, isNewAgent }: WorktreeOrder): boolean {
  const record = readWorktree(site, busId);
  const isSame =
    record?.made &&
    !record.removing &&
    record.path === realPlace(path) &&
    record.branch === branch &&
    record.source === realPlace(source);
  return !!isSame && !isNewAgent && !readLeft(site, busId) && !!lstatIfPresent(join(path, '.git'));
}

/** Gives an agent its worktree, whole or not at all. It throws `already-exists` rather than pass old work for new. */
export function provideWorktree(
  order: WorktreeOrder,
  environment: Environment,
  signal: AbortSignal,
): Promise<Provided> {
  const { site, busId } = order;
  return withWorktreeLock(site, busId, signal, async (lock) => {
    if (order.isWanted?.() === false) throw new TenureError('aborted', 'the spec has changed meanwhile');
    const git = new Git(environment, signal, [lock]);
    const provided = await provide(git, {
      ...order,
      source: realPlace(order.source),
      path: realPlace(order.path),
    });
    forgetLeft(site, busId);
    return provided;
  });
}

async function provide(git: Git, order: WorktreeOrder): Promise<Provided> {
  const { site, busId, source, path, branch, from } = order;
  const repository = await repositoryOf(git, source);
  const earlier = ownRecord(order, repository);
  const isInherited = earlier && (order.isNewAgent || readLeft(site, busId) !== undefined);
  if (earlier && !earlier.made) await clearHalfMade(git, earlier);
  const isThere = await findFolder(git, order, repository);
  if (earlier?.made && isThere && !isInherited) return { record: earlier, isNew: false };

  const origin = await findOrigin(git, source, branch, from);
  const isBranchNew = origin.createAt !== null;
  const [elsewhere] = isThere || isBranchNew ? [] : await checkoutsOn(git, { repository, source }, branch);
  if (elsewhere !== undefined)
    throw new TenureError(
      'already-exists',
      `the branch ${branch} is checked out in ${elsewhere}; choose another name`,
    );
  if (isThere && !earlier && (await branchOf(git, path)) !== branch)
    throw new TenureError('already-exists', `${path} is there already, and is not on the branch ${branch}`);
  // The record of a declared agent is missing only if the catalog's private folder was deleted.
  const isOwn = earlier ? !isInherited : isThere && !order.isNewAgent;
  const isTaken = isOwn || order.takes === 'work' || (order.takes === 'branch' && !earlier);
  const isBehind = !isTaken && !isBranchNew && origin.start !== origin.wanted;
  // Only a branch of tenure's own may be moved up to where the agent is to start.
  const isUnfit = origin.hasOwnCommits || (isBehind && !earlier?.ownsBranch);
  if (!isTaken && (isUnfit || (isThere && (await isChanged(git, path, earlier)))))
    throw oldWork(order, earlier, isThere);

  const { base, start } = earlier && isTaken && !isBranchNew ? earlier : origin;
  const record: WorktreeRecord = {
    ...{ source, repository, path, branch, base, start },
    ownsBranch: isBranchNew || !!earlier?.ownsBranch,
    ownsFolder: !isThere || !!earlier?.ownsFolder,
    made: null,
    runs: isThere ? (earlier?.runs ?? []) : [],
  };
  const provided = isThere ? adopt(order, record, earlier) : await make(git, order, record, origin, earlier);
  if (!isBehind) return { record: provided, isNew: !isThere };
  await git.change(path, [...NO_HOOKS, 'merge', '--quiet', '--ff-only', origin.wanted]);
  return { record: writeWorktree(site, busId, { ...provided, start: origin.wanted }), isNew: !isThere };
}

/** The record of this very worktree, if there is one. Throws if that of another is in the way. Runs no git. */
export function ownRecord(order: WorktreeOrder, repository?: string): WorktreeRecord | undefined {
  const { site, busId, path, branch, isNewAgent } = order;
  const record = readWorktree(site, busId);
  const remove = commandFor(site, 'rm', identityOf(site, busId));
  if (record?.removing)
    throw new TenureError(
      'already-exists',
      `the removal of ${record.path} was cut short. To finish it: ${remove}`,
    );
  if (!record) return undefined;
  if (
    (repository ?? record.repository) === record.repository &&
    record.path === realPlace(path) &&
    record.branch === branch
  )
    return record;
  if (!lstatIfPresent(record.path)) return undefined;
  const keep = isNewAgent ? 'Choose another name' : 'Declare that again';
  throw new TenureError(
    'already-exists',
    `${identityOf(site, busId)} still has the worktree ${record.path}, on the branch ${record.branch}. ${keep}, or remove it first: ${remove}`,
  );
}

/** What a process has left that was killed as it made the worktree. */
export async function clearHalfMade(git: Git, record: WorktreeRecord): Promise<void> {
  const { repository, path } = record;
  const adminFolder = adminFolderOf(repository, path);
  const isCheckedOut =
    adminFolder && [`${adminFolder}/index`, `${path}/.git`].every((one) => lstatIfPresent(one));
  const changes = ['status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=all'];
  if (isCheckedOut && (await git.text(path, changes)) !== '')
    throw new TenureError(
      'already-exists',
      `${path} was left half made, and has changed since; move it away`,
    );
  await git.alone(repository, () => unmake(record));
}

/** False if the place is free. git's note of a folder that was deleted by hand is cleared away. */
async function findFolder(git: Git, { path, branch }: WorktreeOrder, repository: string): Promise<boolean> {
  const adminFolder = adminFolderOf(repository, path);
  const names = listFolder(path);
  if (names.length > 0 && adminFolder && names.includes('.git')) return true;
  if (names.length > 0)
    throw new TenureError('already-exists', `${path} is there already, and is no worktree of ${repository}`);
  if (adminFolder === undefined) return false;
  const remove = ['worktree', 'remove', path];
  if ((await branchOf(git, adminFolder)) === null)
    throw new TenureError(
      'already-exists',
      `${path} is gone, but it was at the commit ${await git.commit(adminFolder, 'HEAD')}, and not on ${branch}. To let that commit go: ${shellCommand('git', `--git-dir=${repository}`, ...remove)}`,
    );
  await git.alone(repository, async (alone) => {
    if (lstatIfPresent(path)) fs.rmdirSync(path);
    await alone.change(repository, remove);
  });
  return false;
}

async function isChanged(git: Git, path: string, record: WorktreeRecord | undefined): Promise<boolean> {
  const tracked = await git.text(path, ['status', '--porcelain', '--untracked-files=no']);
  const isOnBranch = !record || (await branchOf(git, path)) === record.branch;
  return tracked !== '' || !isOnBranch || (await untrackedWork(git, path, record, [])).length > 0;
}

function oldWork(order: WorktreeOrder, earlier: WorktreeRecord | undefined, isThere: boolean): TenureError {
  const { site, busId, path, branch, howToGoOn } = order;
  const what = isThere ? `${path}, on the branch ${branch},` : `the branch ${branch}`;
  const anew = earlier?.ownsBranch
    ? `choose another name, or set that work aside first: ${commandFor(site, 'rm', identityOf(site, busId), '--discard')}`
    : 'choose another name';
  return new TenureError(
    'already-exists',
    `${what} holds earlier work. To go on with it: ${howToGoOn}. To start anew, ${anew}`,
  );
}

function adopt(
  { site, busId }: WorktreeOrder,
  record: WorktreeRecord,
  earlier?: WorktreeRecord,
): WorktreeRecord {
  const adminFolder = adminFolderOf(record.repository, record.path) ?? '';
  return writeWorktree(site, busId, { ...record, made: earlier?.made ?? { adminFolder, period: [0, 0] } });
}

async function make(
  git: Git,
  { site, busId }: WorktreeOrder,
  record: WorktreeRecord,
  origin: Origin,
  earlier: WorktreeRecord | undefined,
): Promise<WorktreeRecord> {
  // First, so that whatever a crash leaves is known to be tenure's.
  writeWorktree(site, busId, record);
  try {
    return writeWorktree(site, busId, { ...record, made: await makeWorktree(git, record, origin) });
  } catch (error) {
    if (adminFolderOf(record.repository, record.path) !== undefined) throw error;
    if (earlier) writeWorktree(site, busId, earlier);
    else forgetWorktree(site, busId);
    throw error;
  }
}
