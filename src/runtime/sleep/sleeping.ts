import fs from 'node:fs';
import { dirname } from 'node:path';
import { bestEffort } from '../../base/errors.js';
import { recordEvent } from '../../catalog/journal.js';
import type { Site } from '../../catalog/paths.js';
import { appendToRecord, readRecords } from '../record-store.js';
import type { LaunchRecord, RecordContent } from '../record.js';

/*
 * A task sleeps for as long as it has the record of a launch that was stopped for that. To wake it, anyone adds a line
 * to this record, and a reconciler then launches it again.
 */

interface TaskPlace {
  site: Site;
  runtimeId: string;
}

/** Also while it is still ending, and once someone has asked to wake it. */
export function wasPutToSleep({ stopping }: RecordContent): boolean {
  return stopping[0]?.reason === 'sleep';
}

export function isAsleep(record: RecordContent): boolean {
  return wasPutToSleep(record) && !record.isWanted;
}

/** Undefined once it has been launched again. */
export function sleepingRecord({ site, runtimeId }: TaskPlace): LaunchRecord | undefined {
  return readRecords(site, [runtimeId]).records.find(wasPutToSleep);
}

/** `cause` completes "woken by". Gives the record if the task sleeps, or is still to be launched after its sleep. */
export function askToWake(place: TaskPlace, cause: string): LaunchRecord | undefined {
  const record = sleepingRecord(place);
  if (!record || record.isWanted) return record;
  const { site, runtimeId } = place;
  const now = new Date();
  appendToRecord(record.path, { type: 'wanted', at: now.toISOString() });
  // The supervisor watches the folders of the records, and not their files.
  bestEffort(() => fs.utimesSync(dirname(record.path), now, now));
  const agent = record.claim?.agent ?? null;
  recordEvent(site, { type: 'wake', agent, runtimeId, message: `woken by ${cause}`, details: { cause } });
  return record;
}
