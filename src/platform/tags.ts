import { randomInt } from 'node:crypto';
import { sha256 } from '../base/hash.js';
import { readProcessFile, readStat } from './proc.js';

/*
 * A tag is a 19-digit number kept in the soft limit on file locks. Linux does not enforce that
 * limit, every descendant inherits it, and anyone may read it.
 */

const TAG_IN_LIMITS = /^Max file locks +([78]\d{18}) /m;

function randomDigits(count: number): string {
  return String(randomInt(10 ** count)).padStart(count, '0');
}

/** The twelve digits that all launches of one agent share. */
export function agentDigits(catalog: string, busId: string): string {
  return String(parseInt(sha256(`${catalog}\0${busId}`).slice(0, 13), 16) % 1e12).padStart(12, '0');
}

export function newLaunchTag(catalog: string, busId: string): string {
  return `7${agentDigits(catalog, busId)}${randomDigits(6)}`;
}

/** For a process that belongs to no launch: a keeper, or a detached daemon. */
export function newIndependentTag(): string {
  return `8${randomDigits(9)}${randomDigits(9)}`;
}

export function isLaunchTag(text: string): boolean {
  return /^7\d{18}$/.test(text);
}

/** Undefined unless this is a launch tag. */
export function digitsOfTag(tag: string): string | undefined {
  return tag.startsWith('7') ? tag.slice(1, 13) : undefined;
}

export function tagInLimits(limits: string): string | null {
  return TAG_IN_LIMITS.exec(limits)?.[1] ?? null;
}

/** Null for an untagged process, undefined for one that is gone. */
export function readTag(pid: number): string | null | undefined {
  const limits = readProcessFile(pid, 'limits');
  return limits === undefined ? undefined : tagInLimits(limits);
}

/** The tag of this process or, since `su` resets limits, of its nearest tagged ancestor. */
export function callerTag(): string | null {
  for (let pid = process.pid; pid > 0; pid = readStat(pid)?.parent ?? 0) {
    const tag = readTag(pid);
    if (tag) return tag;
  }
  return null;
}
