import * as v from 'valibot';
import { bestEffort, TenureError } from '../base/errors.js';
import { listFolder, lstatIfPresent, makeFolderDurably, replaceFile } from '../base/files.js';
import { StoredFormat } from '../base/json.js';
import { sleep } from '../base/time.js';
import { withFolderLock } from '../platform/locks.js';
import { removeStaged } from '../platform/remove-tree.js';
import { ensureHostFolder, hostPath, identityOf, type Site } from './paths.js';

/** From and to, in milliseconds. A file that last changed within it was written then, and by nobody since. */
export const PERIOD = v.tuple([v.number(), v.number()]);
export type Period = v.InferOutput<typeof PERIOD>;

// Files get their times from a clock that may lag by a tick of the kernel.
const LONGEST_TICK_MS = 12;

/** Gives the function that ends the period. */
export function beginPeriod(): () => Promise<Period> {
  const fromMs = Date.now() + 1;
  return async () => {
    const toMs = Date.now() + 1;
    await sleep(LONGEST_TICK_MS);
    return [fromMs, toMs];
  };
}

/** The worktree that an agent has. It outlives the spec, until `rm` has removed what it names. */
const WORKTREE = v.object({
  /** The checkout, or bare repository, that it was made from. */
  source: v.string(),
  /** The git folder that all of the repository's worktrees share. */
  repository: v.string(),
  /** The real path. */
  path: v.string(),
  branch: v.string(),
  /** The local branch that its work goes into. Null if it began at a tag or a commit. */
  base: v.nullable(v.string()),
  /** The commit after which its own work begins. */
  start: v.string(),
  /** tenure made them, and so may remove them. */
  ownsBranch: v.boolean(),
  ownsFolder: v.boolean(),
  /** Null while it is being made. `adminFolder` is its own folder in the repository. */
  made: v.nullable(v.object({ adminFolder: v.string(), period: PERIOD })),
  /** When `check` and `teardown` ran in it. */
  runs: v.array(PERIOD),
  /** The tag of the processes of a `check` or `teardown`, until they are known to have ended. */
  commandTag: v.optional(v.string()),
  /** What a merge that is under way must undo if it fails: commits, and the tree of the index. */
  merging: v.optional(
    v.object({
      head: v.string(),
      index: v.string(),
      work: v.string(),
      result: v.string(),
      aside: v.optional(v.string()),
    }),
  ),
  /** Set once all that it held is known to be elsewhere, with the commit that its branch was at. */
  removing: v.optional(v.object({ tip: v.nullable(v.string()), isSaved: v.boolean() })),
  /** The folders in which `rm` has saved its work. */
  saved: v.optional(v.array(v.string())),
  isTornDown: v.optional(v.boolean()),
});
export type WorktreeRecord = v.InferOutput<typeof WORKTREE>;

/** Its agent was unpublished. The spec is kept only for its `check` and `teardown`. */
const LEFT = v.object({
  spec: v.nullable(v.object({ path: v.string(), text: v.string() })),
  hasTeardown: v.boolean(),
});
export type Left = v.InferOutput<typeof LEFT>;

const FORMATS = { worktree: new StoredFormat(1, WORKTREE), left: new StoredFormat(1, LEFT) };

/** A file in the folder that holds all that is stored about the agent's worktree, or that folder. */
export function worktreeFile(site: Site, busId: string, ...name: string[]): string {
  return hostPath(site, 'worktrees', identityOf(site, busId), ...name);
}

/** The bus ids that may have a worktree. */
export function listWorktreeOwners(site: Site): string[] {
  return listFolder(hostPath(site, 'worktrees')).map((identity) => `${site.host}.${identity}`);
}

function read<T extends object>(format: StoredFormat<T>, path: string): T | undefined {
  const stored = format.read(path);
  if (stored === 'damaged')
    throw new TenureError('io', `${path} is damaged. If you remove it, tenure leaves the worktree to you.`);
  return stored === 'missing' ? undefined : stored;
}

export function readWorktree(site: Site, busId: string): WorktreeRecord | undefined {
  return read(FORMATS.worktree, worktreeFile(site, busId, 'worktree.json'));
}

/** Only under `withWorktreeLock`, like `forgetWorktree`. */
export function writeWorktree(site: Site, busId: string, record: WorktreeRecord): WorktreeRecord {
  replaceFile(worktreeFile(site, busId, 'worktree.json'), FORMATS.worktree.encode(record), { durable: true });
  return record;
}

export function forgetWorktree(site: Site, busId: string): void {
  removeStaged(worktreeFile(site, busId, 'worktree.json'));
}

export function readLeft(site: Site, busId: string): Left | undefined {
  return read(FORMATS.left, worktreeFile(site, busId, 'left.json'));
}

/** So that the next agent of this name is not given the work in silence. False if it has no worktree. */
export function markLeft(site: Site, busId: string, left: Left): boolean {
  if (!lstatIfPresent(worktreeFile(site, busId, 'worktree.json'))) return false;
  const path = worktreeFile(site, busId, 'left.json');
  // A repeat knows less, since the spec has gone.
  if (left.spec || !lstatIfPresent(path)) replaceFile(path, FORMATS.left.encode(left), { durable: true });
  return true;
}

export function forgetLeft(site: Site, busId: string): void {
  removeStaged(worktreeFile(site, busId, 'left.json'));
}

/** One at a time makes, merges or removes an agent's worktree. */
export function withWorktreeLock<T>(
  site: Site,
  busId: string,
  signal: AbortSignal,
  work: (lock: number) => Promise<T>,
): Promise<T> {
  const folder = worktreeFile(site, busId);
  const prepare = (): void => (ensureHostFolder(site), makeFolderDurably(folder));
  return withFolderLock(folder, { signal, prepare }, (lock) =>
    work(lock).finally(() => bestEffort(() => removeIfUnused(folder))),
  );
}

function removeIfUnused(folder: string): void {
  if (!lstatIfPresent(`${folder}/worktree.json`)) removeStaged(folder);
}
