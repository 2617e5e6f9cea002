import { expect, test } from 'vitest';
import { isAlive, until } from '../support/processes.js';
import { sandbox, task } from '../support/sandbox.js';

// With a cgroup: test/guest/scenes.js.

/** tail keeps a line that has no end, for as long as its input is open. Only the first launch does so. */
const holding = (name, mebibytes) =>
  task(
    'exec',
    name,
    `trap 'exit 0' TERM; echo $$ >> ${name}.pids; test $(wc -l < ${name}.pids) = 1 || exec sleep 600; { head -c ${mebibytes}M /dev/zero; sleep 600; } | tail & wait`,
  );

const problemsOf = async (box, name) =>
  (await box.ok(['ls'])).agents.find(({ identity }) => identity === `dev3.${name}`).problems;

test('the largest task of an agent that stays over its memory is restarted, and the cause is shown', async () => {
  const box = sandbox();
  const limits = 'limits { memory "100MiB" }';
  box.declare('pine', limits, 'restart { on "failure" }', holding('small', 40), holding('large', 80));
  box.declare('oak', limits, holding('main', 80));
  const peak =
    'echo $$ >> main.pids; { head -c 150M /dev/zero; sleep 1; } | tail > /dev/null; exec sleep 600';
  box.declare('elm', limits, task('exec', 'main', peak));
  await box.supervise(['--notify', 'cat >> told']);
  await box.pid('pine', 'large', 2);

  const others = [await box.pid('pine', 'small'), await box.pid('oak'), await box.pid('elm')];
  expect(others.map(isAlive)).toEqual([true, true, true]);
  expect(await box.row('dev3.pine.large')).toMatchObject({
    restarts: 1,
    lastExit: { exitCode: 0, cause: 'memory-limit' },
  });
  expect(await problemsOf(box, 'pine')).toMatchObject([{ code: 'memory-limit' }]);
  expect((await box.run(['ls'])).stdout).toMatch(/dev3\.pine .*memory-limit/);
  expect((await box.ok(['events'])).events.filter(({ type }) => type === 'limit')).toMatchObject([
    { runtimeId: 'dev3.pine.large', details: { code: 'memory-limit', limitBytes: 100 * 2 ** 20 } },
  ]);
  expect(JSON.parse(await until(() => box.read('told')))).toMatchObject({
    event: 'failed',
    message: expect.stringContaining('memory limit'),
  });

  await box.ok(['restart', 'pine']);
  expect(await problemsOf(box, 'pine')).toEqual([]);
});

test('a new supervisor watches the tasks that it adopts', async () => {
  const box = sandbox();
  box.declare('pine', 'limits { memory "20MiB" }', 'restart { attempts 0 }', holding('main', 40));
  expect(JSON.stringify((await box.upOnce()).changes)).toContain('holds only while a supervisor stays up');
  await box.supervise();
  const { hold } = await box.untilRow('dev3.pine.main', ({ hold }) => hold?.code === 'parked');
  expect(hold.message).toContain('memory limit');
});

test('without a cgroup, up, ls and events say that CPU is not enforced; an edit is drift', async () => {
  const box = sandbox();
  const tasks = [task('exec'), task('pty', 'side')];
  box.declare('pine', 'limits { cpu 2 }', ...tasks);
  const message = 'its CPU limit of 2 is not enforced, since it has no cgroup';
  expect((await box.upOnce()).changes.filter(({ type }) => type === 'note')).toMatchObject([{ message }]);
  expect(await problemsOf(box, 'pine')).toEqual([{ code: 'cpu-not-enforced', message }]);
  expect((await box.run(['events'])).stdout).toContain(message);
  box.declare('pine', 'limits { cpu 1 }', ...tasks);
  expect((await box.row('dev3.pine.main')).drift).toBe(true);
});
