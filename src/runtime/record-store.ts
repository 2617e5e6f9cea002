import fs from 'node:fs';
import { dirname } from 'node:path';
import { bestEffort, errnoOf, ifPresent, messageOf, tolerate } from '../base/errors.js';
import { listFolder, PRIVATE_FOLDER, withDescriptor, writeFile } from '../base/files.js';
import { hostPath, type Site } from '../catalog/paths.js';
import { removeStaged } from '../platform/remove-tree.js';
import { isLaunchTag } from '../platform/tags.js';
import {
  type ClaimedLine,
  emptyRecord,
  encodeLine,
  type LaunchRecord,
  parseRecord,
  type RecordLine,
} from './record.js';

const SUFFIX = '.jsonl';

/** Something under `tasks/` that is not a record, or a folder there that could not be listed. */
export interface Obstacle {
  runtimeId: string;
  kind: 'foreign' | 'unreadable';
  message: string;
}

export interface RecordListing {
  records: LaunchRecord[];
  obstacles: Obstacle[];
}

export function recordPath(site: Site, runtimeId: string, tag: string): string {
  return hostPath(site, 'tasks', runtimeId, `${tag}${SUFFIX}`);
}

export function hostOfRecord({ path }: LaunchRecord): string {
  return path.split('/').at(-4) ?? '';
}

/** Reads every record, or those of the given ids. Throws if `tasks/` itself cannot be listed. */
export function readRecords(site: Site, runtimeIds?: Iterable<string>): RecordListing {
  const listing: RecordListing = { records: [], obstacles: [] };
  for (const runtimeId of runtimeIds ?? listFolder(hostPath(site, 'tasks'))) {
    const folder = hostPath(site, 'tasks', runtimeId);
    const foreign = (path: string): void => {
      const message = `${path} is not a launch record; move it away`;
      listing.obstacles.push({ runtimeId, kind: 'foreign', message });
    };
    try {
      for (const name of listFolder(folder)) {
        const tag = name.slice(0, -SUFFIX.length);
        if (!name.endsWith(SUFFIX) || !isLaunchTag(tag)) foreign(`${folder}/${name}`);
        else {
          const record = readRecord(site, runtimeId, tag);
          if (record) listing.records.push(record);
        }
      }
    } catch (error) {
      if (errnoOf(error) === 'ENOTDIR') foreign(folder);
      else listing.obstacles.push({ runtimeId, kind: 'unreadable', message: messageOf(error) });
    }
  }
  return listing;
}

/** Undefined if the record has been collected. */
export function readRecord(site: Site, runtimeId: string, tag: string): LaunchRecord | undefined {
  const path = recordPath(site, runtimeId, tag);
  try {
    const text = ifPresent(() => fs.readFileSync(path, 'utf8'));
    return text === undefined ? undefined : { runtimeId, tag, path, ...parseRecord(text, path) };
  } catch (error) {
    const message = `${path} cannot be read: ${messageOf(error)}`;
    return { runtimeId, tag, path, ...emptyRecord({ kind: 'unreadable', message }) };
  }
}

/** False if the runtime id is taken. */
export function claimRuntimeId(site: Site, runtimeId: string, tag: string, claim: ClaimedLine): boolean {
  const staged = hostPath(site, 'staging', `${claim.keeperTag}.${tag}`);
  return claimFolder(hostPath(site, 'tasks', runtimeId), staged, `${tag}${SUFFIX}`, encodeLine(claim));
}

/** Makes this file the only one in `folder`, or gives false. A rename onto a folder that holds anything fails, so twins cannot be. */
export function claimFolder(folder: string, staged: string, name: string, text: string): boolean {
  try {
    fs.mkdirSync(staged, PRIVATE_FOLDER);
    writeFile(`${staged}/${name}`, text);
    fs.renameSync(staged, folder);
    return true;
  } catch (error) {
    bestEffort(() => removeStaged(staged));
    if (errnoOf(error) === 'ENOTEMPTY' || errnoOf(error) === 'EEXIST') return false;
    throw error;
  }
}

/** Never creates the file, so a late write cannot bring back a collected record. */
export function appendToRecord(path: string, line: RecordLine): void {
  const flags = fs.constants.O_WRONLY | fs.constants.O_APPEND;
  ifPresent(() =>
    withDescriptor(path, flags, (fd) => {
      fs.writeFileSync(fd, encodeLine(line));
      // Else a power cut could make a finished job run again, or wake a task that sleeps.
      if (
        (line.type === 'exited' && line.exitCode === 0) ||
        (line.type === 'stopping' && line.reason === 'sleep')
      )
        bestEffort(() => fs.fsyncSync(fd));
    }),
  );
}

/** Names one launch, so it is safe to repeat and cannot touch a later one. */
export function removeRecord(path: string): void {
  ifPresent(() => fs.unlinkSync(path));
  tolerate(['ENOENT', 'ENOTEMPTY'], () => fs.rmdirSync(dirname(path)));
}
