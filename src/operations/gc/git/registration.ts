import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ifPresent, TenureError, tolerate } from '../../../base/errors.js';
import { listFolder, lstatIfPresent } from '../../../base/files.js';
import { onePerOwner, remembered } from '../../../base/memory.js';
import { shellCommand } from '../../../base/text.js';
import { type DeletionBlocker, retained, unknown } from '../../../catalog/deletion/blocker.js';
import { TreeMeter } from '../../../catalog/deletion/measure-tree.js';
import { isInside } from '../../../supervisor/render/paths.js';
import { folderInUseBlockers } from '../holders/folders-in-use.js';
import { identityOf, type RecordJudgement } from '../owner.js';
import type { Survey } from '../survey.js';
import { askGit, gitAgrees, gitLines } from './ask.js';
import type { Repository } from './repository.js';
import { hasGitFile, leftBehindBlockers, readHead, refKeeping, stateBlockers, unkeptHead } from './state.js';
import { moduleBlockers } from './submodules.js';

interface Registration {
  head: string;
  keeper: string | undefined;
  blockers: DeletionBlocker[];
}

/** Each registration is asked about again by every other that the same prune would take. */
const judged = onePerOwner(() => new Map<string, Promise<Registration>>());

/** What git still knows of a worktree whose folder is gone. */
export async function judgeRegistration(survey: Survey, path: string): Promise<RecordJudgement | undefined> {
  const repository = (await survey.repositories()).find((one) => one.registrations().has(path));
  const adminFolder = repository?.registrations().get(path);
  if (!repository || adminFolder === undefined) return undefined;
  const judge = (folder: string, admin: string): Promise<Registration> =>
    remembered(judged(repository), admin, () => judgeAlone(survey, repository, folder, admin));

  const { head, keeper, blockers: own } = await judge(path, adminFolder);
  const blockers = [...own];
  const folders = new Map([...repository.registrations()].map(([folder, admin]) => [admin, folder]));
  const takesAlso: string[] = [];
  for (const other of own.length === 0 ? await repository.prunable() : []) {
    const folder = folders.get(other);
    if (folder === undefined || (await judge(folder, other)).blockers.length > 0)
      blockers.push(retained(`git worktree prune would also take the registration of ${folder ?? other}`));
    else if (folder !== path) takesAlso.push(folder);
  }
  const git = ['git', `--git-dir=${repository.gitFolder}`, 'worktree'];
  return {
    summary: `registration of a worktree whose folder is gone; its commits stay on ${keeper}`,
    blockers,
    recovery: shellCommand(...git, 'add', '--detach', path, head),
    action: shellCommand(...git, 'prune'),
    gitHead: head,
    bytes: (await new TreeMeter().measure(adminFolder)).bytes,
    identity: identityOf(fs.lstatSync(adminFolder, { bigint: true }), head),
    storedIn: adminFolder,
    takesAlso,
    async remove() {
      await askGit(repository, ['worktree', 'prune'], { mustFinish: true });
      if (lstatIfPresent(adminFolder)) throw new TenureError('io', `git worktree prune left ${adminFolder}.`);
    },
  };
}

async function judgeAlone(
  survey: Survey,
  repository: Repository,
  path: string,
  adminFolder: string,
): Promise<Registration> {
  const { head, branch } = await readHead(adminFolder);
  const worktree = { path, repository: repository.gitFolder, adminFolder, head, branch };
  const keeper = await refKeeping(worktree);
  const blockers = [...(await stateBlockers(adminFolder)), ...moduleBlockers(adminFolder)];
  if (blockers.length === 0 && !(await repository.prunable()).includes(adminFolder))
    blockers.push(unknown('its folder cannot be found, but git does not call it prunable'));
  if (keeper === undefined) blockers.push(unkeptHead(repository.folder, 'NAME', head));
  blockers.push(...(await leftBehindBlockers(worktree)));
  const hasIndex = lstatIfPresent(join(adminFolder, 'index')) !== undefined;
  const compare = ['diff-index', '--cached', '--quiet', 'HEAD', '--'];
  if (hasIndex && !(await gitAgrees({ gitFolder: adminFolder }, compare)))
    blockers.push(retained('its index holds changes that were never committed'));
  const renamed = findRenamed(path, adminFolder);
  if (renamed !== undefined)
    blockers.push(
      retained(
        `its folder is now ${renamed}; to tell git: ${shellCommand('git', '-C', renamed, 'worktree', 'repair')}`,
      ),
    );
  const doubt = await doubtThatDeleted(path, adminFolder);
  if (doubt !== undefined) blockers.push(unknown(doubt));
  // A folder that was moved elsewhere needs its registration, and nothing tells it from one that was deleted.
  if (blockers.length === 0 && !survey.options.acceptUnproven)
    blockers.push(
      retained('its folder may only have been moved or unmounted; if it was deleted, add --accept-unproven'),
    );
  const wanted = survey.foldersInUse().filter(({ folder }) => isInside(path, `${folder}/`));
  blockers.push(...folderInUseBlockers(wanted, path));
  return { head, keeper, blockers };
}

/** A folder beside `path` that still uses this registration. After a prune, git could not repair it. */
function findRenamed(path: string, adminFolder: string): string | undefined {
  const usesIt = (folder: string): boolean =>
    hasGitFile(folder) &&
    resolve(folder, fs.readFileSync(join(folder, '.git'), 'utf8').replace(/^gitdir: |\r?\n$/g, '')) ===
      adminFolder;
  // A folder that this user may not enter is not one that they renamed.
  return listFolder(dirname(path))
    .map((name) => join(dirname(path), name))
    .find((folder) => tolerate(['EACCES', 'ELOOP'], () => usesIt(folder)));
}

/** To git, a folder on a disk that is not mounted looks the same as one that was deleted. */
async function doubtThatDeleted(path: string, adminFolder: string): Promise<string | undefined> {
  if (lstatIfPresent(path)) return 'its folder is still there';
  const doubt = (sign: string): string =>
    `it may be on a missing mount: ${sign}; if it was deleted: ${shellCommand('git', `--git-dir=${dirname(dirname(adminFolder))}`, 'worktree', 'remove', path)}`;
  const parent = ifPresent(() => fs.statSync(dirname(path), { bigint: true }));
  if (!parent) return doubt(`${dirname(path)} is gone too`);
  // The index notes the low 32 bits of the device that each file was on.
  const lines = await gitLines({ gitFolder: adminFolder }, ['ls-files', '--debug']);
  const devices = new Set(lines.flatMap((line) => /^ {2}dev: ([1-9]\d*)\t/.exec(line)?.[1] ?? []));
  return devices.size === 0 || devices.has(String(BigInt.asUintN(32, parent.dev)))
    ? undefined
    : doubt(`its files were on another device than ${dirname(path)} is`);
}
