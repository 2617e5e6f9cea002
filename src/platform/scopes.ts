import fs from 'node:fs';
import { errorOf, messageOf, tolerate } from '../base/errors.js';
import { listFolder, withDescriptor } from '../base/files.js';

/* Where it can, each launch runs in a systemd scope: a cgroup, which neither sudo nor su leaves. Its name holds the tag and the mark. */

export const CGROUP_ROOT = '/sys/fs/cgroup';
export const SLICE = 'tenure.slice';

const LAUNCH_SCOPE = /^tenure-(7\d{18})-(\d{12})\.scope$/;
const AGENT_SLICE = /^tenure-\d{12}\.slice$/;
// A cgroup that is removed while it is read gives ENODEV.
export const REMOVED = ['ENOENT', 'ENODEV'];

export type Containment = 'cgroup' | 'tag';

export interface Scope {
  path: string;
  tag: string;
  mark: string;
  pids: number[];
  /** It lists no process, but is not empty: one is still exiting, or is in another pid namespace. */
  isOccupied?: boolean;
  /** Why it cannot be read. */
  error?: string;
  /** It holds a process with another tag, such as a detached one, which must outlive the launch. */
  holdsOthers?: boolean;
}

export function scopeName(tag: string, mark?: string): string {
  return `tenure-${tag}${mark === undefined ? '' : `-${mark}`}.scope`;
}

export function sliceFolder(uid: number | string): string {
  return `${CGROUP_ROOT}/user.slice/user-${uid}.slice/user@${uid}.service/${SLICE}`;
}

/** False in a sandbox or container, where the absence of a scope proves nothing. */
export function canSeeScopes(): boolean {
  return fs.statSync(`${CGROUP_ROOT}/user.slice`, { throwIfNoEntry: false }) !== undefined;
}

/** The launch scopes of every user, so that it does not matter who asks. */
export function readScopes(isWanted: (scope: Pick<Scope, 'tag' | 'mark'>) => boolean): Scope[] {
  const uids = listFolder(`${CGROUP_ROOT}/user.slice`).flatMap(
    (name) => /^user-(\d+)\.slice$/.exec(name)?.[1] ?? [],
  );
  const scopesIn = (slice: string): Scope[] =>
    listFolder(slice).flatMap((name) => {
      if (AGENT_SLICE.test(name)) return scopesIn(`${slice}/${name}`);
      const [, tag, mark] = LAUNCH_SCOPE.exec(name) ?? [];
      if (tag === undefined || mark === undefined || !isWanted({ tag, mark })) return [];
      return { path: `${slice}/${name}`, tag, mark, ...contentOf(`${slice}/${name}`) };
    });
  return uids.map(sliceFolder).flatMap(scopesIn);
}

/** A listing can miss a process that forks and exits meanwhile, so only the kernel's own word counts as empty. */
function contentOf(path: string): Pick<Scope, 'pids' | 'isOccupied' | 'error'> {
  try {
    const pids = pidsBelow(path);
    if (pids.length > 0) return { pids };
    const events = tolerate(REMOVED, () => fs.readFileSync(`${path}/cgroup.events`, 'utf8'));
    return { pids, isOccupied: events?.includes('populated 1') ?? false };
  } catch (error) {
    return { pids: [], error: `its scope cannot be read: ${messageOf(error)}` };
  }
}

function pidsBelow(path: string): number[] {
  const read = (): number[] => [
    // A process of another pid namespace is listed as 0.
    ...fs.readFileSync(`${path}/cgroup.procs`, 'utf8').split('\n').map(Number).filter(Boolean),
    ...fs
      .readdirSync(path, { withFileTypes: true })
      .flatMap((entry) => (entry.isDirectory() ? pidsBelow(`${path}/${entry.name}`) : [])),
  ];
  return tolerate(REMOVED, read) ?? [];
}

/** SIGKILL to all that it holds, root's processes too. False if that was not done; it needs Linux 5.14. */
export function killScope({ path, holdsOthers }: Scope): boolean {
  return (
    !holdsOthers &&
    !errorOf(() =>
      withDescriptor(`${path}/cgroup.kill`, fs.constants.O_WRONLY, (fd) => fs.writeSync(fd, '1')),
    )
  );
}
