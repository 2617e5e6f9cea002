import { occurrencesOf } from '../../spec/cron.js';
import type { Schedule } from '../../spec/types.js';
import { digestsOf, type Entry, type ScheduleRecord } from './record.js';
import { advance, nextDueMs, startAt } from './timeline.js';

export interface Look {
  schedules: Schedule[];
  /** The agent is suspended or retired. */
  isResting: boolean;
  nowMs: number;
  /** When the spec was last written. */
  editedMs: number;
  newPromptId: () => string;
}

/** The record after a look, with an entry for each schedule, in their order. What has come due is `owed`. */
export function noteDue(record: ScheduleRecord, look: Look): ScheduleRecord {
  const { schedules, isResting, nowMs, editedMs } = look;
  const earlier = matchEntries(schedules, record.entries);
  const entries = schedules.map((schedule, index): Entry => {
    const [before, digests, next] = [earlier[index], digestsOf(schedule), occurrencesOf(schedule)];
    const isSame = before?.digests.whole === digests.whole;
    const timed = before?.digests.timing === digests.timing ? before : undefined;
    // A new prompt is not for an occurrence from before it was written.
    const goesOn = timed && !isResting && !record.isResting && (isSame || editedMs < timed.timeline.periodMs);
    const { timeline, isDue } = goesOn
      ? advance(timed.timeline, nowMs, next)
      : { timeline: startAt(nowMs, next, timed?.timeline.visited), isDue: false };
    const stillOwed = goesOn ? timed.owed : null;
    return {
      digests,
      timeline,
      nextDueMs: nextDueMs(timeline, next),
      owed: isDue ? { promptId: look.newPromptId(), atMs: nowMs } : stillOwed,
      handed: before?.handed ?? null,
      last: isSame ? before.last : null,
    };
  });
  return { ...record, isResting, entries };
}

/** Schedules have no names, so an edited one is known by what has stayed the same. */
function matchEntries(schedules: Schedule[], entries: Entry[]): (Entry | undefined)[] {
  const wanted = schedules.map(digestsOf);
  const matched = wanted.map((): Entry | undefined => undefined);
  for (const part of ['whole', 'timing', 'prompt'] as const)
    wanted.forEach((digests, index) => {
      matched[index] ??= entries.find((one) => one.digests[part] === digests[part] && !matched.includes(one));
    });
  return matched;
}
