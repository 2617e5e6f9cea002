import fs from 'node:fs';
import { expect, test } from 'vitest';
import { LISTENS, nameAt, office } from '../operations/mail/support.js';
import { isAlive, signal, until } from '../support/processes.js';
import { sandbox, spec, task } from '../support/sandbox.js';
import { failure, RETIRED, runningAgent, startStray, stubborn } from '../support/scenes.js';

/** Starts a supervisor that rescans often. `rescanned` waits until a whole rescan has been made since its call. */
async function rescanning(box) {
  const supervisor = box.start(['up', '--interval', '50ms'], {
    trap: { at: '^readdir .*/staging$', action: 'note' },
  });
  const rescanned = () => {
    const before = supervisor.steps().length;
    return until(() => supervisor.steps().length > before + 2, 'a rescan');
  };
  await rescanned();
  return Object.assign(supervisor, { rescanned });
}

test('a rescan finds what nothing announces, however quiet it has been', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'), RETIRED);
  const supervisor = await rescanning(box);
  await until(() => supervisor.steps().length > 20);
  const stray = await startStray(box, 'dev3.pine');
  await until(() => !isAlive(stray));
});

test('no flag leaves rescans out', async () => {
  expect(await sandbox().json(['up', '--max-interval', '1h'])).toMatchObject(failure('usage', 2));
});

const storePine = (box) =>
  box.write('store/agent.kdl', spec('pine', task('exec', 'main', 'exec sleep 600', `cwd "${box.root}"`)));
const intoSeat = (link) => (box, stored) => {
  fs.mkdirSync(box.seat('pine'), { recursive: true });
  link(stored, box.seat('pine', 'agent.kdl'));
};

test.each([
  ['is a symlink', intoSeat(fs.symlinkSync)],
  ['has a second name', intoSeat(fs.linkSync)],
  ['is in a seat that is a symlink', (box) => fs.symlinkSync(box.path('store'), box.seat('pine'))],
])('an edit from elsewhere is followed in a spec that %s', async (_, arrange) => {
  const box = sandbox();
  fs.mkdirSync(box.seat(''), { recursive: true });
  const stored = storePine(box);
  arrange(box, stored);
  await rescanning(box);
  const { pid } = (await box.untilRow('dev3.pine.main', 'running')).runtime;
  fs.writeFileSync(stored, spec('pine', task('exec'), RETIRED));
  await until(() => !isAlive(pid));
});

test('a spec is followed in a folder that cannot be watched', async () => {
  const { box, pid } = await runningAgent('exec');
  const fail = `const fs = require('node:fs'), { watch } = fs;
    fs.watch = (path, ...rest) => {
      if (path.endsWith('/pine')) throw Object.assign(new Error('no more watches'), { code: 'ENOSPC' });
      return watch(path, ...rest);
    };`;
  box.env.NODE_OPTIONS = `--require "${box.write('fail.cjs', fail)}"`;
  const supervisor = await rescanning(box);
  expect(supervisor.stdout).toContain('cannot be watched');
  box.declare('pine', task('exec'), RETIRED);
  await until(() => !isAlive(pid));
});

test('the exit of a task whose keeper is paused is found', async () => {
  const { box, pid } = await runningAgent('exec');
  await rescanning(box);
  signal(box.keepers('exec')[0], 'SIGSTOP');
  signal(pid, 'SIGKILL');
  await box.pid('pine', 'main', 2);
});

test.each(['SIGTERM', 'SIGKILL'])(
  'a stop is finished whose command was killed before its %s',
  async (name) => {
    const { box, pid } = await runningAgent('exec', stubborn('exec', '500ms'));
    const supervisor = await rescanning(box);
    signal(supervisor.pid, 'SIGSTOP');
    const trap = { at: `^kill \\d+ ${name}`, action: 'SIGKILL' };
    expect((await box.run(['restart', 'pine'], { trap })).signal).toBe('SIGKILL');
    signal(supervisor.pid, 'SIGCONT');
    await box.pid('pine', 'main', 2);
    expect(isAlive(pid)).toBe(false);
  },
);

test('the exit of a task is found when its keeper has lost its socket and is paused', async () => {
  const { box, pid } = await runningAgent('exec');
  const supervisor = await rescanning(box);
  fs.rmSync(box.hostPath('keepers', fs.readdirSync(box.hostPath('keepers'))[0]));
  await supervisor.rescanned();
  signal(box.keepers('exec')[0], 'SIGSTOP');
  signal(pid, 'SIGKILL');
  await box.pid('pine', 'main', 2);
});

test('specs are followed after a folder above the catalog is replaced', async () => {
  const box = sandbox({ catalogName: 'project/catalog' });
  box.declare('pine', task('exec'), RETIRED);
  const supervisor = await rescanning(box);
  signal(supervisor.pid, 'SIGSTOP');
  await box.sh('mv project old; cp -a old project');
  signal(supervisor.pid, 'SIGCONT');
  await supervisor.rescanned();
  box.declare('pine', task('exec'));
  await box.pid('pine');
});

test('mail is announced when the link to its folder comes to lead elsewhere', async () => {
  const box = office();
  box.declare('pine', LISTENS, 'ding');
  await box.sh('mkdir -p first/inbox; ln -s first current');
  fs.symlinkSync(box.path('current'), box.seat('pine', 'resources'));
  const supervisor = await rescanning(box);
  await until(() => supervisor.stdout.includes('launched'));
  await box.ok(['wait', 'pine', '--until', 'idle']);
  await supervisor.rescanned();
  box.write(`second/inbox/${nameAt(1)}`, 'hello');
  await box.sh('ln -sfn second current');
  await box.untilHeard('pine', 1);
});

test('a supervisor whose claim has gone to another one ends', async () => {
  const { box } = await runningAgent('exec');
  const first = await rescanning(box);
  signal(first.pid, 'SIGSTOP');
  fs.rmSync(box.hostPath('supervisor'), { recursive: true });
  await box.supervise();
  signal(first.pid, 'SIGCONT');
  expect(await first.done).toMatchObject({ code: 1, stderr: expect.stringContaining('already supervises') });
});
