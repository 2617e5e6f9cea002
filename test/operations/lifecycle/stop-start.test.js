import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive, until } from '../../support/processes.js';
import { sandbox, task } from '../../support/sandbox.js';
import { failure, RETIRED } from '../../support/scenes.js';

const NOW = ['--settle', '0s'];
const failedRow = (code, text) => ({
  exit: 1,
  status: 'failed',
  agents: expect.arrayContaining([
    expect.objectContaining({ status: 'failed', code, message: expect.stringContaining(text) }),
  ]),
});

test.each([true, false])('stop and start return once it is so (supervised: %s)', async (supervised) => {
  const box = sandbox();
  const escapes = 'setsid sleep 600 & echo $! >> left.pids; echo $$ >> main.pids; exec sleep 600';
  box.declare('pine', task('exec', 'main', escapes));
  box.declare('oak', task('pty'));
  if (supervised) await box.supervise();
  await box.ok(['start', 'pine', 'oak', ...NOW]);
  const pids = [await box.pid('pine'), await box.pid('pine', 'left'), await box.pid('oak')];

  expect(await box.json(['stop', 'pine', 'nobody'])).toMatchObject(failure('not-found'));
  expect(pids.map(isAlive)).toEqual([true, true, true]);
  const stopped = { status: 'stopped', changed: true };
  expect((await box.ok(['stop', 'pine', 'oak', 'pine'])).agents).toMatchObject([stopped, stopped]);
  expect(pids.map(isAlive)).toEqual([false, false, false]);
  expect((await box.ok(['agent', 'show', 'pine'])).state).toBe('suspended');
  expect((await box.run(['stop', 'pine'])).stdout).toBe('dev3.pine was stopped already\n');

  const [started] = (await box.ok(['start', 'oak', ...NOW])).agents;
  expect(started).toMatchObject({ status: 'started', was: 'suspended', supervised });
  expect(started.tasks).toMatchObject([{ state: 'running', pids: [await box.pid('oak', 'main', 2)] }]);
  const caveat = supervised ? '' : 'No supervisor .*: tenure up\n';
  expect((await box.run(['start', 'oak'])).stdout).toMatch(new RegExp(`^dev3.oak runs already\n${caveat}$`));
  expect(box.pids('oak')).toHaveLength(2);
});

test.each([true, false])(
  'start fails with the cause, and tries anew (supervised: %s)',
  async (supervised) => {
    const box = sandbox();
    const suspended = 'desired-state "suspended"';
    box.declare('pine', `workspace "${box.path('later')}"`, task('exec'), suspended);
    box.declare('oak', task('exec', 'main', 'exit 3'), 'restart { delay "1h" }', suspended);
    box.declare('ash', task('exec'), suspended);
    if (supervised) await box.supervise();
    const both = await box.json(['start', 'pine', 'ash', ...NOW]);
    expect(both).toMatchObject(failedRow('not-running', 'bad-path'));
    expect(both.agents[1].status).toBe('started');
    expect(await box.json(['start', 'oak', '--settle', '1h'])).toMatchObject(
      failedRow('not-running', 'did not stay up'),
    );
    fs.mkdirSync(box.path('later'));
    expect((await box.ok(['start', 'pine', ...NOW])).agents[0].tasks).toMatchObject([{ state: 'running' }]);
  },
);

test.each([true, false])(
  'start waits for a setup, and stop ends one (supervised: %s)',
  async (supervised) => {
    const box = sandbox();
    fs.mkdirSync(box.path('work'));
    const script = 'echo $$ >> pids; until [ -s code ]; do sleep 0.05; done; echo said; exit $(cat code)';
    const nodes = [`workspace "${box.path('work')}"`, `setup "${script}"`, task('exec')];
    box.declare('pine', ...nodes, 'desired-state "suspended"');
    if (supervised) await box.supervise();
    const cutShort = box.start(['start', 'pine']);
    await until(() => cutShort.stderr.includes('waiting for the setup of dev3.pine'));
    const pid = await until(() => Number(box.read('work/pids')));
    await box.ok(['stop', 'pine']);
    expect([isAlive(pid), (await cutShort.done).code]).toEqual([false, 1]);

    box.write('work/code', '1');
    expect(await box.json(['start', 'pine'])).toMatchObject(failedRow('not-running', 'setup-failed'));
    box.write('work/code', '0');
    await box.ok(['stop', 'pine']);
    expect((await box.ok(['start', 'pine', ...NOW])).agents[0].tasks).toMatchObject([{ state: 'running' }]);
  },
);

test('stop leaves a retired agent retired, and start says that it brings one back', async () => {
  const box = sandbox();
  const digest = box.declare('pine', task('exec'), RETIRED);
  await box.upOnce();
  await box.ok(['stop', 'pine']);
  expect(box.digest('pine')).toBe(digest);
  expect((await box.run(['start', 'pine', ...NOW])).stdout).toContain('which was retired and no longer is');
});

test('a job that has finished does not run again for a stop and a start', async () => {
  const box = sandbox();
  box.declare('pine', task('exec', 'main', 'echo $$ >> main.pids'), 'restart { on "failure" }');
  await box.upOnce();
  await box.untilRow('dev3.pine.main', ({ hold }) => hold?.code === 'finished');
  await box.ok(['stop', 'pine']);
  expect(await box.json(['start', 'pine'])).toMatchObject(failedRow('not-running', 'finished'));
  expect(box.pids('pine')).toHaveLength(1);
});

test('stop does not succeed while a process is left, or where it cannot tell', async () => {
  const box = sandbox();
  const deaf = 'trap "" TERM; echo $$ >> main.pids; exec sleep 600';
  box.declare('pine', task('exec', 'main', deaf, 'stop-grace "1h"'));
  await box.upOnce();
  const pid = await box.pid('pine');
  expect(await box.json(['stop', 'pine', '--timeout', '100ms'])).toMatchObject(
    failedRow('timeout', `${pid}`),
  );

  const waiting = box.start(['stop', 'pine', '--timeout', '1h']);
  await until(() => waiting.stderr.includes('waiting for'));
  await box.ok(['agent', 'resume', 'pine']);
  expect(await waiting.done).toMatchObject({ code: 1, stderr: expect.stringContaining('started dev3.pine') });

  box.write('catalog/agents/far/elm/agent.kdl', 'agent "elm" { host "far"; command "sleep 600" }\n');
  for (const command of ['stop', 'start'])
    expect(await box.json([command, 'elm'])).toMatchObject({
      exit: 1,
      agents: [{ message: expect.stringContaining('Nothing was ever recorded') }],
    });
});
