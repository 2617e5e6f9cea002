import fs from 'node:fs';
import { errnoOf, errorOf } from './errors.js';

/** Descriptors, processes, memory, disk space or inodes have run out, or the disk takes no writes. */
const SHORTAGES = ['EMFILE', 'ENFILE', 'EAGAIN', 'ENOMEM', 'ENOSPC', 'EDQUOT', 'EROFS'];

/** For a shortage that comes with no error number. */
export class Shortage extends Error {}

/** Whether the host is to blame, so that the same step may work later. */
export function isShortage(error: unknown): boolean {
  return error instanceof Shortage || SHORTAGES.includes(errnoOf(error) ?? '');
}

/** What a process leaves free for the work that it has, such as logs, records and clients, before it takes on more. */
const SPARE_DESCRIPTORS = 16;

/** It tries them, since the limit may be the whole system's. */
export function hasSpareDescriptors(): boolean {
  const held: number[] = [];
  const failure = errorOf(() => {
    while (held.length < SPARE_DESCRIPTORS) held.push(fs.openSync('/dev/null', 'r'));
  });
  for (const fd of held) fs.closeSync(fd);
  return !isShortage(failure);
}
