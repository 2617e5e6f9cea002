import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive, signal, until } from '../support/processes.js';
import { KINDS, sandbox, snapshot, spec, task } from '../support/sandbox.js';
import { failure, kill, RETIRED, runningAgent, startStray, stubborn, tagFor } from '../support/scenes.js';

const CRASH = 'echo $$ >> main.pids; exit 1';

test.each(KINDS)('it follows each change to a spec without waiting for its timer (%s)', async (kind) => {
  const box = sandbox();
  const supervisor = await box.supervise();
  await until(() => supervisor.stdout.includes('to start one: tenure new'));
  expect(supervisor.stdout.split('\n')[0]).toBe(`serving host dev3 of ${box.catalog}`);

  box.declare('pine', task(kind));
  const main = await box.pid('pine');
  box.declare('pine', task(kind), task(kind, 'side'));
  const side = await box.pid('pine', 'side');
  box.declare('pine', task(kind));
  await until(() => !isAlive(side) && !box.record('dev3.pine.side'));
  expect(isAlive(main)).toBe(true);
  fs.writeFileSync(box.seat('pine', 'agent.kdl'), spec('pine', task(kind), 'desired-state "suspended"'));
  await until(() => !isAlive(main) && !box.record('dev3.pine.main'));

  // The watches must follow a folder that is replaced.
  fs.rmSync(box.path('catalog/agents'), { recursive: true });
  box.declare('pine', task(kind));
  const again = await box.pid('pine');
  box.declare('pine', task(kind), RETIRED);
  await until(() => !isAlive(again) && !box.record('dev3.pine.main'));
});

test('an edit shows as drift and restarts nothing', async () => {
  const { box, pid } = await runningAgent('exec');
  box.declare('pine', task('exec'), 'description "no part of the launch"');
  expect(await box.row('dev3.pine.main')).toMatchObject({ drift: false });
  box.declare('pine', task('exec'), 'env { MODEL "large" }');
  expect((await box.upOnce()).changes.map(({ type }) => type)).toEqual(['adopted', 'drifted']);
  expect(await box.row('dev3.pine.main')).toMatchObject({ drift: true, runtime: { pid } });
});

test('a backup is ignored; a twin, a half-written, a moved or a missing spec is reported and stops nothing', async () => {
  const { box, pid } = await runningAgent('exec');
  const path = box.seat('pine', 'agent.kdl');
  const retired = spec('pine', task('exec'), RETIRED);
  for (const name of ['agent.kdl.bak', 'agent.kdl~', '.#agent.kdl'])
    box.write(box.seat('pine', name), retired);
  expect(await box.upOnce()).toMatchObject({ changes: [{ type: 'adopted' }] });

  const faults = [
    [1, 'declared in both', () => box.write('catalog/twin.kdl', retired)],
    [1, 'agent.kdl:', () => (fs.rmSync(box.path('catalog/twin.kdl')), box.write(path, retired.slice(0, -2)))],
    [0, 'no spec declares', () => box.write(path, retired.replace('dev3', 'dev4'))],
    [0, 'no spec declares', () => fs.rmSync(path)],
  ];
  for (const [exit, message, cause] of faults) {
    cause();
    const result = await box.json(['up', '--once']);
    expect(result.exit).toBe(exit);
    expect(result.changes).toContainEqual(
      expect.objectContaining({ type: 'orphaned', message: expect.stringContaining(message) }),
    );
    expect(await box.row('dev3.pine.main')).toMatchObject({
      orphaned: true,
      runtime: { state: 'running', pid },
    });
  }
});

test('attempts are counted across supervisors, and a parked task stays parked', async () => {
  const box = sandbox();
  box.declare('pine', task('exec', 'main', CRASH), 'restart { attempts 2; interval "1h"; mode "fail" }');
  for (const launches of [1, 2, 3]) {
    await box.upOnce();
    await box.untilRow('dev3.pine.main', 'exited');
    expect(box.pids('pine')).toHaveLength(launches);
  }
  expect(await box.json(['up', '--once'])).toMatchObject({ exit: 1, changes: [{ type: 'held' }] });
  box.declare('pine', task('exec', 'main', CRASH), 'restart { attempts 9 }');
  await box.json(['up', '--once']);
  expect(await box.row('dev3.pine.main')).toMatchObject({
    restarts: 2,
    hold: { code: 'parked' },
    runtime: { exitCode: 1 },
  });
});

test('mode "delay" waits for the window, then goes on', async () => {
  const box = sandbox();
  box.declare('pine', task('exec', 'main', CRASH), 'restart { attempts 1; interval "1h" }');
  await box.supervise();
  await box.untilRow('dev3.pine.main', (row) => row.hold?.code === 'restart-delay');
  expect(box.pids('pine')).toHaveLength(2);
  box.declare('pine', task('exec', 'main', CRASH), 'restart { attempts 1; interval "200ms"; delay "50ms" }');
  expect(await box.pid('pine', 'main', 5)).toBeGreaterThan(0);
});

test('keep leaves an ended task as evidence until retirement; adopt-only never launches', async () => {
  const box = sandbox();
  const tasks = [
    task('exec', 'main', CRASH, 'keep #true'),
    task('exec', 'side', undefined, 'lifecycle "adopt-only"'),
  ];
  box.declare('pine', ...tasks);
  await box.upOnce();
  await box.untilRow('dev3.pine.main', 'exited');
  await box.upOnce();
  expect((await box.ok(['tasks'])).tasks.map((row) => [row.runtime.state, row.hold.code])).toEqual([
    ['exited', 'keep'],
    ['absent', 'adopt-only'],
  ]);
  box.declare('pine', ...tasks, 'desired-state "suspended"');
  await box.upOnce();
  expect(box.record('dev3.pine.main')).toBeDefined();
  box.declare('pine', ...tasks, RETIRED);
  await box.upOnce();
  expect([box.record('dev3.pine.main'), box.pids('pine').length, box.pids('pine', 'side')]).toEqual([
    undefined,
    1,
    [],
  ]);
});

test('a missing workspace, a foreign file and a stray each hold a launch until they are fixed', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'), 'workspace "work"');
  const stray = await startStray(box, 'dev3.pine');
  const foreign = box.write(box.hostPath('tasks/dev3.pine.main/notes'), '');
  await box.supervise();
  const heldFor = (code) => box.untilRow('dev3.pine.main', (row) => row.hold?.code === code);
  expect((await heldFor('runtime-unknown')).hold.message).toContain(foreign);
  fs.rmSync(foreign);
  expect((await heldFor('stray')).runtime).toMatchObject({ state: 'stray', pids: [stray] });
  await kill(stray);
  await heldFor('bad-path');
  fs.mkdirSync(box.seat('pine', 'work'));
  expect(await box.untilRow('dev3.pine.main', 'running')).toMatchObject({ hold: null });
});

test('a slow stop, or a paused keeper, delays no other agent', async () => {
  const { box, pid } = await runningAgent('exec', stubborn('exec', '1h'));
  await box.supervise();
  box.declare('pine', stubborn('exec', '1h'), RETIRED);
  await box.untilRow('dev3.pine.main', 'stopping');
  const [keeper] = box.keepers();
  signal(keeper, 'SIGSTOP');
  box.declare('oak', task('exec'));
  const oak = await box.pid('oak');
  signal(keeper, 'SIGCONT');
  expect(isAlive(pid)).toBe(true);
  await kill(pid);
  await until(() => !box.record('dev3.pine.main'));
  expect(box.pids('oak')).toEqual([oak]);
});

test('there is one resident supervisor, replaced only once it is gone', async () => {
  const box = sandbox();
  const first = await box.supervise();
  signal(first.pid, 'SIGSTOP');
  expect(await box.json(['up'])).toMatchObject({
    ...failure('supervisor-running'),
    message: expect.stringContaining(`${first.pid}`),
  });
  await first.stop('SIGKILL');
  await box.supervise();
});

test('a supervisor recovers when its private folder is deleted', async () => {
  const box = sandbox();
  await box.supervise();
  await until(() => fs.existsSync(box.hostPath('keepers')));
  fs.renameSync(box.path('catalog/.tenure'), box.path('deleted'));
  fs.rmSync(box.path('deleted'), { recursive: true, maxRetries: 5 });
  box.declare('pine', task('exec'));
  expect(await box.pid('pine')).toBeGreaterThan(0);
});

test('--agent and --task choose what is reconciled', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'), task('exec', 'side', undefined, 'id "custom"'));
  box.declare('oak', task('exec'));
  box.write(box.seat('broken', 'agent.kdl'), 'agent {');
  const launched = async (...args) =>
    (await box.upOnce(...args)).changes
      .filter(({ type }) => type === 'launched')
      .map(({ runtimeId }) => runtimeId);
  expect(await launched('--task', 'dev3.pine.side')).toEqual(['custom']);
  expect(await launched('--agent', 'pine')).toEqual(['dev3.pine.main']);
  expect(await box.json(['up', '--once', '--agent', 'elm'])).toMatchObject(failure('not-found'));
  expect(await box.json(['up', '--once', '--agent', 'oak', '--host', 'dev4'])).toMatchObject(
    failure('wrong-host'),
  );
  expect((await box.upOnce('--host', 'dev4')).changes[0].message).toContain('--host dev3');
});

test('--dry-run prints the plan, and it and the other readers write nothing', async () => {
  const box = sandbox();
  box.declare('pine', task('pty'), task('exec', 'side', undefined, 'cwd "missing"'));
  const before = snapshot(box.root);
  expect((await box.ok(['up', '--dry-run'])).plan.map(({ action }) => action)).toEqual(['launch', 'hold']);
  for (const args of [
    'tasks',
    'ls',
    'validate',
    'doctor',
    'events',
    'status pine',
    'agent show pine',
    'logs pine.main',
  ])
    expect((await box.json(args.split(' '))).status, args).not.toBe('error');
  expect(snapshot(box.root)).toEqual(before);
});

test('a moved catalog needs a take-over and keeps its tasks; a copy is refused', async () => {
  const { box, pid } = await runningAgent('exec');
  await box.sh('cp -a catalog copy');
  const upIn = (name, ...flags) => box.json(['up', '--once', '--catalog', box.path(name), ...flags]);
  expect(await upIn('copy', '--take-over')).toMatchObject({
    ...failure('wrong-host'),
    message: expect.stringContaining('copy'),
  });

  fs.renameSync(box.catalog, box.path('moved'));
  box.env.CATALOG = box.catalog = box.path('moved');
  expect(await upIn('moved')).toMatchObject(failure('wrong-host'));
  expect(await upIn('moved', '--take-over')).toMatchObject({ exit: 0, changes: [{ type: 'adopted' }] });
  fs.rmSync(box.record('dev3.pine.main'));
  expect((await box.row('dev3.pine.main')).runtime).toMatchObject({ state: 'stray', pids: [pid] });
});

test('the rescan finds what no event announces: a linked spec that changes, and a stray', async () => {
  const box = sandbox();
  fs.mkdirSync(box.seat('pine'), { recursive: true });
  fs.symlinkSync(box.write('store.kdl', spec('pine', task('exec'))), box.seat('pine', 'agent.kdl'));
  box.start(['up', '--interval', '100ms']);
  const pid = await box.pid('pine');
  await box.untilRow('dev3.pine.main', 'running');
  box.write('store.kdl', spec('pine', task('exec'), RETIRED));
  await until(() => !isAlive(pid) && !box.record('dev3.pine.main'));
  await box.untilRow('dev3.pine.main', 'absent');
  const stray = box.spawn('prlimit', [`--locks=${tagFor(box, 'dev3.pine')}:`, 'sleep', '600']);
  expect((await stray.done).signal).toBe('SIGTERM');
});

test('a rescan trusts nothing from the quiet ones before it', async () => {
  const box = sandbox();
  fs.mkdirSync(box.seat('pine'), { recursive: true });
  fs.symlinkSync(box.write('store.kdl', spec('pine', task('exec'))), box.seat('pine', 'agent.kdl'));
  await box.upOnce();
  const pid = await box.pid('pine');
  // By this many scans, start-up is long over: only the timer can cause the next pass.
  const trap = { at: '^readdir /proc$', nth: 40, action: 'SIGSTOP' };
  const supervisor = box.start(['up', '--interval', '50ms'], { trap });
  await until(supervisor.trapped);
  box.write('store.kdl', spec('pine', task('exec'), RETIRED));
  signal(supervisor.pid, 'SIGCONT');
  await until(() => !isAlive(pid), 'the retirement to be noticed');
});

test('a seat whose link leads nowhere for many rescans, and then to a retired spec, is stopped', async () => {
  const box = sandbox();
  box.write('store/agent.kdl', spec('pine', task('exec', 'main', 'exec sleep 600', `cwd "${box.root}"`)));
  fs.mkdirSync(box.seat(''), { recursive: true });
  fs.symlinkSync(box.path('store'), box.seat('pine'));
  await box.upOnce();
  const { pid } = (await box.row('dev3.pine.main')).runtime;
  fs.renameSync(box.path('store'), box.path('away'));
  const trap = { at: '^readdir /proc$', nth: 40, action: 'SIGSTOP' };
  const supervisor = box.start(['up', '--interval', '50ms'], { trap });
  await until(supervisor.trapped);
  box.write('away/agent.kdl', spec('pine', task('exec'), RETIRED));
  fs.renameSync(box.path('away'), box.path('store'));
  signal(supervisor.pid, 'SIGCONT');
  await until(() => !isAlive(pid), 'the retirement to be noticed');
});
