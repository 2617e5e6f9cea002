import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { bestEffort, errnoOf, errorOf, messageOf, TenureError } from '../../base/errors.js';
import { keepGroup, listFolder, lstatIfPresent, PRIVATE_FOLDER, temporaryName } from '../../base/files.js';
import { isAbandonedTemporary } from '../../platform/temporary-files.js';
import { composeContent, composeMode } from './content.js';
import { describeLoss, ownAfter } from './entries.js';
import { applyExclusion } from './exclude.js';
import type { MergeLog } from './json-merge.js';
import { ancestors, followLinks, readRegularFile, realWorkspace } from './paths.js';
import { Refusal } from './refusal.js';
import type { RenderPlan, Target } from './types.js';

/** A change that is ready, and needs no more disk space to be made or taken back. */
interface Staged {
  path: string;
  commit: () => void;
  undo: () => void;
}

/** What staging has put on the disk. */
interface Scratch {
  files: string[];
  folders: string[];
}

export interface ApplyOptions {
  /** Stores a file's bytes before something that tenure did not write is dropped from it. Gives the copy's path. */
  keepCopy: (path: string, bytes: Buffer) => string;
  /** Folders that need no search for a killed render's leftovers. Those searched now are added. */
  swept: Set<string>;
}

export interface Rendered {
  written: string[];
  warnings: string[];
  /** The ids of the JSON entries that are the agent's own now, by file. */
  ownEntries: Map<string, string[]>;
}

/** Carries out a plan: every file, or none. */
export function applyRender(plan: RenderPlan, { keepCopy, swept }: ApplyOptions): Rendered {
  for (const folder of plan.outputs.map(({ path }) => dirname(path))) {
    if (!swept.has(folder)) removeAbandonedScratch(folder);
    swept.add(folder);
  }
  const warnings = [...plan.warnings];
  const ownEntries = new Map(plan.ownEntries);
  const written = writeAll(plan, (target, before) => {
    const log: MergeLog = { added: [], dropped: [] };
    const bytes = composeContent(target, before, log);
    ownEntries.set(target.path, ownAfter(target, log));
    if (!before || before.equals(bytes)) return bytes;
    const loss = describeLoss(target, before, log);
    if (loss) warnings.push(`${loss}; the file as it was is ${keepCopy(target.path, before)}`);
    return bytes;
  });
  return { written, warnings, ownEntries };
}

type Compose = (target: Target, before: Buffer | undefined) => Buffer;

function writeAll({ workspace, writes, exclusion }: RenderPlan, compose: Compose): string[] {
  const scratch: Scratch = { files: [], folders: [] };
  const committed: Staged[] = [];
  const excluded: string[] = [];
  try {
    // A workspace that was removed since the plan must not be made again.
    if (writes.length > 0) realWorkspace(workspace);
    for (const staged of writes.flatMap((target) => stage(target, compose, scratch) ?? [])) {
      staged.commit();
      committed.push(staged);
    }
    // Files that git does not exclude could be committed, so this failing undoes them too.
    if (exclusion && applyExclusion(exclusion)) excluded.push(exclusion.path);
  } catch (error) {
    const stuck = committed.filter(({ undo }) => errorOf(undo) !== undefined).map(({ path }) => path);
    removeScratch(scratch);
    if (!(error instanceof Refusal) && errnoOf(error) === undefined) throw error;
    const outcome = stuck.length === 0 ? 'changed nothing' : `could not put back ${stuck.join(', ')}`;
    throw new TenureError('io', `render failed and ${outcome}: ${messageOf(error)}`);
  }
  removeScratch({ ...scratch, folders: [] });
  return [...committed.map(({ path }) => path), ...excluded];
}

/** Merges into the file as it is now: since the plan, an agent that shares it may have added its own part. */
function stage(target: Target, compose: Compose, scratch: Scratch): Staged | undefined {
  const { path } = target;
  if (followLinks(path) !== path) throw new Refusal(`A symlink has just appeared on the way to ${path}.`);
  const before = readRegularFile(path);
  const bytes = compose(target, before?.bytes);
  const mode = composeMode(target.edits, before);
  if (before?.bytes.equals(bytes)) {
    if (mode === before.mode) return undefined;
    return { path, commit: () => fs.chmodSync(path, mode), undo: () => fs.chmodSync(path, before.mode) };
  }

  createFolders(path, scratch);
  const fresh = scratchFile(path, scratch);
  fs.writeFileSync(fresh, bytes, { flag: 'wx', mode, flush: true });
  const commit = (): void => fs.renameSync(fresh, path);
  if (!before) return { path, commit, undo: () => fs.unlinkSync(path) };

  // The umask is for new files only.
  fs.chmodSync(fresh, mode);
  keepGroup(fresh, path);
  const backup = scratchFile(path, scratch);
  // Some file systems have no hard links.
  if (errorOf(() => fs.linkSync(path, backup))) fs.copyFileSync(path, backup);
  return { path, commit, undo: () => fs.renameSync(backup, path) };
}

function createFolders(path: string, scratch: Scratch): void {
  const missing: string[] = [];
  for (const folder of ancestors(path)) {
    if (lstatIfPresent(folder)) break;
    missing.unshift(folder);
  }
  for (const folder of missing) {
    fs.mkdirSync(folder, PRIVATE_FOLDER);
    scratch.folders.unshift(folder);
  }
}

function scratchFile(beside: string, scratch: Scratch): string {
  const path = join(dirname(beside), temporaryName());
  scratch.files.push(path);
  return path;
}

/** What a render that was killed has left. It stays for the next one if it cannot be removed now. */
function removeAbandonedScratch(folder: string): void {
  bestEffort(() => {
    for (const name of listFolder(folder).filter(isAbandonedTemporary)) fs.unlinkSync(join(folder, name));
  });
}

function removeScratch({ files, folders }: Scratch): void {
  for (const path of files) bestEffort(() => fs.unlinkSync(path));
  for (const path of folders) bestEffort(() => fs.rmdirSync(path));
}
