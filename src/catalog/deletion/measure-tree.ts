import fs from 'node:fs';
import pLimit from 'p-limit';
import { ifPresent } from '../../base/errors.js';
import { pacer } from '../../base/pacer.js';
import { listMountPoints } from '../../platform/mounts.js';

const BLOCK_BYTES = 512;

/** The entries by which version control systems other than git mark the top of a checkout. */
export const OTHER_CHECKOUT_MARKS = [
  '.hg',
  '.jj',
  '.sl',
  '.svn',
  '.bzr',
  '.pijul',
  '_darcs',
  '.fslckout',
  '_FOSSIL_',
];

const BARE_REPOSITORIES = [
  ['HEAD', 'objects'],
  // Subversion's
  ['format', 'db', 'hooks'],
];

/** Whether a folder with these entries is a checkout or a bare repository, and so may hold history. */
function isRepository(names: string[]): boolean {
  return (
    names.some((name) => name === '.git' || OTHER_CHECKOUT_MARKS.includes(name)) ||
    BARE_REPOSITORIES.some((marks) => marks.every((mark) => names.includes(mark)))
  );
}

export interface Measurement {
  /** Allocated, as `du` counts. */
  bytes: number;
  /** What a removal would free. A file with several hard links counts in the tree where its last one is seen. */
  freedBytes: number;
  /** Of the files that have no other hard link. */
  unsharedBytes: number;
  /** When a file in it was last written. Folders do not count, since gc's own removals change those. */
  writtenAtMs: number;
  /** The folders that are a checkout or a repository, the measured one included. */
  repositories: string[];
}

/** Measures trees so that no byte counts twice: not a hard link, and not a tree inside another. */
export class TreeMeter {
  private readonly linksSeen = new Map<string, number>();
  private readonly inOrder = pLimit(1);

  /** `separate` are trees that are measured by themselves, and so add nothing to one around them. */
  constructor(private readonly separate: ReadonlySet<string> = new Set()) {}

  /** In the order of the calls, which decides where a hard link counts. */
  measure(root: string): Promise<Measurement> {
    return this.inOrder(() => this.walk(root));
  }

  private async walk(root: string): Promise<Measurement> {
    const measurement: Measurement = {
      bytes: 0,
      freedBytes: 0,
      unsharedBytes: 0,
      writtenAtMs: 0,
      repositories: [],
    };
    const mounts = new Set(listMountPoints());
    const pause = pacer();
    // Paths are bytes here, since a name need not be UTF-8.
    const pending = [{ path: Buffer.from(root), counts: true }];
    for (let next = pending.pop(); next; next = pending.pop()) {
      const { path } = next;
      const text = path.toString();
      const stat = mounts.has(text) ? undefined : ifPresent(() => fs.lstatSync(path, { bigint: true }));
      if (stat === undefined) continue;
      const counts = next.counts && (text === root || !this.separate.has(text));
      const bytes = counts ? Number(stat.blocks) * BLOCK_BYTES : 0;
      const links = stat.isDirectory() ? 1 : Number(stat.nlink);
      const sight = counts && links > 1 ? this.countSight(stat) : 1;
      if (sight === 1) measurement.bytes += bytes;
      if (sight === links) measurement.freedBytes += bytes;
      if (!stat.isDirectory()) {
        if (stat.nlink === 1n) measurement.unsharedBytes += bytes;
        measurement.writtenAtMs = Math.max(measurement.writtenAtMs, Number(stat.mtimeMs));
        continue;
      }
      const names = ifPresent(() => fs.readdirSync(path, 'buffer')) ?? [];
      if (!text.endsWith('/.git') && isRepository(names.map(String))) measurement.repositories.push(text);
      for (const name of names) pending.push({ path: Buffer.concat([path, Buffer.from('/'), name]), counts });
      await pause();
    }
    return measurement;
  }

  private countSight({ dev, ino }: fs.BigIntStats): number {
    const key = `${dev} ${ino}`;
    const count = (this.linksSeen.get(key) ?? 0) + 1;
    this.linksSeen.set(key, count);
    return count;
  }
}
