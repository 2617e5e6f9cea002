import fs from 'node:fs';
import { ownMountTable } from './mounts.js';

const CAP_SYS_PTRACE = 1n << 19n;

/** The mount option, such as `hidepid=2`, by which /proc keeps processes from this one. Null if it shows all. */
export function hidingOption(): string | null {
  // Read each time, since /proc can be remounted under a supervisor.
  const mounts = ownMountTable().split('\n');
  const options = mounts.findLast((line) => line.split(' ')[4] === '/proc') ?? '';
  const option = /\bhidepid=(?!0|off)\w+/.exec(options)?.[0];
  if (option === undefined) return null;
  const capabilities = /^CapEff:\s*(\w+)/m.exec(fs.readFileSync('/proc/self/status', 'utf8'))?.[1] ?? '0';
  const exemptGroup = Number(/\bgid=(\d+)/.exec(options)?.[1] ?? 0);
  const isInGroup = option !== 'hidepid=ptraceable' && process.getgroups?.().includes(exemptGroup);
  return BigInt(`0x${capabilities}`) & CAP_SYS_PTRACE || isInGroup ? null : option;
}

export function describeHiding(option: string): string {
  return `/proc is mounted with ${option}`;
}

/** What lets the user's group see every process again. */
export const UNHIDE_COMMAND = 'sudo mount -o remount,gid="$(id -g)" /proc';
