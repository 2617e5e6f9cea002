import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { ifPresent } from '../../../base/errors.js';
import { makeFolder } from '../../../base/files.js';
import { listSome } from '../../../base/text.js';
import { removeStaged } from '../../../platform/remove-tree.js';
import { NO_HOOKS } from '../../../supervisor/worktree/git.js';
import { untrackedWork } from '../../../supervisor/worktree/untracked.js';
import { readable } from '../../gc/git/index-entries.js';
import { renderedFor } from '../find.js';
import type { HeldWorktree } from '../held.js';
import { MergeRefusal } from './result.js';

/* These make commits, and change no branch or index of anyone's. */

/** In the worktree's own git folder, so that settings which depend on the repository's place apply. */
export async function inScratch<T>(
  { record }: HeldWorktree,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  const folder = join(record.made?.adminFolder ?? record.repository, 'tenure-scratch');
  removeStaged(folder);
  makeFolder(folder);
  return work(folder).finally(() => removeStaged(folder));
}

/** Runs `work` with the variable that makes git use a copy of the worktree's index, which lies in `folder`'s `.git`. */
export function withIndexCopy<T>(
  held: HeldWorktree,
  work: (env: Record<string, string>, folder: string) => Promise<T>,
): Promise<T> {
  return inScratch(held, (folder) => {
    const [index, copy] = [join(folder, '../index'), join(folder, '.git/index')];
    makeFolder(dirname(copy));
    // git trusts an entry only if the file is older than the index.
    ifPresent(() => fs.cpSync(index, copy, { preserveTimestamps: true }));
    return work({ GIT_INDEX_FILE: copy }, folder);
  });
}

/** Gives `folder` a head of its own in the repository. git does not list it as a worktree. */
async function detachAt({ git, record }: HeldWorktree, folder: string, commit: string): Promise<void> {
  // For a repository that keeps its refs in a table.
  makeFolder(join(folder, '.git/reftable'));
  fs.writeFileSync(join(folder, '.git/commondir'), `${record.repository}\n`);
  fs.writeFileSync(join(folder, '.git/HEAD'), `${commit}\n`);
  await git.change(folder, [...NO_HOOKS, 'update-ref', '--no-deref', 'HEAD', commit]);
}

export interface Uncommitted {
  /** With one character for each byte. */
  untracked: string[];
  /** The tracked ones, and then those. */
  all: string[];
  /** Submodules and other repositories, whose changes no commit here can hold. */
  nested: string[];
}

export async function findUncommitted({ site, busId, git, record }: HeldWorktree): Promise<Uncommitted> {
  const words = [
    'status',
    '--porcelain=v2',
    '-z',
    '--no-renames',
    '--untracked-files=no',
    '--ignore-submodules=none',
  ];
  const changed = (await git.records(record.path, words)).map((line) => {
    const fields = line.split(' ');
    return {
      name: fields.slice(line.startsWith('u') ? 10 : 8).join(' '),
      isNested: /^S.M/.test(fields[2] ?? ''),
    };
  });
  const untracked = await untrackedWork(git, record.path, record, renderedFor(site, busId));
  const nested = [
    ...changed.flatMap(({ name, isNested }) => (isNested ? name : [])),
    ...untracked.filter((name) => name.endsWith('/')),
  ];
  return {
    untracked,
    all: [...changed.map(({ name }) => name), ...untracked].map(readable),
    nested: nested.map(readable),
  };
}

/** A commit of the files as they are, on top of `parent`. With `runsHooks`, the repository's hooks may refuse it. */
export function commitFiles(
  held: HeldWorktree,
  { untracked }: Uncommitted,
  { parent, message, runsHooks }: { parent: string; message: string; runsHooks: boolean },
): Promise<string> {
  const { git, record } = held;
  return withIndexCopy(held, async (env, folder) => {
    const whole = ['-c', 'core.splitIndex=false'];
    await git.call(record.path, [...whole, 'add', '--update'], { env });
    const input = Buffer.from(untracked.map((name) => `${name}\0`).join(''), 'latin1');
    await git.call(record.path, [...whole, 'update-index', '--no-split-index', '--add', '-z', '--stdin'], {
      env,
      input,
    });
    const tree = await git.text(record.path, [...whole, 'write-tree'], { env });
    if (tree === (await git.text(record.path, ['rev-parse', `${parent}^{tree}`]))) return parent;
    if (!runsHooks) return commitTree(held, tree, parent, message);

    await detachAt(held, folder, parent);
    const commit = ['commit', '--quiet', '--cleanup=whitespace', `--message=${message}`];
    await git.change(
      record.path,
      [...whole, `--git-dir=${folder}/.git`, `--work-tree=${record.path}`, ...commit],
      { mayBeCut: true },
    );
    return git.text(folder, ['rev-parse', 'HEAD']);
  });
}

export async function commitTree(
  { git, record }: HeldWorktree,
  tree: string,
  parent: string,
  message: string,
): Promise<string> {
  const signs =
    (await git.text(record.path, ['config', '--bool', 'commit.gpgSign'], { noCode: 1 })) === 'true';
  return git.text(record.path, ['commit-tree', ...(signs ? ['-S'] : []), '-p', parent, tree], {
    input: `${message.trim()}\n`,
  });
}

const NO_FILES = [
  'core.sparseCheckout=true',
  'core.sparseCheckoutCone=false',
  'index.sparse=false',
  'core.splitIndex=false',
];
const PLAIN_REBASE = ['rebase.updateRefs=false', 'rebase.rebaseMerges=false', 'rerere.enabled=false'];

/** Replays the commits from `fork` to `tip` on `onto`, in a checkout that holds no files and that git does not list. */
export function rebase(held: HeldWorktree, fork: string, tip: string, onto: string): Promise<string> {
  const { git } = held;
  return inScratch(held, async (folder) => {
    makeFolder(join(folder, '.git/info'));
    await detachAt(held, folder, tip);
    // These say how files are merged.
    fs.writeFileSync(join(folder, '.git/info/sparse-checkout'), '.gitattributes\n');
    const options = [...NO_HOOKS, ...[...NO_FILES, ...PLAIN_REBASE].flatMap((setting) => ['-c', setting])];
    await git.change(folder, [...options, 'reset', '--quiet', '--hard'], { mayBeCut: true });
    try {
      const words = [
        'rebase',
        '--quiet',
        '--merge',
        '--no-autostash',
        '--no-autosquash',
        '--onto',
        onto,
        fork,
      ];
      await git.change(folder, [...options, ...words], { mayBeCut: true });
    } catch (error) {
      const unmerged = git.signal.aborted ? [] : await git.records(folder, ['ls-files', '-z', '--unmerged']);
      const files = [...new Set(unmerged.map((line) => readable(line.slice(line.indexOf('\t') + 1))))];
      throw files.length > 0 ? new MergeRefusal('conflict', listSome(files, 10), files) : error;
    }
    return git.text(folder, ['rev-parse', 'HEAD']);
  });
}
