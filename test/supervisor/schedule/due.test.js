import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { occurrencesOf } from '../../../src/spec/cron.ts';
import { noteDue } from '../../../src/supervisor/schedule/due.ts';
import { NO_RECORD } from '../../../src/supervisor/schedule/record.ts';
import { advance, nextDueMs, startAt } from '../../../src/supervisor/schedule/timeline.ts';
import { issuesOf, withBody } from '../../spec/support.js';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const hourly = (afterMs) => (Math.floor(afterMs / HOUR) + 1) * HOUR;

/** The times among `looks` at which one was due. The first look is the schedule's beginning. */
function dueAt([first, ...looks], next = hourly) {
  let timeline = startAt(first, next);
  return looks.filter((nowMs) => {
    const after = advance(timeline, nowMs, next);
    timeline = after.timeline;
    return after.isDue;
  });
}

describe('whatever the clock does', () => {
  const time = fc.integer({ min: 0, max: 48 * 6 }).map((tens) => tens * 10 * MINUTE);
  const looks = fc.array(time, { minLength: 1, maxLength: 30, size: 'max' });

  test('one is due exactly when the clock moves forward into an hour that it has not been in', () => {
    fc.assert(
      fc.property(looks, (times) => {
        const hours = times.map(hourly);
        const expected = times.filter(
          (_, at) => hours[at] > hours[at - 1] && hours.indexOf(hours[at]) === at,
        );
        expect(dueAt(times)).toEqual(expected);
      }),
      { numRuns: 1000 },
    );
  });

  test('the next that is shown is the first at which one is due', () => {
    fc.assert(
      fc.property(looks, ([first, ...times]) => {
        const timeline = times.reduce(
          (one, now) => advance(one, now, hourly).timeline,
          startAt(first, hourly),
        );
        const later = Array.from({ length: 51 }, (_, hours) => timeline.periodMs + hours * HOUR);
        expect(nextDueMs(timeline, hourly)).toBe(later.find((now) => advance(timeline, now, hourly).isDue));
      }),
    );
  });

  test('a year forward by mistake costs no occurrence, then or a year later', () => {
    const year = Array.from({ length: 366 * 24 }, (_, hours) => (hours + 1) * HOUR);
    expect(dueAt([0, 365 * DAY, MINUTE, ...year])).toEqual([365 * DAY, ...year]);
  });

  test('a start in 1970 repeats nothing once the clock is right again', () => {
    const now = 20_000 * DAY;
    expect(dueAt([now - MINUTE, now, 0, now + MINUTE, now + HOUR])).toEqual([now, now + HOUR]);
  });
});

describe('summer time', () => {
  /** Looks each quarter of an hour for a day, and gives the times in UTC at which one was due. */
  const dayOf = (cron, timezone, from) => {
    const times = Array.from({ length: 96 }, (_, index) => Date.parse(`${from}Z`) + index * 15 * MINUTE);
    const due = dueAt(times, occurrencesOf({ cron, timezone }));
    return due.map((atMs) => new Date(atMs).toISOString().slice(11, 16)).join(' ');
  };

  test.each([
    ['30 2 * * *', 'Europe/Berlin', '2027-03-27T20:00', '01:00'],
    ['30 2 * * *', 'Europe/Berlin', '2027-10-30T20:00', '00:30'],
    ['30 2,14 * * *', 'Europe/Berlin', '2027-03-27T20:00', '01:00 12:30'],
    ['30 2,14 * * *', 'Europe/Berlin', '2027-10-30T20:00', '00:30 13:30'],
    ['0,30 2-3 * * *', 'Europe/Berlin', '2027-03-27T20:00', '01:00 01:30'],
    ['0,30 2-3 * * *', 'Europe/Berlin', '2027-10-30T20:00', '00:00 00:30 02:00 02:30'],
    ['30 1 * * *', 'America/New_York', '2027-11-07T00:00', '05:30'],
    ['@daily', 'America/Santiago', '2021-09-04T20:00', '04:00'],
    ['45 1 * * *', 'Australia/Lord_Howe', '2027-04-03T10:00', '14:45'],
    ['15 2 * * *', 'Australia/Lord_Howe', '2027-10-02T10:00', '15:30'],
  ])('"%s" in %s from %s', (cron, timezone, from, expected) => {
    expect(dayOf(cron, timezone, from)).toBe(expected);
  });

  test.each(['2027-03-27T20:00', '2027-10-30T20:00'])('an hourly schedule keeps its pace from %s', (from) => {
    expect(dayOf('30 * * * *', 'Europe/Berlin', from)).toBe(dayOf('30 * * * *', 'UTC', from));
  });

  test('the next occurrence is the same from wherever in a period one asks', () => {
    const cron = fc.tuple(
      fc.constantFrom('0', '30', '15,45', '*/20', '*'),
      fc.constantFrom('2', '1-3', '2,14', '*/2', '*', '0'),
    );
    const change = fc.constantFrom(
      ['Europe/Berlin', '2027-03-28T01:00Z'],
      ['Europe/Berlin', '2027-10-31T01:00Z'],
      ['Australia/Lord_Howe', '2027-04-03T15:00Z'],
      ['Australia/Lord_Howe', '2027-10-02T15:30Z'],
      ['America/Santiago', '2021-04-04T03:00Z'],
    );
    const offset = fc.integer({ min: -3 * HOUR, max: 2 * HOUR });
    fc.assert(
      fc.property(cron, change, offset, fc.nat(99), (fields, [timezone, at], offsetMs, percent) => {
        const next = occurrencesOf({ cron: `${fields.join(' ')} * * *`, timezone });
        const fromMs = Date.parse(at) + offsetMs;
        const nextMs = next(fromMs);
        expect(nextMs).toBeGreaterThan(fromMs);
        expect(next(Math.floor(fromMs + ((nextMs - fromMs) * percent) / 100))).toBe(nextMs);
        expect(next(nextMs - 1)).toBe(nextMs);
      }),
      { numRuns: Number(process.env.RUNS ?? 200), seed: Number(process.env.SEED ?? 1) },
    );
  });
});

describe('an edit', () => {
  const at3 = { cron: '0 3 * * *', timezone: 'UTC', prompt: 'a', condition: null };
  const look = (record, schedules, hour, more) =>
    noteDue(record, {
      schedules,
      isResting: false,
      nowMs: hour * HOUR,
      editedMs: 0,
      newPromptId: () => 'new',
      ...more,
    });
  const owed = ({ entries }) => entries.map((entry) => entry.owed !== null);
  const before = look(NO_RECORD, [at3], 1);

  test('makes nothing due for the past, and leaves the other schedules as they were', () => {
    const edited = { editedMs: 4 * HOUR };
    expect(owed(look(before, [{ ...at3, prompt: 'b' }], 5, edited))).toEqual([false]);
    expect(owed(look(before, [{ ...at3, cron: '0 2 * * *' }], 5, edited))).toEqual([false]);
    expect(owed(look(before, [{ ...at3, prompt: 'b' }, at3], 5, edited))).toEqual([false, true]);
  });

  test('of the prompt before an occurrence does not cost it, though no look came between', () => {
    expect(owed(look(before, [{ ...at3, prompt: 'b' }], 5, { editedMs: 2 * HOUR }))).toEqual([true]);
  });

  test('keeps track of the prompt that may still wait', () => {
    const handed = { promptId: 'old', number: 1 };
    const record = { ...before, entries: [{ ...before.entries[0], handed }] };
    for (const change of [{ prompt: 'b' }, { cron: '0 2 * * *' }, { condition: 'true' }])
      expect(look(record, [{ ...at3, ...change }], 1).entries[0].handed).toEqual(handed);
  });
});

test.each([
  ['schedule "nightly" prompt="a"', /five fields/],
  ['schedule "2030-01-01T10:00:00" prompt="a"', /five fields/],
  ['schedule "0 0 3 * * * 2020" prompt="a"', /five fields/],
  ['schedule "60 3 * * *" prompt="a"', /minute: 60/],
  ['schedule "@reboot" prompt="a"', /cannot be read/],
  ['schedule "0 3 30 2 *" prompt="a"', /never occurs/],
  ['schedule "0 3 * * *"', /needs a prompt/],
  ['schedule "0 3 * * *" prompt=" "', /is empty/],
  ['schedule "0 3 * * *" prompt="a" timezone="Berlin"', /no time zone/],
  ['schedule "0 3 * * *" prompt="a" timezone="+02:00"', /no time zone/],
  ['schedule "0 3 * * *" prompt="a"; schedule "0  3 * * *" prompt="a"', /same schedule/],
])('%s is an error', (body, message) => {
  expect(issuesOf(withBody(`command "x"; ${body}`))).toMatchObject([
    { severity: 'error', message: expect.stringMatching(message) },
  ]);
});

test('too many schedules are one error, however many they are', () => {
  const schedules = (length) =>
    Array.from({ length }, (_, nth) => `schedule "@daily" prompt="${nth}"`).join(';');
  expect(issuesOf(withBody(`command "x"; ${schedules(50)}`))).toEqual([]);
  expect(issuesOf(withBody(`command "x"; ${schedules(500)}`))).toMatchObject([
    { severity: 'error', message: expect.stringMatching(/50 times/) },
  ]);
});

test('a schedule needs a terminal', () => {
  expect(issuesOf('agent { exec "job" { command "x"; }; schedule "@daily" prompt="a"; }')).toMatchObject([
    { severity: 'error', message: expect.stringContaining('needs a terminal') },
  ]);
});
