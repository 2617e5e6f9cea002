import fs from 'node:fs';
import { errnoOf, errorOf } from '../base/errors.js';
import { unshiftedTicks } from './clocks.js';
import { hidingOption } from './hiding.js';

/** Pids are reused; a pid with its start time names one process of one boot. */
export interface ProcessId {
  pid: number;
  startTicks: number;
}

export interface ProcessStat extends ProcessId {
  name: string;
  state: string;
  parent: number;
  group: number;
  session: number;
  /** The process group that has its terminal; -1 if it has none. */
  foregroundGroup: number;
  isKernelThread: boolean;
  /** A zombie with no live thread. */
  isDead: boolean;
  cpuTicks: number;
}

const KERNEL_THREAD_FLAG = 0x00200000;
export const GONE = ['ENOENT', 'ESRCH'];
export const GONE_OR_PRIVATE = [...GONE, 'EACCES', 'EPERM'];

// Synchronous reads into one buffer are ten times faster than asynchronous ones.
const buffer = Buffer.allocUnsafeSlow(4096);

/** A small file of one process; undefined if the process is gone. */
export function readProcessFile(pid: number | 'self', name: string): string | undefined {
  try {
    const fd = fs.openSync(`/proc/${pid}/${name}`, 'r');
    try {
      const length = fs.readSync(fd, buffer, 0, buffer.length, null);
      return length === 0 ? undefined : buffer.toString('utf8', 0, length);
    } finally {
      fs.closeSync(fd);
    }
  } catch (error) {
    const errno = errnoOf(error) ?? '';
    // hidepid=1 refuses what hidepid=2 does not show. No proof rests on a scan under either.
    if (GONE.includes(errno) || (errno === 'EPERM' && hidingOption())) return undefined;
    throw error;
  }
}

export function readStat(pid: number, triesLeft = 100): ProcessStat | undefined {
  const text = readProcessFile(pid, 'stat');
  if (text === undefined) return undefined;
  // The name may hold spaces and brackets, so fields are counted from the last bracket.
  const nameEnd = text.lastIndexOf(')');
  const fields = text.slice(nameEnd + 2).split(' ', 20);
  const state = fields[0] ?? '';
  // When a second thread calls exec it takes over the pid. A read at that instant shows the first one's remains.
  if ((state === 'X' || fields[17] === '0') && triesLeft > 0) return readStat(pid, triesLeft - 1);
  return {
    pid,
    name: text.slice(text.indexOf('(') + 1, nameEnd),
    state,
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    foregroundGroup: Number(fields[5]),
    isKernelThread: (Number(fields[6]) & KERNEL_THREAD_FLAG) !== 0,
    isDead: state === 'X' || (state === 'Z' && Number(fields[17]) <= 1),
    cpuTicks: Number(fields[11]) + Number(fields[12]) + Number(fields[13]) + Number(fields[14]),
    startTicks: unshiftedTicks(Number(fields[19])),
  };
}

/** For the rare reader of those that `readStat` leaves out. The state is the first. None if the process is gone. */
export function readStatFields(pid: number): string[] {
  const text = readProcessFile(pid, 'stat');
  return text?.slice(text.lastIndexOf(')') + 2).split(' ') ?? [];
}

/** kill(pid, 0) would not do: it succeeds on zombies and on a reused pid. */
export function isAlive({ pid, startTicks }: ProcessId): boolean {
  const stat = readStat(pid);
  return stat !== undefined && !stat.isDead && stat.startTicks === startTicks;
}

/** For a process that /proc may hide. It cannot tell a zombie or a reused pid from the one that is meant. */
export function answerToProbe(pid: number): 'gone' | 'allowed' | 'forbidden' {
  const errno = errnoOf(errorOf(() => process.kill(pid, 0)));
  return errno === undefined ? 'allowed' : errno === 'ESRCH' ? 'gone' : 'forbidden';
}

export function listPids(): number[] {
  return fs
    .readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 0);
}

export function ownProcessId(): ProcessId {
  const stat = readStat(process.pid);
  if (stat === undefined) throw new Error('/proc does not show this process; is it mounted?');
  return { pid: stat.pid, startTicks: stat.startTicks };
}
