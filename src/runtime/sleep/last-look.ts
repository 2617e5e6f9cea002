import * as v from 'valibot';
import { TenureError } from '../../base/errors.js';
import { replaceFile } from '../../base/files.js';
import { StoredFormat } from '../../base/json.js';
import { ensureHostFolder, hostPath, lastLookPath, type Site } from '../../catalog/paths.js';
import { ACTIVITY } from '../activity/activity.js';
import { REPLIES } from '../keeper/protocol.js';
import { sleepingRecord } from './sleeping.js';

/** What a program showed and reported as it fell asleep, so that a look at it need not wake it. */
const LAST_LOOK = v.object({ activity: ACTIVITY, screen: REPLIES.peek });
export type LastLook = v.InferOutput<typeof LAST_LOOK>;

const FORMAT = new StoredFormat(1, LAST_LOOK);

export function saveLastLook(site: Site, runtimeId: string, look: LastLook): void {
  ensureHostFolder(site, 'terminals', 'staging');
  const stagingFolder = hostPath(site, 'staging');
  replaceFile(lastLookPath(site, runtimeId), FORMAT.encode(look), { durable: true, stagingFolder });
}

/** Undefined unless the task sleeps. */
export function readLastLook(place: { site: Site; runtimeId: string }): LastLook | undefined {
  if (!sleepingRecord(place)) return undefined;
  const path = lastLookPath(place.site, place.runtimeId);
  const stored = FORMAT.read(path);
  if (typeof stored !== 'string') return stored;
  if (!sleepingRecord(place)) return undefined;
  throw new TenureError('io', `${place.runtimeId} is asleep, and ${path} is ${stored}.`);
}
