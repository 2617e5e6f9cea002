import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bestEffort, tolerate } from '../../base/errors.js';
import { listFolder, PRIVATE_FOLDER, temporaryName, withDescriptor, writeFile } from '../../base/files.js';
import { ensureHostFolder, hostPath, type Site } from '../../catalog/paths.js';
import { removeStaged } from '../../platform/remove-tree.js';
import { isAbandonedTemporary } from '../../platform/temporary-files.js';
import { type CallOptions, Git, NO_HOOKS } from '../../supervisor/worktree/git.js';

/** With these, writing the copy writes nothing into the repository, and every file is looked at. */
const SETTINGS = ['core.splitIndex=false', 'index.sparse=false', 'core.ignoreStat=false'];
const OPTIONS = [...NO_HOOKS, ...SETTINGS.flatMap((setting) => ['-c', setting])];

/** git with a copy of a worktree's index, so that the agent's own git meets no lock and no change. */
export class PrivateGit extends Git {
  constructor(
    { environment, signal }: Git,
    /** Holds the copy, and goes with it. */
    readonly scratch: string,
  ) {
    super(environment, signal);
  }

  override call(folder: string, words: string[], options?: CallOptions): ReturnType<Git['call']> {
    const env = { GIT_INDEX_FILE: join(this.scratch, 'index'), GIT_DIFF_OPTS: '' };
    const abortable = { ...options, env, signal: this.signal };
    return super.call(folder, [...OPTIONS, ...words], abortable);
  }
}

export async function withPrivateIndex<T>(
  site: Site,
  git: Git,
  adminFolder: string,
  work: (git: PrivateGit) => Promise<T>,
): Promise<T> {
  const scratch = makeScratch(site);
  try {
    copyIndex(join(adminFolder, 'index'), join(scratch, 'index'));
    return await work(new PrivateGit(git, scratch));
  } finally {
    removeStaged(scratch);
  }
}

/** In the catalog if it can be written, since the temporary folder is often memory. */
function makeScratch(site: Site): string {
  const inCatalog = tolerate(['EROFS', 'EACCES', 'EPERM', 'ENOSPC'], () => {
    ensureHostFolder(site, 'changes');
    const parent = hostPath(site, 'changes');
    for (const name of listFolder(parent).filter(isAbandonedTemporary))
      bestEffort(() => removeStaged(join(parent, name)));
    const path = join(parent, temporaryName());
    fs.mkdirSync(path, PRIVATE_FOLDER);
    return path;
  });
  return inCatalog ?? fs.mkdtempSync(join(tmpdir(), 'tenure-diff-'));
}

/** git rereads each file that is as new as the index, so a copy with a later time would hide an edit. */
function copyIndex(from: string, to: string): void {
  withDescriptor(from, 'r', (fd) => {
    const seconds = Math.floor(fs.fstatSync(fd).mtimeMs / 1000);
    writeFile(to, fs.readFileSync(fd));
    fs.utimesSync(to, seconds, seconds);
  });
}
