import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { join } from 'node:path';
import { lstatIfPresent } from '../../base/files.js';
import type { OnNode } from '../../base/result.js';
import { throwIfAborted } from '../../base/time.js';
import { readWorktree, type WorktreeRecord } from '../../catalog/worktrees.js';
import { toEnvironment } from '../../spec/expand.js';
import { Git } from '../../supervisor/worktree/git.js';
import { AGENT } from '../table/common-fields.js';
import { listener, toggle } from '../table/fields.js';
import { defineOperation } from '../table/operation.js';
import { declaredWorkspace, unrecordedWorktree } from './checkout.js';
import { type ChangedFile, type ChangeSize, compare, type Comparison, sizeOf } from './compare.js';
import { findWorker, requireWorktree, type Worker } from './find.js';

const LONGEST_PATCH_BYTES = 16 * 1024 * 1024;
const CHUNK_BYTES = 256 * 1024;

export interface Diff extends OnNode {
  status: 'ok';
  busId: string;
  workspace: string;
  branch: string;
  /** The branch that its work goes into. Null if it began at a tag or a commit. */
  base: string | null;
  /** The commit that the patch applies to. */
  forkPoint: string;
  /** A rebase is unfinished, so the commits that it has yet to repeat are missing. */
  isRebasing: boolean;
  size: ChangeSize;
  files: ChangedFile[];
  /** Read as UTF-8. Null with `stat` or `onPatch`, and above 16 MiB. */
  patch: string | null;
  /** Its exact bytes, only if they are not UTF-8. */
  patchBase64?: string;
  /** Null with `stat`. */
  patchBytes: number | null;
}

export default defineOperation({
  summary: 'Show all that an agent has changed, committed or not',
  effect: 'reads',
  onCluster: { nodeOf: 'id' },
  input: {
    id: AGENT,
    stat: toggle('Only list the files, with the lines added and removed'),
    omitBinary: toggle('Only name binary files in the patch, which git then cannot apply'),
  },
  events: {
    onPatch: listener<[bytes: Buffer]>('Gets the exact patch, of any size, in pieces, and is waited for'),
  },

  async run({ id, stat, omitBinary }, { site: asked, environment, signal, events }): Promise<Diff> {
    const worker = await findWorker(asked, id);
    const { site, busId } = worker;
    const git = new Git(toEnvironment(environment), signal);
    const record = worktreeOf(worker, environment.HOME);
    const form = stat ? 'none' : omitBinary ? 'readable' : 'exact';
    const { forkPoint, files, patch } = await compare(site, busId, record, git, form);
    try {
      const { onPatch } = events;
      for (let sent = 0; onPatch && sent < patch.bytes; sent += CHUNK_BYTES) {
        await onPatch(readPatch(patch, sent, CHUNK_BYTES));
        throwIfAborted(signal);
      }
      const isWanted = !stat && !onPatch && patch.bytes <= LONGEST_PATCH_BYTES;
      const bytes = isWanted ? readPatch(patch, 0, patch.bytes) : undefined;
      return {
        status: 'ok',
        busId,
        workspace: record.path,
        branch: record.branch,
        base: record.base,
        forkPoint,
        isRebasing: ['rebase-merge', 'rebase-apply'].some(
          (name) => record.made && lstatIfPresent(join(record.made.adminFolder, name)),
        ),
        size: sizeOf(files),
        files,
        patch: bytes?.toString() ?? null,
        ...(bytes && !isUtf8(bytes) && { patchBase64: bytes.toString('base64') }),
        patchBytes: stat ? null : patch.bytes,
      };
    } finally {
      fs.closeSync(patch.fd);
    }
  },
});

function worktreeOf(worker: Worker, home: string | undefined): WorktreeRecord {
  const { site, busId, declarations } = worker;
  const spec = declarations.specStatusOf(busId, site.host);
  const isPlain = spec.kind === 'valid' && !spec.agent.workspace?.worktree && !readWorktree(site, busId);
  const workspace = isPlain ? declaredWorkspace(site, spec, home) : null;
  return (workspace === null ? undefined : unrecordedWorktree(workspace)) ?? requireWorktree(worker);
}

function readPatch({ fd, start }: Comparison['patch'], offset: number, most: number): Buffer {
  const room = Buffer.allocUnsafe(most);
  return room.subarray(0, fs.readSync(fd, room, 0, most, start + offset));
}
