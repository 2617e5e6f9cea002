import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { ifPresent } from '../../base/errors.js';
import { listFolder, makeFolderDurably } from '../../base/files.js';
import type { Site } from '../../catalog/paths.js';
import { placeAssets } from '../../lifecycle/assets.js';
import type { WaitOptions } from '../../lifecycle/drain.js';
import { retire, type RetireResult } from '../../lifecycle/retire.js';
import type { UnpublishResult } from '../../lifecycle/unpublish-result.js';
import { type PackedFile, unpack } from '../store/files.js';
import { advance, retireHere, specPathOf } from './mirror.js';

/* The two ends of a move. */

const CARRIED = ['resources', 'status'];
const MOST_CARRIED_BYTES = 64 * 1024 * 1024;

export interface Luggage {
  files: PackedFile[];
  /** Paths on the old node: links, special files, and what is over the limit. */
  leftBehind: string[];
}

/** Ends the agent on this node, with the proof of an unpublish. */
export async function evict(
  site: Site,
  busId: string,
  index: number,
  options: WaitOptions,
): Promise<RetireResult | UnpublishResult | { status: 'superseded' }> {
  const retired = await retireHere(site, busId, index);
  if (retired === 'superseded') return { status: retired };
  // With no spec left, any that appears is a later version, and must not be retired.
  const expectSha256 = retired.sha256 ?? '0'.repeat(64);
  return retire({ ...site, ...options, id: busId, expectSha256, unpublish: true });
}

/** Its mail, context, links and presence. They stay here too. */
export function packSeat(site: Site, busId: string): Luggage {
  const seat = dirname(specPathOf(site, busId));
  const luggage: Luggage = { files: [], leftBehind: [] };
  let roomBytes = MOST_CARRIED_BYTES;
  const add = (path: string): void => {
    const stat = ifPresent(() => fs.lstatSync(join(seat, path)));
    if (stat?.isDirectory()) {
      luggage.files.push({ path, file: null });
      // The inbox first, since unread mail matters most.
      const names = listFolder(join(seat, path)).sort(
        (a, b) => Number(b === 'inbox') - Number(a === 'inbox'),
      );
      for (const name of names) add(join(path, name));
    } else if (stat?.isFile() && stat.size <= roomBytes) {
      roomBytes -= stat.size;
      const base64 = fs.readFileSync(join(seat, path), 'base64');
      luggage.files.push({ path, file: { base64, mode: stat.mode & 0o777 } });
    } else if (stat) luggage.leftBehind.push(join(seat, path));
  };
  CARRIED.forEach(add);
  return luggage;
}

/** Before the variable names this node. A mover that was paused until after that writes nothing. */
export function unpackSeat(site: Site, busId: string, index: number, files: PackedFile[]): Promise<void> {
  const seat = dirname(specPathOf(site, busId));
  return advance(site, index, (transaction) => {
    makeFolderDurably(seat);
    // Only copies, from an attempt that did not finish.
    for (const path of CARRIED.map((name) => join(seat, name)))
      if (ifPresent(() => fs.lstatSync(path))) transaction.discard(path);
    placeAssets(transaction, seat, files.map(unpack));
  });
}
