import { describe, expect, test } from 'vitest';
import { isAlive, signal, statOf, until } from '../../support/processes.js';
import { resultOf, sandbox, task } from '../../support/sandbox.js';
import { failure, kill } from '../../support/scenes.js';

const NAMES = ['ash', 'elm', 'oak'];
const QUICKLY = ['--settle', '0'];
const statuses = ({ exit, agents }) => [exit, ...agents.map(({ busId, status }) => `${busId} ${status}`)];

describe.each(['with', 'without'])('%s a supervisor', (presence) => {
  async function fleet(...nodes) {
    const box = sandbox();
    for (const name of NAMES) box.declare(name, task('exec'), ...nodes);
    await (presence === 'with' ? box.supervise() : box.upOnce());
    return { box, pids: await Promise.all(NAMES.map((name) => box.pid(name))) };
  }

  test('it restarts the named agents and tasks once each, all of them, or only what has drifted', async () => {
    const { box, pids } = await fleet(task('exec', 'side'));
    for (const name of NAMES) await box.pid(name, 'side');
    const restart = (...args) => box.json(['restart', ...args, ...QUICKLY]);
    const launches = async () => (await box.ok(['tasks'])).tasks.map(({ restarts }) => restarts).join('');
    expect(await restart('ash', 'nobody')).toMatchObject(failure('not-found'));
    expect(pids.every(isAlive)).toBe(true);
    expect(statuses(await restart('oak.side', 'ash', 'dev3.ash.main'))).toEqual([
      0,
      'dev3.oak restarted',
      'dev3.ash restarted',
    ]);
    expect(await launches()).toBe('110001');

    box.declare('elm', task('exec'), task('exec', 'side', 'exec sleep 601'));
    expect(statuses(await restart('--drifted', 'ash'))).toEqual([0, 'dev3.ash unchanged']);
    expect(statuses(await restart('--drifted'))).toEqual([0, 'dev3.elm restarted']);
    expect(statuses(await restart('--drifted'))).toEqual([0]);
    expect(await launches()).toBe('110101');

    box.declare('resting', task('exec'), 'desired-state "suspended"');
    expect(statuses(await restart('--all', '--when-idle', '--parallel', '3'))).toEqual([
      0,
      ...NAMES.map((name) => `dev3.${name} restarted`),
    ]);
    expect(await launches()).toBe('2212120');
  });

  test.each([
    ['exits', task('exec', 'main', 'sleep 0.2; exit 7'), 'did not stay up (exited with 7)', false],
    ['would be held', `${task('exec')}; workspace "missing"`, 'Nothing was stopped', true],
    [
      'comes up blocked',
      task('pty', 'main', "printf '\\033]7501;state=blocked\\007'; exec sleep 600"),
      'came up blocked',
      false,
    ],
  ])('it stops at the first agent that %s', async (_, node, cause, survives) => {
    const { box, pids } = await fleet();
    box.declare('ash', node);
    const result = await box.json(['restart', '--all', '--settle', '1h']);
    expect(statuses(result)).toEqual([1, 'dev3.ash failed', 'dev3.elm skipped', 'dev3.oak skipped']);
    expect(result.agents[0]).toMatchObject({ code: 'not-running', message: expect.stringContaining(cause) });
    expect(pids.map(isAlive)).toEqual([survives, true, true]);
  });
});

test.each([1, 2])('--parallel %i has that many agents down at a time', async (parallel) => {
  const box = sandbox();
  const script = `trap 'echo down >> ../log; until [ -e ../go ]; do sleep 0.05; done; exit' TERM
    echo up >> ../log; echo $$ >> main.pids; sleep 600 & wait`;
  for (const name of NAMES) box.declare(name, task('exec', 'main', script, 'stop-grace "1h"'));
  await box.supervise();
  for (const name of NAMES) await box.pid(name);
  box.write(box.seat('log'), '');
  const log = () => box.read(box.seat('log')).split('\n').slice(0, -1);
  const handle = box.start([
    'restart',
    '--all',
    '--json',
    ...(parallel > 1 ? ['--parallel', `${parallel}`] : []),
  ]);
  await until(() => log().length >= parallel);
  box.write(box.seat('go'), '');
  expect(resultOf(await handle.done).exit).toBe(0);
  let down = 0;
  expect(Math.max(...log().map((line) => (down += line === 'down' ? 1 : -1)))).toBe(parallel);
});

test('a broken spec fails --all but holds up no other agent, and a task that runs once counts as back', async () => {
  const box = sandbox();
  box.declare('once', task('exec'));
  await box.upOnce();
  box.declare('once', task('exec', 'main', 'true'), 'keep #true');
  box.declare('bad', 'keep 1');
  expect(await box.run(['restart', '--all'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^failed dev3.bad: invalid-spec: .*\nrestarted dev3.once.main /),
  });
});

test('a task that has ended is judged only once its keeper has recorded how', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  await box.upOnce();
  await box.pid('pine');
  const trap = { at: '^readdir /proc$', action: 'note' };
  const restart = box.start(['restart', '--all', '--settle', '1h'], { trap });
  const pid = await box.pid('pine', 'main', 2);
  await box.untilRow('dev3.pine.main', 'running');
  const keeper = statOf(pid).parent;
  const untilScanned = (before = restart.steps().length) =>
    until(() => restart.hasEnded || restart.steps().length > before + 10, 'more scans');
  // It scans again only once the keeper has answered its launch.
  await untilScanned();
  signal(keeper, 'SIGSTOP');
  await until(() => statOf(keeper).state === 'T');
  await kill(pid);
  await untilScanned();
  signal(keeper, 'SIGCONT');
  expect((await restart.done).stdout).toContain('did not stay up (killed by SIGKILL)');
});

test('an agent that is suspended during the restarts holds up no other', async () => {
  const box = sandbox();
  const script = `trap 'echo > ../down; until [ -e ../go ]; do sleep 0.05; done; exit' TERM
    echo $$ >> main.pids; sleep 600 & wait`;
  for (const name of NAMES) box.declare(name, task('exec', 'main', script, 'stop-grace "1h"'));
  await box.upOnce();
  for (const name of NAMES) await box.pid(name);
  const handle = box.start(['restart', '--all', '--json', ...QUICKLY]);
  await until(() => box.read(box.seat('down')));
  await box.ok(['agent', 'suspend', 'elm']);
  box.write(box.seat('go'), '');
  expect(statuses(resultOf(await handle.done))).toEqual([
    1,
    'dev3.ash restarted',
    'dev3.elm failed',
    'dev3.oak restarted',
  ]);
});

test('it refuses to restart its own caller before it stops anything', async () => {
  const box = sandbox();
  box.declare('ash', task('exec'));
  await box.supervise();
  const pid = await box.pid('ash');
  box.declare(
    'oak',
    task('exec', 'main', 'tenure restart --all --json > result; echo $$ >> main.pids; exec sleep 600'),
  );
  await box.pid('oak');
  expect([JSON.parse(box.read(box.seat('oak', 'result'))).code, isAlive(pid)]).toEqual(['self-target', true]);
});

test.each(['', '--when-idle', 'ash --all', '--all --parallel 0', '--all --parallel many'])(
  '"restart %s" is a usage error',
  async (line) => {
    expect(await sandbox().json(['restart', ...line.split(' ').filter(Boolean)])).toMatchObject(
      failure('usage', 2),
    );
  },
);

test('--when-idle waits for a paused keeper once, not for each of its agents', async () => {
  const box = sandbox();
  for (const name of NAMES) box.declare(name, task('pty'));
  await box.upOnce();
  const pids = await Promise.all(NAMES.map((name) => box.pid(name)));
  signal(statOf(pids[0]).parent, 'SIGSTOP');
  const { agents } = await box.json(['restart', '--all', '--when-idle', '--timeout', '3s']);
  expect(agents.map(({ message }) => /does not answer|still not answered/.exec(message)?.[0])).toEqual([
    'does not answer',
    'still not answered',
    'still not answered',
  ]);
  expect(pids.every(isAlive)).toBe(true);
});
