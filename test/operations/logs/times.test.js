import fs from 'node:fs';
import { expect, test, vi } from 'vitest';
import { TaskLog } from '../../../src/runtime/log/task-log.js';
import { TimedReader } from '../../../src/operations/logs/timed-reader.js';
import { until } from '../../support/processes.js';
import { KINDS, sandbox, task } from '../../support/sandbox.js';
import { failure } from '../../support/scenes.js';
import { openTerminal } from '../../support/terminal.js';

const TIME = /^\d{4}-\d\d-\d\dT[\d:.]{12}Z /gm;

/** Writes to logs as a keeper does, at the given seconds after 09:00 UTC. */
function logsAt(box, limitBytes = 4096) {
  fs.mkdirSync(box.path('catalog/.tenure'), { recursive: true });
  const logs = {};
  return (id, seconds, text) => {
    const now = vi.spyOn(Date, 'now').mockReturnValue(Date.parse('2020-03-01T09:00Z') + seconds * 1000);
    (logs[id] ??= new TaskLog(box.path(`catalog/logs/${id}.log`), limitBytes)).write(Buffer.from(text));
    now.mockRestore();
  };
}

test.each(KINDS)('--timestamps shows each start and exit of a %s task, and plain logs none', async (kind) => {
  const box = sandbox();
  box.declare('pine', task(kind, 'main', 'echo crash; exit 3'), 'restart { attempts 3; mode "fail" }');
  const follower = box.start(['logs', 'pine', '-f', '--timestamps']);
  const startedMs = Date.now();
  await box.supervise();
  await box.untilRow('dev3.pine.main', (row) => row.hold?.code === 'parked');
  const { stdout } = await box.run(['logs', 'pine', '--timestamps']);
  expect(stdout.replace(TIME, '').replace(/pid \d+|\r/g, '')).toBe(
    '-- started with  --\ncrash\n-- exited with 3 --\n'.repeat(4),
  );
  const times = stdout.match(TIME).map((time) => Date.parse(time.trim()));
  expect(times).toEqual(times.filter((ms) => ms >= startedMs && ms <= Date.now()).sort());
  expect(times).toHaveLength(12);
  await until(() => follower.stdout === stdout);
  expect((await box.run(['logs', 'pine'])).stdout.replaceAll('\r', '')).toBe('crash\n'.repeat(4));
  expect((await box.ok(['logs', 'pine', '-t', '-n', '1'])).lines.map(({ type }) => type)).toEqual([
    'event',
    'event',
    'output',
    'event',
  ]);
});

test('several tasks come in the order of their times, and --since cuts by time', async () => {
  const box = sandbox({ env: { TZ: 'Europe/Paris' } });
  const write = logsAt(box);
  box.write('catalog/logs/dev3.oak.log', 'from before times were kept\n');
  write('dev3.pine', 1, 'one\ntw');
  write('dev3.oak', 2, 'three\n');
  write('dev3.pine', 3, 'o\nfour');
  const logs = async (...args) => (await box.run(['logs', ...args])).stdout;
  expect(await logs('dev3.pine', 'dev3.oak')).toBe(
    'dev3.oak  | from before times were kept\ndev3.pine | one\ndev3.pine | two\ndev3.oak  | three\ndev3.pine | four\n',
  );
  expect(await logs('dev3.oak', '-t')).toMatch(/^- +from before.*\n2020-03-01T09:00:02.000Z three\n$/);
  expect(await logs('dev3.pine', 'dev3.oak', '-n', '1')).toBe('dev3.oak  | three\ndev3.pine | four\n');
  for (const since of ['2020-03-01T09:00:02Z', '2020-03-01 10:00:02'])
    expect(await logs('dev3.pine', '--since', since)).toBe('four\n');
  expect(await logs('dev3.pine', '--since', '2020-03-01')).toBe('one\ntwo\nfour\n');
  expect(await logs('dev3.pine', '--since', '10m')).toBe('');
  for (const since of ['soon', '2020-02-30', ''])
    expect(await box.json(['logs', 'dev3.pine', '--since', since])).toMatchObject(failure('usage', 2));
  expect(await box.json(['logs', 'dev3.pine', 'elm'])).toMatchObject(failure('not-found'));
});

test('--since keeps lines without a time, unless they are known to be older', async () => {
  const box = sandbox();
  const since = async (time) => (await box.run(['logs', 'dev3.pine', '--since', time])).stdout;
  const log = box.write('catalog/logs/dev3.pine.log', 'untimed\n');
  expect(await since('1h')).toBe('untimed\n');
  fs.utimesSync(log, 1, 1);
  expect(await since('1h')).toBe('');
  const write = logsAt(box);
  write('dev3.pine', 1, 'one\n');
  write('dev3.pine', 3, 'three\n');
  expect(await since('2020-03-01T09:00:00Z')).toBe('untimed\none\nthree\n');
  expect(await since('2020-03-01T09:00:02Z')).toBe('three\n');
});

test.each([1, 30, 50])(
  'a reader that looks every %i writes keeps each line and its time through rotations',
  (every) => {
    const box = sandbox();
    const write = logsAt(box);
    const reader = new TimedReader(box.path('catalog/logs/a.log'));
    const seen = [];
    for (let second = 1; second <= 300; second += 1) {
      write('a', second, `${`${second}`.padEnd(99)}\n`);
      if (second % every === 0) seen.push(...reader.readNew());
    }
    reader.close();
    const expected = Array.from({ length: 300 }, (_, index) => [index + 1, index + 1]);
    expect(seen.map(({ bytes, atMs }) => [Number(bytes), (atMs / 1000) % 3600])).toEqual(expected);
  },
);

test('the times of very short lines are bounded, and a reader repeats none', () => {
  const box = sandbox();
  const write = logsAt(box, 64 * 1024);
  const reader = new TimedReader(box.path('catalog/logs/a.log'));
  const seen = [];
  for (let second = 0; second < 8000; second += 1) {
    write('a', second, '\n');
    if (second % 100 === 99) seen.push(...reader.readNew());
  }
  reader.close();
  expect(fs.statSync(box.path('catalog/.tenure/log-times/a.log')).size).toBeLessThanOrEqual(64 * 1024);
  expect(seen.map(({ atMs }) => (atMs - seen[0].atMs) / 1000)).toEqual([...Array(8000).keys()]);
});

test.each(['', '--timestamps'])(
  "on a terminal, logs %s keeps a full-screen program's words apart",
  async (flag) => {
    const box = sandbox();
    box.write(
      'catalog/logs/dev3.pine.log',
      '\x1b[2;3HDo\x1b[1Cyou\x1b[10Gwant\x1b[2;15Hit?\x1b[4;1HYes\x1b[1BNo\r\n',
    );
    const terminal = openTerminal(box, `tenure logs dev3.pine ${flag}; exec sleep 600`);
    await terminal.shows('No');
    expect(
      terminal
        .lines()
        .slice(0, 3)
        .map((line) => line.replace(/^-? */, '')),
    ).toEqual(['Do you want it?', 'Yes', 'No']);
  },
);
