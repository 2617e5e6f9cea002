import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { TenureError } from '../../../base/errors.js';
import {
  listFolder,
  makeFolder,
  makeFolderDurably,
  randomName,
  syncFolder,
  withDescriptor,
  writeDurably,
  writeFile,
} from '../../../base/files.js';
import { lastLines, shellQuote } from '../../../base/text.js';
import { DISCARDED, NOTE_NAME, SCRIPT_NAME } from '../../../catalog/discarded.js';
import { hostPath, identityOf } from '../../../catalog/paths.js';
import { worktreeFile } from '../../../catalog/worktrees.js';
import { removeStaged } from '../../../platform/remove-tree.js';
import { runStep } from '../../../platform/run-step.js';
import { NO_HOOKS } from '../../../supervisor/worktree/git.js';
import { markerOf } from '../../gc/artifacts.js';
import { bytesOf, type RawName, readable } from '../../gc/git/index-entries.js';
import type { HeldWorktree } from '../held.js';
import { withIndexCopy } from '../merge/commits.js';
import type { Assessment } from './assess.js';

const AS_TENURE = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'tenure'],
    [`GIT_${role}_EMAIL`, 'tenure@localhost'],
  ]),
) as Record<string, string>;

/** Saves all that would be lost: the files but for generated folders, the index, the submodules and the commits. Gives the folder. */
export function saveAll(held: HeldWorktree, assessment: Assessment): Promise<string> {
  const { record, git } = held;
  const { worktree, isThere, tip } = assessment;
  const ref = `refs/tenure/discarded/${randomName()}`;
  return inNewFolder(held, ref, async (folder) => {
    const head = worktree?.head ?? tip ?? record.start;
    if (isThere)
      await archive(held, record.path, await keptNames(held, assessment, ''), join(folder, 'files.tar'));
    const own =
      worktree &&
      listFolder(worktree.adminFolder).filter((name) => /^(index|sharedindex\..*|modules)$/.test(name));
    if (worktree && own) await archive(held, worktree.adminFolder, own, join(folder, 'git.tar'), true);
    await git.change(record.repository, [
      ...NO_HOOKS,
      'update-ref',
      ref,
      await keeperCommit(held, assessment, head),
    ]);

    const lines = [
      '# Brings a discarded worktree back. Where its folder or branch is taken by now, the name gets -restored.',
      `path=${shellQuote(record.path)} branch=${shellQuote(record.branch)} repository=${shellQuote(record.repository)}`,
      'while [ -e "$path" ]; do path=$path-restored; done',
      'while git --git-dir="$repository" show-ref --quiet --verify "refs/heads/$branch"; do branch=$branch-restored; done',
      `git --git-dir="$repository" worktree add --quiet ${isThere ? '--no-checkout ' : ''}-b "$branch" "$path" ${head}`,
      tip !== null && tip !== head && `git --git-dir="$repository" branch "$branch-tip" ${tip}`,
      isThere && 'tar -xpf "$saved/files.tar" -C "$path"',
      worktree && 'tar -xpf "$saved/git.tar" -C "$(git -C "$path" rev-parse --absolute-git-dir)"',
      `printf 'restored %s, on the branch %s\\n' "$path" "$branch"`,
      tip !== null &&
        tip !== head &&
        `printf 'It was not on its own branch, whose commits are on %s-tip\\n' "$branch"`,
    ];
    return lines.filter(Boolean).join('\n');
  });
}

export function saveByProducts(held: HeldWorktree, names: RawName[]): Promise<string> {
  return inNewFolder(held, null, async (folder) => {
    await archive(held, held.record.path, names, join(folder, 'files.tar'));
    const target = shellQuote(`${held.record.path}-restored`);
    return `mkdir -p ${target}\ntar -xvpkf "$saved/files.tar" -C ${target}`;
  });
}

/** The folder appears whole, and on the disk, or not at all. `fill` gives the script that undoes the removal. */
async function inNewFolder(
  { site, busId, record }: HeldWorktree,
  ref: string | null,
  fill: (folder: string) => Promise<string>,
): Promise<string> {
  const staged = worktreeFile(site, busId, 'saving');
  const atMs = Date.now();
  const folder = hostPath(
    site,
    'discarded',
    `${identityOf(site, busId)}-${new Date(atMs).toISOString().replace(/[-:.]/g, '')}`,
  );
  removeStaged(staged);
  makeFolder(staged);
  try {
    writeDurably(join(staged, SCRIPT_NAME), `set -e\nsaved=$(dirname -- "$0")\n${await fill(staged)}\n`);
    writeDurably(
      join(staged, NOTE_NAME),
      DISCARDED.encode({ agent: busId, atMs, repository: record.repository, ref }),
    );
    syncFolder(staged);
    makeFolderDurably(dirname(folder));
    fs.renameSync(staged, folder);
    syncFolder(dirname(folder));
    return folder;
  } finally {
    removeStaged(staged);
  }
}

/** All below `prefix`, folders first, but for git's own file and what a tool can make again. */
async function keptNames(held: HeldWorktree, assessment: Assessment, prefix: RawName): Promise<RawName[]> {
  const { git, record } = held;
  const isGenerated = async (name: RawName): Promise<boolean> => {
    const path = join(record.path, readable(name));
    if (markerOf(path) === undefined) return false;
    const tracked = await git.records(record.path, [
      '--literal-pathspecs',
      'ls-files',
      '-z',
      '--',
      readable(name),
    ]);
    return tracked.length === 0 && (await assessment.edits.blockersOf(path)).length === 0;
  };
  const found: RawName[][] = [];
  for (const child of fs.readdirSync(bytesOf(record.path, prefix), 'latin1')) {
    const name = prefix + child;
    const stat = fs.lstatSync(bytesOf(record.path, name));
    if (name === '.git' || stat.isSocket() || (stat.isDirectory() && (await isGenerated(name)))) continue;
    found.push([name], stat.isDirectory() ? await keptNames(held, assessment, `${name}/`) : []);
  }
  return found.flat();
}

async function archive(
  { git }: HeldWorktree,
  root: string,
  names: RawName[],
  path: string,
  isDeep = false,
): Promise<void> {
  const list = `${path}.names`;
  writeFile(list, Buffer.from(names.map((name) => `./${name}\0`).join(''), 'latin1'));
  writeFile(path, '');
  const words = [
    'tar',
    '--force-local',
    '--sparse',
    '-cf',
    path,
    ...(isDeep ? [] : ['--no-recursion']),
    '--null',
    '-T',
    list,
  ];
  // Not the caller's variables, among which TAR_OPTIONS could leave files out.
  const environment = { PATH: git.environment.get('PATH') };
  const { code, output } = await runStep(words, {
    cwd: root,
    environment,
    locks: git.locks,
    signal: git.signal,
  });
  if (code !== 0)
    throw new TenureError('io', `${root} cannot be saved, so it was kept: ${lastLines(output)}`);
  withDescriptor(path, 'r', fs.fsyncSync);
  fs.unlinkSync(list);
}

/** A commit that leads to all that the worktree's head, reflog, own refs and index do, so that git's gc keeps it. */
async function keeperCommit(
  held: HeldWorktree,
  { worktree, tip }: Assessment,
  head: string,
): Promise<string> {
  const { git, record } = held;
  const commits = [head, ...(tip === null ? [] : [tip])];
  let tree = `${head}^{tree}`;
  if (worktree) {
    const ask = async (...words: string[]): Promise<string[]> =>
      (await git.text(worktree.adminFolder, words)).split('\n').filter(Boolean);
    commits.push(...(await ask('rev-list', '--walk-reflogs', 'HEAD', '--')));
    commits.push(...(await ask('rev-list', '--no-walk', '--glob=refs/worktree', 'HEAD', '--')));
    // An index with a conflict has no tree, and all of its sides are in commits.
    if ((await ask('ls-files', '--unmerged')).length === 0)
      tree = await withIndexCopy(held, (env) => git.text(worktree.adminFolder, ['write-tree'], { env }));
  }
  const parents = [...new Set(commits)].flatMap((commit) => ['-p', commit]);
  return git.text(record.repository, ['commit-tree', ...parents, tree], {
    env: AS_TENURE,
    input: `Discarded work of ${held.busId}\n`,
  });
}
