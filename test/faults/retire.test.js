import { expect, test } from 'vitest';
import { publish, retire } from '../../dist/index.js';
import { isAlive, signal, until } from '../support/processes.js';
import { resultOf, sandbox, spec, task } from '../support/sandbox.js';
import { RETIRED, runningAgent } from '../support/scenes.js';
import { atEveryStep, caught, expireLock, stepsOf } from '../support/steps.js';

const TASKS = [task('pty'), task('exec', 'side'), 'stop-grace "100ms"'];

async function pidsOf(box, identity, nth) {
  return [await box.pid(identity, 'main', nth), await box.pid(identity, 'side', nth)];
}

/** The whole of retire: the edit, the stop, the collection and the unpublish. */
async function startRetire(box, identity, trap) {
  // Launched ten at a time, which is much quicker than one by one.
  if (trap.nth % 10 === 1) {
    for (let nth = trap.nth; nth < trap.nth + 10; nth += 1) box.declare(`a${nth}`, ...TASKS);
    await box.upOnce();
  }
  const expectSha256 = box.digest(identity);
  const pids = await pidsOf(box, identity, 1);
  const args = [
    'agent',
    'retire',
    `dev3.${identity}`,
    '--unpublish',
    '--expect-sha256',
    expectSha256,
    '--json',
  ];
  const handle = box.start(args, {
    trap: {
      ...trap,
      at: stepsOf(identity),
    },
  });
  const repeat = () =>
    retire({ catalog: box.catalog, id: `dev3.${identity}`, unpublish: true, expectSha256 });
  return { pids, handle, step: await caught(handle), repeat };
}

test('a retire killed at any step of its edit, stop or unpublish can be repeated word for word', async () => {
  const box = sandbox();
  await atEveryStep(20, async (nth) => {
    const { pids, step, repeat } = await startRetire(box, `a${nth}`, { nth, action: 'SIGKILL' });
    expireLock(box);
    expect(['removed', 'unchanged'], step?.label).toContain((await repeat()).status);
    expect(pids.filter(isAlive)).toEqual([]);
    return step;
  });
});

test('a retire paused at any step does no harm to a new agent of the same name', async () => {
  const box = sandbox();
  await atEveryStep(20, async (nth) => {
    const identity = `a${nth}`;
    const { handle, step, repeat } = await startRetire(box, identity, { nth, action: 'SIGSTOP' });
    expireLock(box);
    expect(['removed', 'unchanged']).toContain((await repeat()).status);
    const successor = spec(identity, ...TASKS, 'name "successor"');
    await publish({ catalog: box.catalog, spec: successor, expectAbsent: true });
    await box.upOnce('--agent', identity);
    const pids = await pidsOf(box, identity, 2);

    signal(handle.pid, 'SIGCONT');
    const { status, signals = [] } = resultOf(await handle.done);
    expect(['removed', 'generation-conflict'], step?.label).toContain(status);
    expect(signals.filter(({ pid }) => pids.includes(pid))).toEqual([]);
    expect([box.read(box.seat(identity, 'agent.kdl')), ...pids.map(isAlive)]).toEqual([
      successor,
      true,
      true,
    ]);
    expect(box.read(box.record(`dev3.${identity}.main`))).not.toContain('stopping');
    return step;
  });
});

test('a supervisor that read a retired spec does not stop a launch made after a resume', async () => {
  const { box } = await runningAgent('exec');
  await box.ok(['agent', 'retire', 'pine', '--wait']);
  const stale = box.start(['up', '--once'], { trap: { at: '^readdir .*/tasks$', action: 'SIGSTOP' } });
  await until(stale.trapped);
  box.declare('pine', task('exec'));
  await box.upOnce();
  const pid = await box.pid('pine', 'main', 2);
  signal(stale.pid, 'SIGCONT');
  expect((await stale.done).stdout).toContain(`adopted   dev3.pine.main: pid ${pid}`);

  box.declare('pine', task('exec'), RETIRED);
  await box.upOnce();
  expect(isAlive(pid)).toBe(false);
});
