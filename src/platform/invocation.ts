import fs from 'node:fs';
import { tolerate } from '../base/errors.js';
import { withDescriptor } from '../base/files.js';
import { GONE_OR_PRIVATE } from './proc.js';

/* What a live process was started with and has open. Linux shows it only to the process's own user. */

function readWords(pid: number, name: 'cmdline' | 'environ'): string[] | undefined {
  return tolerate(GONE_OR_PRIVATE, () => fs.readFileSync(`/proc/${pid}/${name}`, 'utf8'))
    ?.replace(/\0+$/, '')
    .split('\0');
}

/** Undefined if the process is gone or hidden. */
export function readArgv(pid: number): string[] | undefined {
  return readWords(pid, 'cmdline');
}

/** Undefined if the process is gone, or is another user's. */
export function readEnvironment(pid: number): Map<string, string> | undefined {
  const pairs = readWords(pid, 'environ')?.map((entry) => {
    const [name = '', ...value] = entry.split('=');
    return [name, value.join('=')] as const;
  });
  return pairs && new Map(pairs);
}

/** A symlink that leads to its working folder, even if that has been deleted or is in a container. */
export function workingFolderLink(pid: number): string {
  return `/proc/${pid}/cwd`;
}

/** Undefined if the process is gone, or is another user's. */
export function readOpenFiles(
  pid: number,
  isWanted: (path: string, isWritable: () => boolean, isReadable: () => boolean) => boolean = () => true,
): string[] | undefined {
  const read = (link: string): string | undefined => {
    const path = fs.readlinkSync(link);
    // The mode of a descriptor's link says how it was opened.
    const has = (bit: number) => (): boolean => (fs.lstatSync(link).mode & bit) !== 0;
    return isWanted(path, has(0o200), has(0o400)) ? path : undefined;
  };
  return tolerate(GONE_OR_PRIVATE, () => fs.readdirSync(`/proc/${pid}/fd`))?.flatMap(
    (fd) => tolerate(GONE_OR_PRIVATE, () => read(`/proc/${pid}/fd/${fd}`)) ?? [],
  );
}

/** The names of the unnamed pipes that are its standard input, and its output and errors. */
export function readPipes(pid: number): { input: string | undefined; outputs: string[] } {
  const [input, ...outputs] = [0, 1, 2].map((fd) => {
    const target = tolerate(GONE_OR_PRIVATE, () => fs.readlinkSync(`/proc/${pid}/fd/${fd}`));
    return target?.startsWith('pipe:') ? target : undefined;
  });
  return { input, outputs: outputs.flatMap((pipe) => pipe ?? []) };
}

/** Whether another process feeds its standard input. Node uses a socket for that. */
export function isInputPiped(pid: number): boolean {
  return /^(pipe|socket):/.test(tolerate(GONE_OR_PRIVATE, () => fs.readlinkSync(`/proc/${pid}/fd/0`)) ?? '');
}

/** The texts of the deleted files that it holds open, and whose names had this end. */
export function readDeletedFiles(pid: number, end: string): string[] {
  const isWanted = (link: string): boolean => fs.readlinkSync(link).endsWith(`${end} (deleted)`);
  const read = (link: string): string[] => {
    if (!isWanted(link)) return [];
    // By now, the number may stand for something else, such as a terminal.
    return withDescriptor(
      link,
      fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | fs.constants.O_NOCTTY,
      (fd) => (isWanted(`/proc/self/fd/${fd}`) ? [fs.readFileSync(fd, 'utf8')] : []),
    );
  };
  return (tolerate(GONE_OR_PRIVATE, () => fs.readdirSync(`/proc/${pid}/fd`)) ?? []).flatMap(
    (fd) => tolerate([...GONE_OR_PRIVATE, 'ENXIO'], () => read(`/proc/${pid}/fd/${fd}`)) ?? [],
  );
}
