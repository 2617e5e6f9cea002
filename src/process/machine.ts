import fs from 'node:fs';
import { hostname } from 'node:os';
import { ifPresent, tolerate } from '../base/errors.js';
import { TICKS_PER_SECOND } from './proc.js';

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

/** The clock that process start times are read from. */
export function uptimeTicks(): number {
  return Math.round(parseFloat(fs.readFileSync('/proc/uptime', 'utf8')) * TICKS_PER_SECOND);
}

/** A clock that all processes of one boot share and that nobody can set. */
export function monotonicMs(): number {
  return Number(process.hrtime.bigint() / 1_000_000n);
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
