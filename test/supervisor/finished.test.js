import { expect, test } from 'vitest';
import { isAlive, signal, until } from '../support/processes.js';
import { sandbox, task } from '../support/sandbox.js';
import { ageToEarlierBoot, kill } from '../support/scenes.js';

const JOB = 'dev3.pine.job';
const ON_FAILURE = 'restart { on "failure"; delay "1h" }';
const job = (ending, ...nodes) => task('exec', 'job', `echo $$ >> job.pids; ${ending}`, ...nodes);
const untilEnded = (box) => until(() => box.read(box.record(JOB) ?? 'none')?.includes('"exited"'));

/** pine's job has run once, and ended in this way. */
async function afterJob(ending, ...nodes) {
  const box = sandbox();
  box.declare('pine', ON_FAILURE, job(ending), ...nodes);
  await box.upOnce();
  await untilEnded(box);
  return box;
}

/** Each launch is in the journal by the time that the command which made it has returned. */
async function launchesOfJob(box) {
  const { events } = await box.ok(['events']);
  return events.filter(({ type, runtimeId }) => type === 'launch' && runtimeId === JOB).length;
}

const restartAll = (box) => box.json(['restart', '--all', '--settle', '1ms']);

async function reboot(box) {
  await box.untilNoKeeper();
  ageToEarlierBoot(box.record(JOB));
}

async function suspendAndResume(box) {
  await box.ok(['agent', 'suspend', 'pine']);
  await box.upOnce();
  await box.ok(['agent', 'resume', 'pine']);
}

const UPSETS = [
  ['restart --all', restartAll],
  ['a reboot', reboot],
  ['suspend and resume', suspendAndResume],
  ['down', (box) => box.ok(['down', '--catalog', box.catalog])],
];

test.each(UPSETS)('after %s a finished job runs again only when it is named', async (_, upset) => {
  const box = await afterJob('exit 0');
  await upset(box);
  await box.upOnce();
  expect((await restartAll(box)).agents).toMatchObject([{ status: 'unchanged' }]);
  expect([await launchesOfJob(box), (await box.row(JOB)).hold.code]).toEqual([1, 'finished']);
  await box.ok(['restart', 'pine.job']);
  await box.pid('pine', 'job', 2);
});

test.each(UPSETS)('after %s a job that failed runs again', async (_, upset) => {
  const box = await afterJob('exit 3');
  await upset(box);
  await box.upOnce();
  await box.pid('pine', 'job', 2);
});

test.each(['--all', '--drifted'])(
  'restart %s takes the server beside a finished job, and not the job',
  async (flag) => {
    const box = await afterJob('exit 0', task('exec'));
    await box.pid('pine');
    box.declare('pine', ON_FAILURE, 'env { NEW "1" }', job('exit 0'), task('exec'));
    await box.ok(['restart', flag, '--settle', '1ms']);
    await box.pid('pine', 'main', 2);
    expect(await launchesOfJob(box)).toBe(1);
  },
);

test('an edit of a finished job shows as drift, and a roll-out says that it was left alone', async () => {
  const box = await afterJob('exit 0');
  expect((await box.ok(['restart', '--drifted'])).agents).toEqual([]);
  box.declare('pine', ON_FAILURE, job('true; exit 0'));
  expect(await box.row(JOB)).toMatchObject({ drift: true, hold: { code: 'finished' } });
  expect((await box.ok(['restart', '--drifted'])).agents).toMatchObject([
    { status: 'unchanged', message: expect.stringContaining('only if it is named') },
  ]);
  expect(await launchesOfJob(box)).toBe(1);
});

test('a failed task with keep stays as evidence through down', async () => {
  const box = await afterJob('exit 3', 'keep #true');
  await box.ok(['down', '--catalog', box.catalog]);
  await box.upOnce();
  expect([await launchesOfJob(box), (await box.row(JOB)).hold.code]).toEqual([1, 'keep']);
});

test('a job stays finished when a suspend stops what it left behind', async () => {
  const box = sandbox();
  box.declare(
    'pine',
    ON_FAILURE,
    job('until [ -e go ]; do sleep 0.05; done; sleep 600 & echo $! > left.pids'),
  );
  await box.upOnce();
  box.write(box.seat('pine', 'go'), '');
  await untilEnded(box);
  await suspendAndResume(box);
  await box.upOnce();
  expect([isAlive(await box.pid('pine', 'left')), await launchesOfJob(box)]).toEqual([false, 1]);
});

test.each([
  ['has not finished if its keeper was told to end too, as at a shutdown', true, 2],
  ['has finished if its keeper was not', false, 1],
])('a task that exits with 0 on SIGTERM %s', async (_, isShutdown, launches) => {
  const box = sandbox();
  box.declare(
    'pine',
    ON_FAILURE,
    // A child that has not reached its exec yet would catch a SIGTERM with this trap, and live on.
    task('exec', 'job', "trap 'kill -KILL $!; exit 0' TERM; sleep 600 & echo $$ >> job.pids; wait"),
  );
  await box.upOnce();
  const pid = await box.pid('pine', 'job');
  if (isShutdown) signal(box.keepers()[0], 'SIGTERM');
  signal(pid, 'SIGTERM');
  await untilEnded(box);
  await reboot(box);
  await box.upOnce();
  expect(await launchesOfJob(box)).toBe(launches);
});

test('a task that exits with 0 has not finished if its keeper hears of the shutdown only afterwards', async () => {
  const box = sandbox();
  box.declare('pine', ON_FAILURE, job('until [ -e go ]; do sleep 0.05; done'));
  // The keeper appends to the record at the start, and next at the exit.
  const trap = { at: '^writeFile .*/tasks/.*jsonl', nth: 2, action: 'SIGTERM', inKeeper: true };
  await box.ok(['up', '--once'], { trap });
  box.write(box.seat('pine', 'go'), '');
  await reboot(box);
  expect(box.read(box.record(JOB))).toContain('"isAtShutdown":false');
  await box.upOnce();
  expect(await launchesOfJob(box)).toBe(2);
});

test.each([
  ['job is parked, since it may have finished', ON_FAILURE, 1],
  ['server is launched again', '', 2],
])('when nobody saw its end, a %s', async (_, policy, launches) => {
  const box = sandbox();
  box.declare('pine', policy, job('exec sleep 600'));
  await box.upOnce();
  const pid = await box.pid('pine', 'job');
  await kill(box.keepers()[0]);
  await kill(pid);
  await box.json(['up', '--once']);
  expect(await launchesOfJob(box)).toBe(launches);
  expect((await box.row(JOB)).hold?.code).toBe(launches === 1 ? 'parked' : undefined);
});

test.each([
  ['is parked', '', 1],
  ['runs again if its spec has a restart', 'restart { }', 2],
])('a one-shot call that a suspend cut short %s', async (_, policy, launches) => {
  const box = sandbox();
  box.write(
    'bin/claude',
    '#!/bin/sh\ncase "$*" in *deploy*) echo $$ >> job.pids; exec sleep 600;; esac\n',
    0o755,
  );
  box.declare('pine', policy, 'exec "job" { argv "claude" "-p" "deploy" }');
  await box.upOnce();
  await box.pid('pine', 'job');
  await suspendAndResume(box);
  await box.json(['up', '--once']);
  expect(await launchesOfJob(box)).toBe(launches);
  expect((await box.row(JOB)).hold?.code).toBe(launches === 1 ? 'parked' : undefined);
});
