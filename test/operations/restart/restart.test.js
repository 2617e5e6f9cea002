import { describe, expect, test } from 'vitest';
import { isAlive, until } from '../../support/processes.js';
import { KINDS, sandbox, sha256, task } from '../../support/sandbox.js';
import { failure, runningAgent, startStray } from '../../support/scenes.js';

describe.each(['with', 'without'])('%s a supervisor', (presence) => {
  const start = (box) =>
    presence === 'with' ? box.supervise([], { env: { FROM: 'supervisor' } }) : box.json(['up', '--once']);

  test.each(KINDS)('restart applies drift to one %s task or to the whole agent', async (kind) => {
    const box = sandbox({ env: { FROM: 'caller' } });
    const tasks = [
      task(kind, 'main', 'echo "$MODEL $FROM" > seen; echo $$ >> main.pids; exec sleep 600'),
      task(kind, 'side'),
    ];
    box.declare('pine', ...tasks, 'restart { attempts 0 }');
    await start(box);
    const [main, side] = [await box.pid('pine'), await box.pid('pine', 'side')];
    box.declare('pine', ...tasks, 'restart { attempts 0 }', 'env { MODEL "large" }');

    expect(await box.ok(['restart', 'pine.main'])).toMatchObject({
      status: 'restarted',
      agents: [{ tasks: [{ runtimeId: 'dev3.pine.main', state: 'running' }], signals: [{ pid: main }] }],
    });
    await box.pid('pine', 'main', 2);
    expect(box.read(box.seat('pine', 'seen'))).toBe(
      `large ${presence === 'with' ? 'supervisor' : 'caller'}\n`,
    );
    expect([main, side].map(isAlive)).toEqual([false, true]);

    const stray = await startStray(box, 'dev3.pine');
    await box.ok(['restart', 'dev3.pine']);
    expect([side, stray].filter(isAlive)).toEqual([]);
    expect((await box.ok(['tasks'])).tasks).toMatchObject(
      [2, 1].map((restarts) => ({ restarts, drift: false, runtime: { state: 'running' } })),
    );
  });

  test.each([
    ['parked', 'restart { attempts 0; mode "fail" }'],
    ['keep', 'keep #true'],
  ])('restart runs a task that is held as %s', async (code, node) => {
    const box = sandbox();
    box.declare('pine', task('exec', 'main', 'test -e mended && exec sleep 600'), node);
    await start(box);
    await box.untilRow('dev3.pine.main', (row) => row.hold?.code === code);
    box.write(box.seat('pine', 'mended'), '');
    await box.ok(['restart', 'pine']);
    expect(await box.row('dev3.pine.main')).toMatchObject({ hold: null, runtime: { state: 'running' } });
  });

  test('restart fails if the task cannot run again', async () => {
    const box = sandbox();
    box.declare('pine', task('exec'), 'workspace "work"');
    await start(box);
    expect(await box.json(['restart', 'pine'])).toMatchObject({
      ...failure('not-running'),
      message: expect.stringContaining('bad-path'),
    });
    box.write(box.seat('pine', 'work/file'), '');
    await box.ok(['restart', 'pine']);
  });
});

test('restart stops nothing that it would not launch again', async () => {
  const { box, pid } = await runningAgent('exec');
  for (const [node, code] of [
    ['lifecycle "adopt-only"', 'not-running'],
    ['desired-state "suspended"', 'not-running'],
    ['keep 1', 'invalid-spec'],
    ['workspace "missing"', 'not-running'],
  ]) {
    box.declare('pine', task('exec'), node);
    expect(await box.json(['restart', 'pine'])).toMatchObject(failure(code));
  }
  expect(isAlive(pid)).toBe(true);
});

test('suspend stops an agent, and resume gives back the same bytes', async () => {
  const { box, pid } = await runningAgent('pty');
  const original = box.digest('pine');
  await box.supervise();
  const agent = (...args) => box.json(['agent', ...args]);
  expect(await agent('suspend', 'pine', '--expect-sha256', sha256('stale'))).toMatchObject({ exit: 3 });
  expect(await agent('suspend', 'pine', '--reason', 'lunch')).toMatchObject({
    status: 'suspended',
    changed: true,
    supervised: true,
  });
  await until(() => !isAlive(pid));
  expect(await agent('desired-state', 'pine', 'suspended')).toMatchObject({ changed: false });
  expect(await agent('desired-state', 'pine', 'suspended', '--reason', 'dinner')).toMatchObject({
    changed: true,
  });
  expect(await box.row('dev3.pine.main')).toMatchObject({
    desiredState: 'absent',
    agentDesiredStateReason: 'dinner',
  });

  expect(await agent('resume', 'pine')).toMatchObject({ status: 'running', sha256: original });
  await box.pid('pine', 'main', 2);
  expect(await agent('desired-state', 'pine', 'running', '--reason', 'x')).toMatchObject(failure('usage', 2));
  expect(await agent('desired-state', 'pine', 'paused')).toMatchObject(failure('usage', 2));
  expect(await agent('desired-state', 'pine', 'retired')).toMatchObject({ status: 'retired', exit: 0 });
});

test('with no supervisor, one agent cannot restart another into its own environment', async () => {
  const { box, pid } = await runningAgent('exec');
  const script =
    'tenure restart pine --json > first; echo $$ >> main.pids; until [ -e go ]; do sleep 0.05; done; tenure restart pine';
  box.declare('oak', task('exec', 'main', script, 'keep #true'));
  await box.upOnce();
  await box.pid('oak');
  expect([JSON.parse(box.read(box.seat('oak', 'first'))).code, isAlive(pid)]).toEqual(['self-target', true]);
  await box.supervise();
  box.write(box.seat('oak', 'go'), '');
  await box.pid('pine', 'main', 2);
});
