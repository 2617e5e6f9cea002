import { basename, dirname, join } from 'node:path';
import { TenureError } from '../../base/errors.js';
import { lstatIfPresent, makeFolder, realPathIfPresent } from '../../base/files.js';
import { addWorktree, findCheckout, runGit } from '../../supervisor/render/git.js';
import { Refusal } from '../../supervisor/render/refusal.js';

export interface PlannedWorktree {
  /** The checkout that the command runs in. */
  checkout: string;
  /** The repository's main checkout. */
  main: string;
  path: string;
  branch: string;
  /** An earlier run of the same command has made it. */
  exists: boolean;
}

/** Works out where an agent's worktree goes: beside the main checkout, so that no tool finds it inside. */
export function planWorktree(folder: string, identity: string, branch: string): Promise<PlannedWorktree> {
  return refusalsAsErrors(async () => {
    const checkout = findCheckout(join(folder, '.git'));
    if (checkout === undefined)
      throw new TenureError('usage', `--worktree needs a git checkout, and ${folder} is in none.`);
    if (branch.startsWith('-'))
      throw new TenureError('usage', `${JSON.stringify(branch)} cannot name a branch.`);
    const listed = (await runGit(checkout, ['worktree', 'list', '--porcelain', '-z']))
      .split('\0\0')
      .map((entry) => entry.split('\0'));
    const main = listed[0]?.[0]?.slice('worktree '.length) ?? checkout;
    const parent = join(dirname(main), `${basename(main)}.worktrees`);
    const path = join(realPathIfPresent(parent) ?? parent, identity);

    const isThere = lstatIfPresent(path) !== undefined;
    const exists =
      isThere &&
      listed.some(
        (lines) => lines[0] === `worktree ${path}` && lines.includes(`branch refs/heads/${branch}`),
      );
    if (isThere && !exists)
      throw new TenureError(
        'already-exists',
        `${path} is there already, and is no worktree of the branch ${branch}. Choose another --name.`,
      );
    return { checkout, main, path, branch, exists };
  });
}

export async function makeWorktree({ checkout, path, branch, exists }: PlannedWorktree): Promise<void> {
  if (exists) return;
  makeFolder(dirname(path));
  await refusalsAsErrors(() => addWorktree(checkout, path, branch));
}

async function refusalsAsErrors<T>(action: () => Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    throw error instanceof Refusal ? new TenureError('io', error.message) : error;
  }
}
