import fs from 'node:fs';
import { hostname } from 'node:os';
import { ifPresent, tolerate } from '../base/errors.js';
import { readStat } from './proc.js';

let knownBootId: string | undefined;

export function bootId(): string {
  return (knownBootId ??= fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim());
}

export function machineId(): string {
  return ifPresent(() => fs.readFileSync('/etc/machine-id', 'utf8'))?.trim() || hostname();
}

export function pidNamespace(): string {
  return fs.readlinkSync('/proc/self/ns/pid');
}

/** Tells a restarted container from the last, whose namespace may have had the same number. Null if pid 1 is hidden. */
function initStartTicks(): number | null {
  return tolerate(['EPERM', 'EACCES'], () => readStat(1))?.startTicks ?? null;
}

/** Pids mean something only in the namespace where they were seen. Older records do not always say which. */
export interface PidSpace {
  pidNamespace?: string | undefined;
  initStartTicks?: number | null | undefined;
}

let ownSpace: { pidNamespace: string; initStartTicks: number | null } | undefined;

export function ownPidSpace(): NonNullable<typeof ownSpace> {
  return (ownSpace ??= { pidNamespace: pidNamespace(), initStartTicks: initStartTicks() });
}

export function isOtherPidSpace(noted: PidSpace): boolean {
  const own = ownPidSpace();
  const differs = (key: keyof PidSpace): boolean =>
    noted[key] != null && own[key] !== null && noted[key] !== own[key];
  return differs('pidNamespace') || differs('initStartTicks');
}

/** How many processes and threads were created since boot; null where the kernel does not count. */
export function forkCount(): number | null {
  return Number(/^processes (\d+)/m.exec(fs.readFileSync('/proc/stat', 'utf8'))?.[1]) || null;
}

/** The pid that was handed out last; null where the kernel does not say. */
export function lastPid(): number | null {
  const text = tolerate(['ENOENT', 'EACCES', 'EPERM'], () =>
    fs.readFileSync('/proc/sys/kernel/ns_last_pid', 'utf8'),
  );
  return Number(text) || null;
}

/** Pids are handed out in a circle, so one cannot come round again before many forks. */
export function pidsMayHaveWrappedSince(earlierForkCount: number | null): boolean {
  const now = forkCount();
  if (now === null || earlierForkCount === null) return true;
  return now - earlierForkCount > Number(fs.readFileSync('/proc/sys/kernel/pid_max', 'utf8')) / 2;
}
