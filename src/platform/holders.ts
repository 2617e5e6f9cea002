import { bootId } from './machine.js';
import { isAlive, ownProcessId } from './proc.js';

/* A file that stands for a process. Its name holds all that proves the process gone, so a torn one misleads nobody. */

const NAME = /^([0-9a-f-]+)\.(\d+)\.(\d+)\.json$/;

export function ownFileName(): string {
  const { pid, startTicks } = ownProcessId();
  return `${bootId()}.${pid}.${startTicks}.json`;
}

/** Undefined if `ownFileName` did not make this name. */
export function holderOf(name: string): { pid: number; isAlive: boolean } | undefined {
  const [, boot, pid, startTicks] = NAME.exec(name) ?? [];
  if (boot === undefined) return undefined;
  const id = { pid: Number(pid), startTicks: Number(startTicks) };
  return { pid: id.pid, isAlive: boot === bootId() && isAlive(id) };
}
