import fs from 'node:fs';
import { errnoOf, tolerate } from '../base/errors.js';
import { listPids, readStat } from './proc.js';

const GONE = ['ENOENT', 'ESRCH'];
const MAX_LISTINGS = 3;

type Use = 'its working folder' | 'its executable' | 'an open file';

/** What the live processes have open, at one moment. Throws if /proc cannot be read. */
export class OpenPaths {
  /** Processes that Linux does not let this user look into: other users', and non-dumpable ones. */
  readonly hiddenPids: number[] = [];
  /** Each folder that a process works in, with one such process other than this one. */
  readonly workingFolders = new Map<string, number>();
  private readonly users = new Map<string, { pid: number; use: Use }[]>();

  constructor() {
    const seen = new Set<number>();
    // A process that ended during the scan may have left a child that the listing lacks.
    for (let listing = 0; listing < MAX_LISTINGS; listing += 1)
      for (const pid of listPids().filter((listed) => !seen.has(listed))) {
        seen.add(pid);
        try {
          tolerate(GONE, () => this.read(pid));
        } catch (error) {
          if (errnoOf(error) !== 'EACCES' && errnoOf(error) !== 'EPERM') throw error;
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
    const cwd = follow('cwd');
    if (cwd?.startsWith('/') && pid !== process.pid) this.workingFolders.set(cwd, pid);
    add(cwd, 'its working folder');
    add(follow('exe'), 'its executable');
    for (const fd of fs.readdirSync(`/proc/${pid}/fd`)) add(follow(`fd/${fd}`), 'an open file');
    // A loaded library is open without a descriptor.
    for (const [path] of fs.readFileSync(`/proc/${pid}/maps`, 'utf8').matchAll(/(?<= )\/.*$/gm))
      add(path, 'an open file');
  }
}
