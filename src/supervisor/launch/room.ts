import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { bestEffort, errnoOf, errorOf, ifPresent } from '../../base/errors.js';
import { temporaryName, writeFile } from '../../base/files.js';
import { hostPath, logsFolder, type Site } from '../../catalog/paths.js';

// A launch makes a record and its folder, a history, a footprint, a pipe, a log and its times, and maybe a socket.
const FILES_OF_A_LAUNCH = 8;
const FILE_BYTES = 8192;

const CAUSES = new Map([
  ['ENOSPC', 'its disk has no space or no inodes left'],
  ['EDQUOT', 'your disk quota is used up'],
  ['EROFS', 'its file system is read-only'],
  ['EACCES', 'you lack the permission'],
]);

/** Why the catalog could not take a launch now, if it could not. */
export function whyNoRoomForLaunch(site: Site): string | undefined {
  const written = [
    ...(['tasks', 'history', 'pipes', 'keepers'] as const).map((name) => hostPath(site, name)),
    logsFolder(site.catalog),
  ];
  for (const folder of written) {
    const failure = errorOf(() => ifPresent(() => fs.accessSync(folder, fs.constants.W_OK)));
    if (failure) return describe(folder, failure);
  }
  const failure = tryWriting(hostPath(site, 'staging'), FILES_OF_A_LAUNCH);
  return failure && describe(site.catalog, failure);
}

/** The same for a file that is to be written whole, in a folder that may have to be made. */
export function whyNoRoomForFile(path: string): string | undefined {
  let folder = dirname(path);
  while (!ifPresent(() => fs.statSync(folder))) folder = dirname(folder);
  const failure = tryWriting(folder, 1);
  return failure && describe(folder, failure);
}

/** Free space would not show a quota. */
function tryWriting(folder: string, count: number): Error | undefined {
  const paths = Array.from({ length: count }, () => join(folder, temporaryName()));
  const failure = errorOf(() =>
    ifPresent(() => paths.forEach((path) => writeFile(path, Buffer.alloc(FILE_BYTES)))),
  );
  for (const path of paths) bestEffort(() => fs.unlinkSync(path));
  return failure;
}

function describe(folder: string, failure: Error): string {
  const errno = errnoOf(failure) ?? '';
  return `nothing can be written in ${folder}: ${CAUSES.get(errno) ?? 'a write fails'} (${errno})`;
}
