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
export function markFlags(mark: string | undefined, tag: string): string[] {
  if (mark !== undefined) return [`--rss=6${mark}${tag.slice(-6)}:`];
  // What is no launch sheds its caller's mark, and keeps a limit that is the user's own.
  return MARK_IN_LIMITS.test(readProcessFile('self', 'limits') ?? '') ? ['--rss=unlimited:'] : [];
}

/** With no tag to compare it with, any mark counts. */
export function markInLimits(limits: string, tag: string | null): string | null {
  const [, mark = null, ending] = MARK_IN_LIMITS.exec(limits) ?? [];
  return tag === null || ending === tag.slice(-6) ? mark : null;
}
