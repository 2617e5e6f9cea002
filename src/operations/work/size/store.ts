import fs from 'node:fs';
import { dirname } from 'node:path';
import * as v from 'valibot';
import { ifPresent, tolerate } from '../../../base/errors.js';
import { replaceFile } from '../../../base/files.js';
import { StoredFormat } from '../../../base/json.js';
import { ensureHostFolder, hostPath, identityOf, type Site } from '../../../catalog/paths.js';
import { readWorktree, worktreeFile, type WorktreeRecord } from '../../../catalog/worktrees.js';

/** A worktree whose change can be measured. */
export interface Subject {
  site: Site;
  busId: string;
  record: WorktreeRecord;
  /** False for a plain workspace that happens to be a linked worktree. */
  isRecorded: boolean;
}

const MEASURE = v.object({
  /** What was measured, so that no figure passes to a later worktree or another base. */
  key: v.string(),
  /** When the last finished measure began. It gave a size or a problem. */
  atMs: v.nullable(v.number()),
  size: v.nullable(v.object({ files: v.number(), added: v.number(), removed: v.number() })),
  problem: v.nullable(v.string()),
  /** From and to when no other is begun: one is under way, or the last was slow. */
  pause: v.nullable(v.tuple([v.number(), v.number()])),
});
export type Measure = Omit<v.InferOutput<typeof MEASURE>, 'key'>;

const FORMAT = new StoredFormat(1, MEASURE);
export const UNMEASURED: Measure = { atMs: null, size: null, problem: null, pause: null };

function keyOf({ record: { path, base, start, made } }: Subject): string {
  return JSON.stringify([path, base, start, made?.period]);
}

function pathOf({ site, busId, isRecorded }: Subject): string {
  return isRecorded
    ? worktreeFile(site, busId, 'size.json')
    : hostPath(site, 'changes', `${identityOf(site, busId)}.json`);
}

export function readMeasure(subject: Subject): Measure {
  const stored = FORMAT.read(pathOf(subject));
  return typeof stored === 'string' || stored.key !== keyOf(subject) ? UNMEASURED : stored;
}

export function isRemoved({ site, busId, isRecorded }: Subject): boolean {
  if (!isRecorded) return false;
  const record = readWorktree(site, busId);
  return !record || !!record.removing;
}

/** It takes no lock, which would hold up a merge. So it looks for a removal before and after. */
export function updateMeasure(subject: Subject, change: (known: Measure) => Measure): void {
  if (isRemoved(subject)) return;
  const path = pathOf(subject);
  ensureHostFolder(subject.site, 'changes');
  const bytes = FORMAT.encode({ ...change(readMeasure(subject)), key: keyOf(subject) });
  ifPresent(() => replaceFile(path, bytes, { stagingFolder: hostPath(subject.site, 'changes') }));
  if (!isRemoved(subject)) return;
  fs.rmSync(path, { force: true });
  tolerate(['ENOENT', 'ENOTEMPTY'], () => fs.rmdirSync(dirname(path)));
}

/** For a change that is known to have made the figure wrong. */
export function forgetMeasure(site: Site, busId: string): void {
  fs.rmSync(worktreeFile(site, busId, 'size.json'), { force: true });
}
