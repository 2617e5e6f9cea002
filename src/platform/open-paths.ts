import fs from 'node:fs';
import { errnoOf, tolerate } from '../base/errors.js';
import { ForeignMounts } from './foreign-mounts.js';
import { readArgv } from './invocation.js';
import { pathsNamedBy } from './named-paths.js';
import { GONE, listPids, readStat } from './proc.js';

const HIDDEN = ['EACCES', 'EPERM'];
const MAX_LISTINGS = 3;

type Use =
  | 'its working folder'
  | 'its executable'
  | 'an open file'
  | 'a path on its command line'
  | 'a mount of its container';

/** What the live processes have open, name or have mounted, at one moment. Throws if /proc cannot be read. */
export class OpenPaths {
  /** Processes of which Linux shows this user only the command line and the mounts: other users', and non-dumpable ones. */
  readonly hiddenPids: number[] = [];
  /** Each folder that a process works in, with one such process other than this one. */
  readonly workingFolders = new Map<string, number>();
  private readonly users = new Map<string, { pid: number; use: Use }[]>();
  private readonly mounts = new ForeignMounts();
  /** This process and those that started it. */
  private readonly callers = new Set<number>();

  constructor() {
    for (let pid = process.pid; pid > 0 && !this.callers.has(pid); pid = readStat(pid)?.parent ?? 0)
      this.callers.add(pid);
    const seen = new Set<number>();
    // A process that ended during the scan may have left a child that the listing lacks.
    for (let listing = 0; listing < MAX_LISTINGS; listing += 1)
      for (const pid of listPids().filter((listed) => !seen.has(listed))) {
        seen.add(pid);
        try {
          tolerate(GONE, () => this.read(pid));
        } catch (error) {
          if (!HIDDEN.includes(errnoOf(error) ?? '')) throw error;
          const stat = readStat(pid);
          if (stat && !stat.isKernelThread && !stat.isDead) this.hiddenPids.push(pid);
        }
      }
  }

  /** One line for each process that uses `path` or anything below it. */
  usersOf(path: string, exceptPid?: number): string[] {
    const lines = new Map<number, string>();
    for (const [used, users] of this.users)
      if (used === path || used.startsWith(`${path}/`))
        for (const { pid, use } of users)
          if (!lines.has(pid) && pid !== exceptPid)
            lines.set(pid, `pid ${pid} (${readStat(pid)?.name ?? 'ended'}) has ${use} there`);
    return [...lines.values()];
  }

  private read(pid: number): void {
    const add = (path: string | undefined, use: Use): void => {
      if (!path?.startsWith('/')) return;
      const users = this.users.get(path) ?? [];
      if (users.at(-1)?.pid !== pid) users.push({ pid, use });
      this.users.set(path, users);
    };
    const follow = (name: string): string | undefined =>
      tolerate(GONE, () => fs.readlinkSync(`/proc/${pid}/${name}`));
    const cwd = tolerate(HIDDEN, () => follow('cwd'));
    if (cwd?.startsWith('/') && pid !== process.pid) this.workingFolders.set(cwd, pid);
    add(cwd, 'its working folder');
    // A program such as Node reads its script and closes it. What a caller tells tenure to look at is no use of it.
    const isCaller = this.callers.has(pid);
    const words = (readArgv(pid) ?? []).filter((word) => !isCaller || !process.argv.includes(word, 2));
    for (const path of pathsNamedBy(words, cwd, !isCaller)) add(path, 'a path on its command line');
    for (const path of this.mounts.of(pid)) add(path, 'a mount of its container');
    add(follow('exe'), 'its executable');
    for (const fd of fs.readdirSync(`/proc/${pid}/fd`)) add(follow(`fd/${fd}`), 'an open file');
    // A loaded library is open without a descriptor.
    for (const [path] of fs.readFileSync(`/proc/${pid}/maps`, 'utf8').matchAll(/(?<= )\/.*$/gm))
      add(path, 'an open file');
  }
}
