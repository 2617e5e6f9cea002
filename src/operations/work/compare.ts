import fs from 'node:fs';
import { join } from 'node:path';
import { TenureError } from '../../base/errors.js';
import { lstatIfPresent } from '../../base/files.js';
import { compareText } from '../../base/text.js';
import type { Site } from '../../catalog/paths.js';
import type { WorktreeRecord } from '../../catalog/worktrees.js';
import type { Git } from '../../supervisor/worktree/git.js';
import { untrackedWork } from '../../supervisor/worktree/untracked.js';
import { readable } from '../gc/git/index-entries.js';
import { renderedFor } from './find.js';
import { forkPoint } from './fork-point.js';
import { type PrivateGit, withPrivateIndex } from './private-index.js';

const ATTEMPTS = 3;
const CHUNK_BYTES = 256 * 1024;

/** Each of these overrides a setting that a user may have. */
const DIFF = [
  ...['diff.autoRefreshIndex=true', 'diff.suppressBlankEmpty=false', 'core.quotePath=false'].flatMap(
    (setting) => ['-c', setting],
  ),
  ...'diff --no-ext-diff --no-textconv --no-color --no-relative --src-prefix=a/ --dst-prefix=b/'.split(' '),
  ...'--find-renames -l1000 -O/dev/null --diff-algorithm=myers --inter-hunk-context=0'.split(' '),
  ...'--submodule=short --ignore-submodules=none --raw --numstat -z'.split(' '),
];

const PATCH_FLAGS = { none: [], readable: ['-U3'], exact: ['-U3', '--binary'] };

export interface ChangedFile {
  path: string;
  /** `repository`: a folder with a git repository of its own, which no patch can hold. */
  change: 'added' | 'modified' | 'deleted' | 'renamed' | 'repository';
  /** Its path before it was renamed. */
  from: string | null;
  /** Lines. Null for a binary file or a repository. */
  added: number | null;
  removed: number | null;
}

const CHANGES: Record<string, ChangedFile['change']> = { A: 'added', D: 'deleted', R: 'renamed' };

export interface Comparison {
  forkPoint: string;
  files: ChangedFile[];
  /** The patch is in an unlinked file, from `start` on. The caller closes it. */
  patch: { fd: number; start: number; bytes: number };
}

/** Compares a worktree as it is now with its fork point. */
export async function compare(
  site: Site,
  busId: string,
  record: WorktreeRecord,
  git: Git,
  patch: keyof typeof PATCH_FLAGS,
): Promise<Comparison> {
  const adminFolder = record.made?.adminFolder;
  if (adminFolder === undefined) throw new TenureError('not-found', `${record.path} is still being made.`);
  for (let attempt = 1; ; attempt += 1) {
    try {
      return await withPrivateIndex(site, git, adminFolder, async (own) => {
        const [start, repositories] = await settled(
          startOfWork(own, record, adminFolder),
          addUntracked(own, site, busId, record),
        );
        const output = join(own.scratch, 'diff');
        await own.call(record.path, [...DIFF, ...PATCH_FLAGS[patch], `--output=${output}`, start, '--']);
        return readOutput(output, start, repositories);
      });
    } catch (error) {
      // git gives up if the agent removes a file that it was about to read.
      if (attempt === ATTEMPTS || git.signal.aborted) throw error;
    }
  }
}

/** Waits for both even if one fails, so that no git still writes when its folder is removed. */
async function settled<A, B>(a: Promise<A>, b: Promise<B>): Promise<[A, B]> {
  await Promise.allSettled([a, b]);
  return [await a, await b];
}

/** While the base is being merged in, the files hold its new commits although the head does not. */
async function startOfWork(git: Git, record: WorktreeRecord, adminFolder: string): Promise<string> {
  const ofHead = await forkPoint(git, record, 'HEAD');
  if (!lstatIfPresent(join(adminFolder, 'MERGE_HEAD'))) return ofHead;
  const ofMerged = await forkPoint(git, record, 'MERGE_HEAD');
  return (await git.isAncestor(record.path, ofHead, ofMerged)) ? ofMerged : ofHead;
}

/**
 * Lists each new file as an empty one that has changed since, which stores no object. `git add -N` would take
 * time by the square of their number. Gives the nested repositories, which cannot be listed so.
 */
async function addUntracked(
  git: PrivateGit,
  site: Site,
  busId: string,
  record: WorktreeRecord,
): Promise<string[]> {
  const names = await untrackedWork(git, record.path, record, renderedFor(site, busId));
  const files = names.filter((name) => !name.endsWith('/'));
  if (files.length > 0) {
    const empty = await git.text(record.path, ['hash-object', '--stdin']);
    const input = Buffer.from(files.map((name) => `100644 ${empty}\t${name}\0`).join(''), 'latin1');
    await git.call(record.path, ['update-index', '-z', '--index-info'], { input });
  }
  return names.filter((name) => name.endsWith('/')).map(readable);
}

function readOutput(path: string, start: string, repositories: string[]): Comparison {
  const fd = fs.openSync(path, 'r');
  try {
    const list = readList(fd);
    const nested = repositories.map((path): ChangedFile => ({
      path,
      change: 'repository',
      from: null,
      added: null,
      removed: null,
    }));
    const files = [...parseList(list.toString('latin1')), ...nested].sort((a, b) =>
      compareText(a.path, b.path),
    );
    const patch = { fd, start: list.length, bytes: fs.fstatSync(fd).size - list.length };
    return { forkPoint: start, files, patch };
  } catch (error) {
    fs.closeSync(fd);
    throw error;
  }
}

/** The records before the patch. An empty one ends them. */
function readList(fd: number): Buffer {
  const chunks: Buffer[] = [];
  for (;;) {
    const room = Buffer.allocUnsafe(CHUNK_BYTES);
    const chunk = room.subarray(0, fs.readSync(fd, room));
    const isAtSeam = chunk[0] === 0 && (chunks.at(-1)?.at(-1) ?? 0) === 0;
    const pair = chunk.indexOf('\0\0');
    const end = isAtSeam ? 1 : pair === -1 ? undefined : pair + 2;
    chunks.push(chunk.subarray(0, end));
    if (end !== undefined || chunk.length === 0) return Buffer.concat(chunks);
  }
}

/** First come the records of `--raw`, then those of `--numstat`. */
function parseList(list: string): ChangedFile[] {
  const records = list.split('\0').values();
  const next = (): string => records.next().value ?? '';
  const files = new Map<string, ChangedFile>();
  for (let record = next(); record !== ''; record = next()) {
    if (record.startsWith(':')) {
      const change = CHANGES[record.charAt(record.lastIndexOf(' ') + 1)] ?? 'modified';
      const from = change === 'renamed' ? next() : null;
      const path = next();
      files.set(path, { path: readable(path), change, from: from && readable(from), added: 0, removed: 0 });
      continue;
    }
    const [, added, removed, path] = /^(\S+)\t(\S+)\t(.*)$/s.exec(record) ?? [];
    const file = files.get(path || (next(), next()));
    if (!file) continue;
    file.added = added === '-' ? null : Number(added);
    file.removed = removed === '-' ? null : Number(removed);
  }
  return [...files.values()];
}

export interface ChangeSize {
  files: number;
  /** Lines. */
  added: number;
  removed: number;
}

export function sizeOf(files: ChangedFile[]): ChangeSize {
  const sum = (key: 'added' | 'removed'): number => files.reduce((all, file) => all + (file[key] ?? 0), 0);
  return { files: files.length, added: sum('added'), removed: sum('removed') };
}
