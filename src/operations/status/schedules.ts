import { TenureError } from '../../base/errors.js';
import { compareText } from '../../base/text.js';
import { formatDuration } from '../../base/units.js';
import type { Site } from '../../catalog/paths.js';
import { excerptOf } from '../../runtime/prompts/standing.js';
import { occurrencesOf } from '../../spec/cron.js';
import type { Agent } from '../../spec/types.js';
import { dingTerminalOf } from '../../supervisor/ding/terminal.js';
import { digestsOf, readRecord, recordPath, type ScheduleOutcome } from '../../supervisor/schedule/record.js';

export interface ScheduleRow {
  cron: string;
  /** Null for that of the supervisor. */
  timezone: string | null;
  /** Its start, as one line. */
  prompt: string;
  if: string | null;
  /** ISO 8601. In the past while an occurrence is due and not queued. Null if the agent is suspended or retired. */
  nextAt: string | null;
  /** What came of its last occurrence. `promptId` is null unless that was queued. */
  last: { at: string; outcome: ScheduleOutcome; message: string; promptId: string | null } | null;
}

/** Throws if their record cannot be read. */
export function scheduleRows(site: Site, agent: Agent): ScheduleRow[] {
  const terminal = agent.schedules && dingTerminalOf(agent);
  if (!agent.schedules || !terminal) return [];
  const place = { site, busId: agent.busId, task: terminal.name };
  const record = readRecord(place);
  if (record === 'damaged') throw new TenureError('io', `${recordPath(place)} is damaged`);
  return agent.schedules.map((schedule) => {
    const { cron, timezone, prompt, condition } = schedule;
    const { whole } = digestsOf(schedule);
    const entry = record.entries.find(({ digests }) => digests.whole === whole);
    const plannedMs = record.isResting ? undefined : (entry?.owed?.atMs ?? entry?.nextDueMs);
    const isRunning = agent.desiredState === 'running';
    return {
      cron,
      timezone,
      prompt: excerptOf(prompt),
      if: condition,
      nextAt: isRunning ? new Date(plannedMs ?? occurrencesOf(schedule)(Date.now())).toISOString() : null,
      last: entry?.last ?? null,
    };
  });
}

export function firstScheduledAt(rows: ScheduleRow[] | null | undefined): string | null {
  return rows?.flatMap(({ nextAt }) => nextAt ?? []).sort(compareText)[0] ?? null;
}

export function describeScheduleFaults(rows: ScheduleRow[] | null | undefined): string | null {
  const faults = (rows ?? []).flatMap(({ cron, nextAt, last }) =>
    nextAt !== null && (last?.outcome === 'failed' || last?.outcome === 'delayed')
      ? `schedule "${cron}": ${last.message}`
      : [],
  );
  return faults.join('; ') || null;
}

/** In the reader's time zone, with as much of the date as it takes. It stays true on a screen that is not drawn again. */
export function describeNext(at: string | null): string {
  if (at === null) return '';
  const date = new Date(at);
  const aheadMs = date.getTime() - Date.now();
  if (aheadMs <= 0) return 'due';
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString();
  return local.slice(aheadMs < 23 * 3_600_000 ? 11 : 0, 16).replace('T', ' ');
}

export function describeSchedule({ cron, timezone, prompt, nextAt }: ScheduleRow): string {
  const aheadMs = Date.parse(nextAt ?? '') - Date.now();
  const next = aheadMs > 0 ? `, next at ${describeNext(nextAt)} (in ${formatDuration(aheadMs)})` : ', due';
  return `${cron}${timezone === null ? '' : ` ${timezone}`}${nextAt === null ? '' : next}: ${prompt}`;
}
