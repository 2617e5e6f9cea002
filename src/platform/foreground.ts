import fs from 'node:fs';
import { tolerate } from '../base/errors.js';
import { GONE_OR_PRIVATE, type ProcessStat, readProcessFile, readStat, readStatFields } from './proc.js';

/* The processes that have a terminal. What Linux shows only to a process's own user is undefined for the others. */

const TERMINAL_DEVICE = /^\/dev\/(pts\/\d+|tty)$/;

export interface RunningProgram extends ProcessStat {
  /** Differs after an exec, though the pid and the start time do not. */
  image: string;
}

/** Undefined once the process has ended. */
export function readProgram(pid: number): RunningProgram | undefined {
  const stat = readStat(pid);
  if (!stat || stat.isDead) return undefined;
  // Each exec gets a stack at a new address. The program's path would also change when an update replaces its file.
  const stack = readStatFields(pid)[25];
  return stack === undefined ? undefined : { ...stat, image: `${pid}/${stat.startTicks}/${stack}` };
}

export function isInForeground({ group, foregroundGroup }: ProcessStat): boolean {
  return group === foregroundGroup;
}

/** `pid` and those below it that are in the foreground: of its terminal or, with `isNestedToo`, of any. */
export function foregroundPrograms(pid: number, isNestedToo: boolean): RunningProgram[] {
  const root = readProgram(pid);
  const found = root ? [root] : [];
  // An array's iterator also visits what is added on the way.
  for (const parent of found)
    for (const child of childrenOf(parent.pid).map(readProgram))
      if (child && (isNestedToo || child.session === root?.session)) found.push(child);
  return found.filter(isInForeground);
}

export function readsFromTerminal(pid: number): boolean | undefined {
  return tolerate(GONE_OR_PRIVATE, () => TERMINAL_DEVICE.test(fs.readlinkSync(`/proc/${pid}/fd/0`)));
}

/** The bytes that it has read or written so far: with its ended children, or by its first thread alone. */
export function bytesMoved(pid: number, way: 'rchar' | 'wchar', by: 'all' | 'itself'): number | undefined {
  const counts = tolerate(GONE_OR_PRIVATE, () =>
    readProcessFile(pid, by === 'all' ? 'io' : `task/${pid}/io`),
  );
  const count = new RegExp(`${way}: (\\d+)`).exec(counts ?? '')?.[1];
  return count === undefined ? undefined : Number(count);
}

/** Only through main threads, from which shells and wrappers start their programs. */
export function withDescendants(leader: number): number[] {
  const pids = new Set([leader]);
  for (const pid of pids)
    for (const child of readProcessFile(pid, `task/${pid}/children`)?.match(/\d+(?= )/g) ?? [])
      pids.add(Number(child));
  return [...pids];
}

function childrenOf(pid: number): number[] {
  const threads = tolerate(GONE_OR_PRIVATE, () => fs.readdirSync(`/proc/${pid}/task`)) ?? [];
  return threads.flatMap(
    (id) => readProcessFile(pid, `task/${id}/children`)?.match(/\d+/g)?.map(Number) ?? [],
  );
}
