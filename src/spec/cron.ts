import { Cron } from 'croner';
import { messageOf } from '../base/errors.js';
import type { Schedule } from './types.js';

/** Gives the first occurrence after a time. */
export type Next = (afterMs: number) => number;

// By default, "30 2,14 * * *" would come twice on the night when summer time ends, and not at all when it begins.
const OPTIONS = { mode: '5-or-6-parts', fixedTimeRule: 'no-wildcard' } as const;

/** Why this is no expression that goes on occurring. With no field for the year, that is the same at any time. */
export function cronProblem(cron: string): string | undefined {
  const count = cron.trim().split(/\s+/).length;
  // croner would take a date too.
  if (cron.includes(':') || (!cron.trim().startsWith('@') && count !== 5 && count !== 6))
    return 'is no cron expression, which has five fields: minute, hour, day, month and weekday';
  try {
    return new Cron(cron, { ...OPTIONS, utcOffset: 0 }).nextRun(new Date(0)) ? undefined : 'never occurs';
  } catch (error) {
    return `cannot be read (${messageOf(error).replace(/^CronPattern: |\.$/g, '')})`;
  }
}

export function isTimeZone(timeZone: string): boolean {
  // Only some versions of Node take an offset such as "+02:00".
  if (!/^[a-z]/i.test(timeZone)) return false;
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch (error) {
    if (error instanceof RangeError) return false;
    throw error;
  }
}

export function occurrencesOf({ cron, timezone }: Pick<Schedule, 'cron' | 'timezone'>): Next {
  const pattern = new Cron(cron, { ...OPTIONS, ...(timezone !== null && { timezone }) });
  return (afterMs) => {
    const next = pattern.nextRun(new Date(afterMs));
    if (next) return next.getTime();
    throw new RangeError(`"${cron}" does not occur after ${new Date(afterMs).toISOString()}`);
  };
}
