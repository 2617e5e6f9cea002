import { join } from 'node:path';
import * as v from 'valibot';
import { replaceFile } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { openChoice, StoredFormat } from '../../base/json.js';
import type { TaskAddress } from '../../runtime/link.js';
import { promptsFolder } from '../../runtime/prompts/store.js';
import type { Schedule } from '../../spec/types.js';

/**
 * `skipped`: its last prompt still waited. `declined`: its `if` said no. `delayed`: it cannot be queued yet, and is tried
 * again. `failed`: it is given up. Later releases may add some.
 */
export type ScheduleOutcome = 'queued' | 'skipped' | 'declined' | 'delayed' | 'failed';

const ENTRY = v.object({
  /** Of parts of the schedule, to know it again after an edit. */
  digests: v.object({ whole: v.string(), timing: v.string(), prompt: v.string() }),
  timeline: v.object({ periodMs: v.number(), visited: v.array(v.tuple([v.number(), v.number()])) }),
  /** For `ls`, whose time zone may not be the supervisor's. */
  nextDueMs: v.number(),
  /** An occurrence that has come, and has no outcome yet. */
  owed: v.nullable(v.object({ promptId: v.string(), atMs: v.number() })),
  /** Its last prompt, noted before that is stored. `number` is about its place among the task's prompts. */
  handed: v.nullable(v.object({ promptId: v.string(), number: v.number() })),
  last: v.nullable(
    v.object({
      at: v.string(),
      outcome: openChoice<ScheduleOutcome>(),
      message: v.string(),
      promptId: v.nullable(v.string()),
    }),
  ),
});
const RECORD = v.object({
  /** The agent was suspended or retired at the last look. */
  isResting: v.boolean(),
  /** Of an `if` that may still have processes. */
  conditionTag: v.nullable(v.string()),
  entries: v.array(ENTRY),
});

export type Entry = v.InferOutput<typeof ENTRY>;
export type ScheduleRecord = v.InferOutput<typeof RECORD>;

const FORMAT = new StoredFormat(1, RECORD);

export const NO_RECORD: ScheduleRecord = { isResting: false, conditionTag: null, entries: [] };

export type Place = Pick<TaskAddress, 'site' | 'busId' | 'task'>;

/** Among the task's prompts, so that it leaves with them: a new agent of the same name inherits neither. */
export function recordPath({ site, busId, task }: Place): string {
  return join(promptsFolder(site, busId), task, 'schedules.json');
}

export function readRecord(place: Place): ScheduleRecord | 'damaged' {
  const stored = FORMAT.read(recordPath(place));
  return stored === 'missing' ? NO_RECORD : stored;
}

export function writeRecord(place: Place, record: ScheduleRecord): void {
  replaceFile(recordPath(place), FORMAT.encode(record), { durable: true });
}

export function digestsOf({ cron, timezone, prompt, condition }: Schedule): Entry['digests'] {
  const digest = (...parts: unknown[]): string => sha256(JSON.stringify(parts)).slice(0, 16);
  return {
    whole: digest(cron, timezone, prompt, condition),
    timing: digest(cron, timezone),
    prompt: digest(prompt),
  };
}
