import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isOnOneLocalMount } from '../../src/process/mounts.js';
import { LISTENS, nameAt, office } from '../messages/support.js';
import { isAlive, signal, until } from '../support/processes.js';
import { sandbox, spec, task } from '../support/sandbox.js';
import { failure, RETIRED, runningAgent, startStray, stubborn } from '../support/scenes.js';

const SCAN = 'readdir /proc';
const NEVER_DUE = ['--interval', '20ms', '--max-interval', '1h'];
const canMount = spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'tmpfs', '/tmp']).status === 0;

/** The plugin store is listed once an interval, whatever else is done, and so serves as the supervisor's clock. */
function watchScans(box, flags = NEVER_DUE) {
  const supervisor = box.start(['up', ...flags], {
    trap: { at: `^${SCAN}$|^readdir .*/plugins$`, action: 'note' },
  });
  const scans = () => supervisor.steps().filter((step) => step === SCAN).length;
  const intervalsSinceScan = () => supervisor.steps().reverse().indexOf(SCAN);
  return Object.assign(supervisor, {
    scans,
    untilQuiet: () => until(() => intervalsSinceScan() > 20, 'rescans to be left out'),
    untilManyScans: () => until(() => scans() > 60, 'rescans to go on'),
  });
}

test('while nothing happens no rescan is made, and a saved spec or an exit is still followed', async () => {
  const { box, pid } = await runningAgent('exec');
  const supervisor = watchScans(box);
  await supervisor.untilQuiet();
  signal(pid, 'SIGKILL');
  const second = await box.pid('pine', 'main', 2);
  await supervisor.untilQuiet();
  box.declare('pine', task('exec'), RETIRED);
  await until(() => !isAlive(second));
});

test('--interval alone is kept to', async () => {
  const { box } = await runningAgent('exec');
  await watchScans(box, ['--interval', '20ms']).untilManyScans();
});

test('after --max-interval a rescan finds what nothing announces', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'), RETIRED);
  const supervisor = watchScans(box, ['--interval', '20ms', '--max-interval', '2s']);
  await supervisor.untilQuiet();
  const stray = await startStray(box, 'dev3.pine');
  await until(() => !isAlive(stray));
});

test('--max-interval cannot be below --interval', async () => {
  const box = sandbox();
  expect(await box.json(['up', '--max-interval', '10s'])).toMatchObject(failure('usage', 2));
});

const storePine = (box) =>
  box.write('store/agent.kdl', spec('pine', task('exec', 'main', 'exec sleep 600', `cwd "${box.root}"`)));
const intoSeat = (link) => (box, stored) => {
  fs.mkdirSync(box.seat('pine'), { recursive: true });
  link(stored, box.seat('pine', 'agent.kdl'));
};

test.each([
  ['a spec is a symlink', intoSeat(fs.symlinkSync)],
  ['a spec has a second name', intoSeat(fs.linkSync)],
  ['a spec outside the seats is a symlink', (box, stored) => fs.symlinkSync(stored, `${box.catalog}/a.kdl`)],
  ['a seat is a symlink', (box) => fs.symlinkSync(box.path('store'), box.seat('pine'))],
  ['a seat leads nowhere yet', (box) => fs.symlinkSync(box.path('later'), box.seat('pine'))],
  ['a host leads nowhere yet', (box) => fs.symlinkSync(box.path('later'), `${box.catalog}/agents/dev4`)],
])('no rescan is left out while %s', async (_, arrange) => {
  const box = sandbox();
  fs.mkdirSync(box.seat(''), { recursive: true });
  arrange(box, storePine(box));
  await watchScans(box).untilManyScans();
});

test('rescans begin again when a link appears in a quiet catalog', async () => {
  const box = sandbox();
  const supervisor = watchScans(box);
  await supervisor.untilQuiet();
  const stored = storePine(box);
  intoSeat(fs.symlinkSync)(box, stored);
  const { pid } = (await box.untilRow('dev3.pine.main', 'running')).runtime;
  await supervisor.untilManyScans();
  box.write(stored, spec('pine', task('exec'), RETIRED));
  await until(() => !isAlive(pid));
});

test.skipIf(!canMount)('a spec that is mounted into the catalog is followed', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  const stored = box.write('store.kdl', spec('pine', task('exec')));
  const trap = { root: box.root, at: `^${SCAN}$`, action: 'note', mark: box.path('scans') };
  const preload = new URL('../support/trap.cjs', import.meta.url).pathname;
  const script = `mount --bind store.kdl "$1"; exec tenure up ${NEVER_DUE.join(' ')}`;
  box.spawn('unshare', ['-rm', 'sh', '-ec', script, 'sh', box.seat('pine', 'agent.kdl')], {
    env: { TRAP: JSON.stringify(trap), NODE_OPTIONS: `--require "${preload}"` },
  });
  const pid = await box.pid('pine');
  await until(() => box.read('scans.steps').split('\n').length > 60, 'rescans to go on');
  fs.writeFileSync(stored, spec('pine', task('exec'), RETIRED));
  await until(() => !isAlive(pid));
});

test('a file system that is not known to be local does not count as one', () => {
  expect([sandbox().catalog, '/proc/1'].map(isOnOneLocalMount)).toEqual([true, false]);
});

test('no rescan is left out while a folder cannot be watched', async () => {
  const { box } = await runningAgent('exec');
  const fail = `const fs = require('node:fs'), { watch } = fs;
    fs.watch = (path, ...rest) => {
      if (path.endsWith('/pine')) throw Object.assign(new Error('no more watches'), { code: 'ENOSPC' });
      return watch(path, ...rest);
    };`;
  box.env.NODE_OPTIONS = `--require "${box.write('fail.cjs', fail)}"`;
  const supervisor = watchScans(box);
  await supervisor.untilManyScans();
  expect(supervisor.stdout).toContain('cannot be watched');
});

test('the exit of a task whose keeper is paused is found', async () => {
  const { box, pid } = await runningAgent('exec');
  await watchScans(box).untilQuiet();
  signal(box.keepers('exec')[0], 'SIGSTOP');
  signal(pid, 'SIGKILL');
  await box.pid('pine', 'main', 2);
});

test('a stop that a killed command began is finished', async () => {
  const { box, pid } = await runningAgent('exec', stubborn('exec', '500ms'));
  const supervisor = watchScans(box);
  await supervisor.untilQuiet();
  signal(supervisor.pid, 'SIGSTOP');
  const trap = { at: '^kill \\d+ SIGKILL', action: 'SIGKILL' };
  expect((await box.run(['restart', 'pine'], { trap })).signal).toBe('SIGKILL');
  const paused = supervisor.steps().length;
  signal(supervisor.pid, 'SIGCONT');
  await box.pid('pine', 'main', 2);
  expect(isAlive(pid)).toBe(false);
  expect(supervisor.steps().slice(paused, paused + 5)).toContain(SCAN);
});

test('a stop is finished although its command was killed before it wrote the journal', async () => {
  const { box, pid } = await runningAgent('exec', stubborn('exec', '500ms'));
  await watchScans(box).untilQuiet();
  const trap = { at: '^kill \\d+ SIGTERM', action: 'SIGKILL' };
  expect((await box.run(['restart', 'pine'], { trap })).signal).toBe('SIGKILL');
  await box.pid('pine', 'main', 2);
  expect(isAlive(pid)).toBe(false);
});

test('the exit of a task is found when its keeper has lost its socket and is paused', async () => {
  const { box, pid } = await runningAgent('exec');
  const supervisor = watchScans(box);
  await supervisor.untilQuiet();
  const scans = supervisor.scans();
  fs.rmSync(box.hostPath('keepers', fs.readdirSync(box.hostPath('keepers'))[0]));
  await until(() => supervisor.scans() > scans);
  await supervisor.untilQuiet();
  signal(box.keepers('exec')[0], 'SIGSTOP');
  signal(pid, 'SIGKILL');
  await box.pid('pine', 'main', 2);
});

test('specs are watched again after a folder above the catalog is replaced', async () => {
  const box = sandbox({ catalogName: 'project/catalog' });
  box.declare('pine', task('exec'), RETIRED);
  const supervisor = watchScans(box);
  await supervisor.untilQuiet();
  const scans = supervisor.scans();
  signal(supervisor.pid, 'SIGSTOP');
  await box.sh('mv project old; cp -a old project');
  signal(supervisor.pid, 'SIGCONT');
  await until(() => supervisor.scans() > scans);
  await supervisor.untilQuiet();
  box.declare('pine', task('exec'));
  await box.pid('pine');
});

test('records are watched again after .tenure is replaced by a copy', async () => {
  const { box } = await runningAgent('exec');
  const supervisor = watchScans(box);
  await supervisor.untilQuiet();
  const scans = supervisor.scans();
  signal(supervisor.pid, 'SIGSTOP');
  await box.sh('mv catalog/.tenure old; cp -a old catalog/.tenure');
  signal(supervisor.pid, 'SIGCONT');
  await until(() => supervisor.scans() > scans);
  await supervisor.untilQuiet();
  box.write(box.hostPath('tasks', 'dev3.elm.main', 'stranger'), '');
  await until(() => supervisor.stdout.includes('dev3.elm.main'), 'the new record to be seen');
});

test('mail is announced when the link to its folder comes to lead elsewhere', async () => {
  const box = office();
  box.declare('pine', LISTENS, 'ding');
  await box.sh('mkdir -p first/inbox; ln -s first current');
  fs.symlinkSync(box.path('current'), box.seat('pine', 'resources'));
  const supervisor = watchScans(box);
  await until(() => supervisor.stdout.includes('launched'));
  await box.ok(['wait', 'pine', '--until', 'idle']);
  const steps = supervisor.steps().length;
  await until(() => supervisor.steps().length > steps + 100);
  box.write(`second/inbox/${nameAt(1)}`, 'hello');
  await box.sh('ln -sfn second current');
  await box.untilHeard('pine', 1);
});

test('a supervisor whose claim has gone to another one ends', async () => {
  const { box } = await runningAgent('exec');
  const first = watchScans(box);
  await first.untilQuiet();
  signal(first.pid, 'SIGSTOP');
  fs.rmSync(box.hostPath('supervisor'), { recursive: true });
  await box.supervise();
  signal(first.pid, 'SIGCONT');
  expect(await first.done).toMatchObject({ code: 1, stderr: expect.stringContaining('already supervises') });
});
