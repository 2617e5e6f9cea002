import fs from 'node:fs';
import { readProcessFile } from './proc.js';

const O_CLOEXEC = 0o2000000;

/** A path that leads to this process's working folder, wherever that is moved. */
export const OWN_WORKING_FOLDER = '/proc/self/cwd';

/** A short path that leads to what this descriptor has open. */
export function descriptorPath(fd: number): string {
  return `/proc/self/fd/${fd}`;
}

/** Closes those above `lastKept` that this process's children would inherit. */
export function closeInheritedDescriptors(lastKept: number): void {
  for (const fd of fs.readdirSync('/proc/self/fd').map(Number)) {
    const flags = /^flags:\s+(\d+)/m.exec(readProcessFile('self', `fdinfo/${fd}`) ?? '')?.[1];
    if (fd > lastKept && flags && !(parseInt(flags, 8) & O_CLOEXEC)) fs.closeSync(fd);
  }
}

let isMusl: boolean | undefined;

export function runsOnMusl(): boolean {
  return (isMusl ??= fs.readFileSync('/proc/self/maps', 'utf8').includes('/ld-musl-'));
}
