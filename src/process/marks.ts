import fs from 'node:fs';
import { readProcessFile } from './proc.js';
import { agentDigits } from './tags.js';

/*
 * A tag is made from the catalog's path, which another catalog can have too. A mark is made from the folder
 * itself. It is kept in the soft limit on resident memory, which Linux does not enforce either.
 */

const MARK_IN_LIMITS = /^Max resident set +6(\d{12})(\d{6}) /m;

let tellsBirth: boolean | undefined;

/** The same after a rename, through a bind mount and after `git clean`, and different for a copy. */
export function folderIdentity(path: string): string {
  const { dev, ino, birthtimeNs } = fs.statSync(path, { bigint: true });
  // /proc has no time of birth. If it seems to, the kernel tells none, and Node gives that of the last change.
  tellsBirth ??= fs.statSync('/proc', { bigint: true }).birthtimeNs === 0n;
  // Inode numbers alone are reused.
  return `${dev}:${ino}:${tellsBirth ? birthtimeNs : 0}`;
}

/** The twelve digits that mark all launches of one agent from one folder. */
export function markOf(folder: string, busId: string): string {
  return agentDigits(folder, busId);
}

/** prlimit's flags for a mark. It ends as the tag does, so that one inherited from another launch does not count. */
export function markFlags(mark: string, tag: string): string[] {
  const mayRaise = /^Max resident set +\S+ +unlimited/m.test(readProcessFile('self', 'limits') ?? '');
  return mayRaise ? [`--rss=6${mark}${tag.slice(-6)}:`] : [];
}

export function markInLimits(limits: string, tag: string | null): string | null {
  const found = tag === null ? null : MARK_IN_LIMITS.exec(limits);
  return found?.[1] !== undefined && found[2] === tag?.slice(-6) ? found[1] : null;
}
