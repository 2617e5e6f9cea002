import fs from 'node:fs';
import * as v from 'valibot';
import { ifPresent } from '../../base/errors.js';
import { makeFolder, replaceFile } from '../../base/files.js';
import { StoredFormat } from '../../base/json.js';
import { hostPath, identityOf, type Site } from '../paths.js';

const FORMAT = new StoredFormat(
  1,
  v.object({
    told: v.array(v.tuple([v.string(), v.object({ tag: v.string(), times: v.number() })])),
    problem: v.nullable(v.string()),
  }),
);

/** A message may be what crashes its reader, so it is not announced to the launch after this many crashes in a row. */
export const MOST_CRASHES = 3;

/** What an agent has been told of its unread mail. */
export interface Notices {
  /** By file name: the launch that was told last, and how many in a row have been. */
  told: Map<string, { tag: string; times: number }>;
  /** Why the last notice could not be typed, for `doctor`. */
  problem: string | null;
}

function pathOf(site: Site, busId: string): string {
  return hostPath(site, 'notices', `${identityOf(site, busId)}.json`);
}

/** A file that a power cut has damaged costs one notice more, and loses none. */
export function readNotices(site: Site, busId: string): Notices {
  const stored = FORMAT.read(pathOf(site, busId));
  return typeof stored === 'string'
    ? { told: new Map(), problem: null }
    : { ...stored, told: new Map(stored.told) };
}

export function forgetNotices(site: Site, busId: string): void {
  ifPresent(() => fs.unlinkSync(pathOf(site, busId)));
}

export function writeNotices(site: Site, busId: string, { told, problem }: Notices): void {
  if (told.size === 0 && problem === null) return forgetNotices(site, busId);
  makeFolder(hostPath(site, 'notices'));
  replaceFile(pathOf(site, busId), FORMAT.encode({ told: [...told], problem }), {
    stagingFolder: hostPath(site, 'staging'),
  });
}
