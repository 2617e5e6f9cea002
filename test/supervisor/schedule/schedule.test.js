import fs from 'node:fs';
import { expect, test } from 'vitest';
import { PromptStore } from '../../../src/runtime/prompts/store.ts';
import { listener } from '../../operations/turns/support.js';
import { LISTENS } from '../../operations/mail/support.js';
import { isAlive, until } from '../../support/processes.js';
import { spec } from '../../support/sandbox.js';
import { NIGHTLY, nightlyIf, scheduled, UNLAUNCHED } from './support.js';

const ONE = ['Tidy up'];

test('a supervisor has occurrences typed, and one that still waits is not piled on', async () => {
  const box = listener();
  box.declare('pine', LISTENS, 'schedule "* * * * * *" prompt="tick"');
  box.hold();
  await box.supervise();
  await box.untilHeard('pine', 1);
  await until(
    async () => (await box.pine()).schedules[0].last?.outcome === 'skipped' && (await box.waiting()).length,
  );
  expect(await box.waiting()).toEqual(['tick']);
  box.release();
  expect((await box.untilHeard('pine', 3)).slice(0, 3)).toEqual(['tick', 'tick', 'tick']);
});

test('up --once queues each occurrence once, makes one of those that it missed, and ls shows the next', async () => {
  const box = scheduled(NIGHTLY);
  expect(await box.takeAt('01T02:00')).toEqual([]);
  expect((await box.pine()).nextScheduledAt).toBe('2021-06-01T03:00:00.000Z');
  const shown = (...words) => box.start(words, { env: { ...box.clockEnv, TZ: 'Europe/Berlin' } }).done;
  expect((await shown('ls')).stdout).toMatch(/NEXT.*\n.* 05:00/);
  expect((await shown('agent', 'show', 'pine')).stdout).toMatch(
    /0 3 \* \* \* UTC, next at 05:00 .*: Tidy up/,
  );
  expect(await box.takeAt('01T03:00')).toEqual(ONE);
  expect(await box.takeAt('01T02:30')).toEqual([]);
  expect((await box.pine()).nextScheduledAt).toBe('2021-06-02T03:00:00.000Z');
  expect(await box.takeAt('01T03:10')).toEqual([]);
  box.setClock('09T12:00');
  await Promise.all([box.upAt('09T12:00'), box.upAt('09T12:00'), box.upAt('09T12:00')]);
  expect(await box.takeAt('09T12:01')).toEqual(ONE);
});

test('a supervisor notices a clock that jumps, as after a suspend, and one that is put right again', async () => {
  const box = scheduled(NIGHTLY);
  await box.upAt('01T02:00');
  await box.supervise([], { env: box.clockEnv });
  const untilNext = (at) => until(async () => (await box.pine()).nextScheduledAt === `${at}T03:00:00.000Z`);
  box.setClock('2031-01-01T12:00');
  await untilNext('2031-01-02');
  expect(await box.waiting()).toEqual(ONE);
  box.setClock('01T02:10');
  await untilNext('2021-06-01');
});

test('a suspended agent gets none, then or afterwards, and a new agent of its name inherits nothing', async () => {
  const box = scheduled(NIGHTLY);
  await box.upAt('01T02:00');
  box.edit(NIGHTLY, 'desired-state "suspended" reason="rest"');
  expect(await box.takeAt('01T04:00')).toEqual([]);
  expect((await box.pine()).nextScheduledAt).toBe(null);
  box.edit(NIGHTLY);
  expect(await box.takeAt('03T04:00')).toEqual([]);

  await box.ok(['agent', 'retire', 'pine', '--reason', 'done']);
  expect((await box.unpublish('pine')).exit).toBe(0);
  box.edit(NIGHTLY);
  expect(await box.takeAt('05T04:00')).toEqual([]);
  box.edit();
  await box.upAt('05T05:00');
  box.edit(NIGHTLY);
  expect(await box.takeAt('07T04:00')).toEqual([]);
  expect(await box.takeAt('08T04:00')).toEqual(ONE);
});

test('a full queue delays an occurrence, and says so', async () => {
  const box = scheduled(NIGHTLY);
  await box.upAt('01T02:00');
  const store = new PromptStore(
    { catalog: box.catalog, host: 'dev3' },
    { busId: 'dev3.pine', task: 'agent' },
  );
  for (let number = 1; number <= 100; number += 1)
    store.enqueue({ number, id: number.toString(16) }, { text: 'other', at: '' });
  expect((await box.upAt('01T03:00')).exit).toBe(1);
  expect((await box.pine()).problems).toContainEqual({
    code: 'schedule-failed',
    message: expect.stringContaining('100 prompts'),
  });
  await box.ok(['queue', 'rm', 'pine', '--all']);
  expect(await box.takeAt('01T03:05')).toEqual(ONE);
});

test('the if runs in the workspace with the variables, leaves nothing, and only 1 is a no', async () => {
  const box = scheduled();
  const command =
    'setsid sleep 600 & echo $! > left; test "$ST_AGENT $MOOD" = "dev3.pine calm" && . ./answer';
  box.edit(nightlyIf(command), `workspace "${box.path('work')}"`, 'env { MOOD "calm" }');
  const faultsAt = async (time) => {
    expect(await box.takeAt(time)).toEqual([]);
    return (await box.pine()).problems.flatMap(({ code, message }) =>
      code === 'schedule-failed' ? message : [],
    );
  };
  await box.upAt('01T02:00');
  expect(await faultsAt('01T03:00')).toEqual([expect.stringContaining('work does not exist')]);
  box.write('work/answer', 'no-such-program');
  expect(await faultsAt('02T03:00')).toEqual([expect.stringMatching(/exited with 127.*not found/)]);
  box.write('work/answer', 'false');
  expect(await faultsAt('03T03:00')).toEqual([]);
  box.write('work/answer', 'true');
  expect(await box.takeAt('03T03:01')).toEqual([]);
  expect(await box.takeAt('04T03:00')).toEqual(ONE);
  expect(isAlive(Number(box.read('work/left')))).toBe(false);
});

test('an if is ended when its agent is suspended, and what a killed supervisor left of one by the next', async () => {
  const schedule = nightlyIf('setsid sh -c "echo \\$\\$ >> main.pids; exec sleep 600" & sleep 600');
  const box = scheduled(schedule);
  await box.upAt('01T02:00');
  box.setClock('01T03:00');
  const supervisor = await box.supervise([], { env: box.clockEnv });
  const first = await box.pid('pine');
  await supervisor.stop('SIGKILL');
  await box.supervise([], { env: box.clockEnv });
  const second = await box.pid('pine', 'main', 2);
  expect(isAlive(first)).toBe(false);
  box.edit(schedule, 'desired-state "suspended" reason="rest"');
  await until(() => !isAlive(second));
  expect(await box.waiting()).toEqual([]);
});

test('a damaged record is a problem, and is begun again without a prompt', async () => {
  const box = scheduled(NIGHTLY);
  await box.upAt('01T02:00');
  fs.writeFileSync(box.hostPath('prompts/pine/agent/schedules.json'), '{');
  expect(await box.pine()).toMatchObject({
    schedules: null,
    problems: expect.arrayContaining([expect.objectContaining({ code: 'unreadable-prompts' })]),
  });
  expect((await box.upAt('01T04:00')).exit).toBe(1);
  expect(await box.takeAt('02T04:00')).toEqual(ONE);
});

test('a prompt that the program would run as a command is refused by validate and publish', async () => {
  const schedule = 'schedule "@daily" prompt="!rm -r ."';
  const box = scheduled(schedule);
  expect((await box.json(['validate'])).issues).toMatchObject([{ code: 'refused-prompt' }]);
  const path = box.write('oak.kdl', spec('oak', UNLAUNCHED, schedule));
  expect(await box.json(['agent', 'publish', '--spec', path, '--expect-absent'])).toMatchObject({
    code: 'invalid-spec',
  });
});
