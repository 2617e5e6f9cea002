import fs from 'node:fs';
import { expect, test } from 'vitest';
import { project, sleeper, WAITS } from '../../operations/work/project.js';
import { isAlive, until } from '../../support/processes.js';
import { task } from '../../support/sandbox.js';

const held = (code, text) => ({ code, message: expect.stringContaining(text) });

test('a worktree gets its branch, its submodules, and copies of the ignored files that are listed', async () => {
  const box =
    await project(`git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib; echo lib > ../lib/lib.txt
    git -C ../lib add .; git -C ../lib commit -qm file; git submodule -q add ../lib; git commit -qm lib; git branch old HEAD~
    printf '\\357\\273\\277.env\\r\\n*.log\\r\\nnotes\\r\\n' > .worktreeinclude; chmod 600 .env
    mkdir sub; echo deep > 'sub/:odd name.log'; echo mine > notes; ln -s ../outside link.log`);
  box.declare('pine', box.worktree('branch="fix/$(x)" from="main"'), sleeper);
  box.declare('oak', box.worktree('from="old"'), sleeper);
  await box.upOnce();

  expect(
    await box.in('pine', 'git branch --show-current; git status --porcelain; cat .env sub/*.log lib/lib.txt'),
  ).toBe('fix/$(x)\nKEY=1\ndeep\nlib');
  expect(fs.statSync(box.tree('pine', '.env')).mode & 0o777).toBe(0o600);
  expect(fs.readlinkSync(box.tree('pine', 'link.log'))).toBe(box.path('outside'));
  // It is listed, but git does not ignore it.
  expect(fs.existsSync(box.tree('pine', 'notes'))).toBe(false);
  expect(await box.in('oak', 'git log --format=%s')).toBe('first');
  expect(await box.ok(['rm', 'pine', 'oak'])).toMatchObject({ status: 'removed' });
});

test('ten at once all get the branches that only the remote has, and follow them', async () => {
  const names = Array.from({ length: 10 }, (_, index) => `t${index}`);
  const box = await project(`git clone -q --bare . ../origin.git; git remote add origin ../origin.git
    for name in ${names.join(' ')}; do git -C ../origin.git branch $name; done; git fetch -q`);
  for (const name of names) box.declare(name, box.worktree(), sleeper);
  await box.upOnce();
  const upstreams = await box.in('app', "git for-each-ref --format='%(upstream:short)' 'refs/heads/t*'");
  expect(upstreams.split('\n')).toEqual(names.map((name) => `origin/${name}`));
});

test('a hook that fails is a hold with its words, and leaves nothing', async () => {
  const box = await project();
  const before = await box.listed();
  box.write(
    'app/.git/hooks/post-checkout',
    '#!/bin/sh\nsleep 600 &\necho no licence key >&2; exit 1\n',
    0o755,
  );
  box.declare('pine', box.worktree(), sleeper);
  expect((await box.json(['up', '--once'])).exit).toBe(1);
  expect(await box.holdOf('pine')).toMatchObject(held('no-worktree', 'hook failed'));
  expect((await box.holdOf('pine')).message).toContain('no licence key');
  expect(await box.listed()).toEqual(before);
});

test('a supervisor that is killed as it makes a worktree leaves none that passes for whole', async () => {
  const box = await project();
  box.write('app/.git/hooks/post-checkout', `#!/bin/sh\n${WAITS}\ntouch hooked.log\n`, 0o755);
  box.declare('pine', box.worktree(), sleeper);
  const supervisor = box.start(['up', '--once']);
  const hook = await box.pid('pine', 'waits');
  await supervisor.stop('SIGKILL');
  await until(() => !isAlive(hook));
  box.write(box.seat('pine', 'go'), '');
  await box.upOnce();
  expect(fs.readdirSync(box.tree('pine'))).toEqual(expect.arrayContaining(['.env', 'hooked.log']));
});

test('a folder that was deleted by hand is made again, on the same branch, and set up again', async () => {
  const box = await project();
  await box.agent('pine', 'setup "echo ran > setup.log"');
  await box.commit('pine', 'c.txt');
  fs.rmSync(box.path('app.worktrees'), { recursive: true });
  await box.ok(['restart', 'pine']);
  expect(await box.in('pine', 'cat c.txt .env setup.log')).toBe('pine\nKEY=1\nran');
});

test("a new agent is not given an earlier one's work unless its spec says so", async () => {
  const box = await project('git tag v1; git branch release; git commit -q --allow-empty -m later');
  await box.agent('pine');
  await box.in('pine', 'echo rejected > a.txt');
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  box.declare('pine', box.worktree(), sleeper);
  for (const name of ['v1', 'release']) box.declare(name, box.worktree(), sleeper);
  await box.json(['up', '--once']);
  expect(await box.holdOf('pine')).toMatchObject(held('no-worktree', 'To go on with it: write from="pine"'));
  expect(await box.holdOf('v1')).toMatchObject(held('no-worktree', 'already names a tag'));
  expect(await box.holdOf('release')).toMatchObject(held('no-worktree', 'the branch release holds'));

  box.declare('pine', box.worktree('from="pine"'), sleeper);
  await box.upOnce('--agent', 'pine');
  expect(box.read(box.tree('pine', 'a.txt'))).toBe('rejected\n');
});

test('setup runs once, before the tasks, and shows in ls', async () => {
  const box = await project();
  box.declare('pine', box.worktree(), sleeper, `setup "echo installing; ${WAITS}"`);
  const once = box.start(['up', '--once']);
  await box.pid('pine', 'waits');
  await until(async () => (await box.ok(['ls'])).agents[0].state === 'setting-up');
  expect([box.pids('pine'), once.hasEnded]).toEqual([[], false]);
  box.write(box.seat('pine', 'go'), '');
  expect((await once.done).code).toBe(0);
  await box.pid('pine');

  await box.ok(['restart', 'pine']);
  await box.pid('pine', 'main', 2);
  expect((await box.ok(['logs', 'pine.setup'])).text).toBe('installing\n');
  expect((await box.ok(['ls'])).agents[0]).toMatchObject({ state: 'running', tasksTotal: 1 });
});

test('a setup that fails is a hold with its last lines, until it is tried again', async () => {
  const box = await project();
  const setup =
    'setup "echo try >> tries.log; [ -e $TENURE_SEAT/fixed ] || { seq 100; echo no network >&2; exit 7; }"';
  box.declare('pine', box.worktree(), sleeper, setup);
  for (let run = 0; run < 2; run += 1) expect((await box.json(['up', '--once'])).exit).toBe(1);
  expect(await box.holdOf('pine')).toMatchObject(held('setup-failed', 'exited with 7: 92 | 93'));
  expect((await box.holdOf('pine')).message).toContain('100 | no network');
  expect([box.pids('pine'), box.read(box.tree('pine', 'tries.log'))]).toEqual([[], 'try\n']);
  box.write(box.seat('pine', 'fixed'), '');
  await box.ok(['restart', 'pine']);
  await box.pid('pine');
});

test('a setup is stopped with its agent, runs again after that, and blocks the proof while it lives', async () => {
  const box = await project();
  const nodes = [
    box.worktree(),
    sleeper,
    `setup "setsid sleep 600 & echo $! >> $TENURE_SEAT/child.pids; ${WAITS}"`,
  ];
  box.declare('pine', ...nodes);
  const supervisor = await box.supervise();
  const first = await box.pid('pine', 'child');
  await box.ok(['agent', 'suspend', 'pine']);
  await until(() => !isAlive(first));
  await box.ok(['agent', 'resume', 'pine']);
  const second = await box.pid('pine', 'child', 2);
  await supervisor.stop();

  await box.ok(['agent', 'retire', 'pine']);
  expect(await box.unpublish('pine')).toMatchObject({ status: 'retirement-pending', exit: 4 });
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  expect([isAlive(second), box.pids('pine')]).toEqual([false, []]);
});

test('agents that share a workspace share its one setup', async () => {
  const box = await project();
  for (const name of ['pine', 'oak'])
    box.declare(name, `workspace "${box.path('app')}"`, sleeper, 'setup "echo ran >> setup.log"');
  await box.upOnce();
  await Promise.all([box.pid('pine'), box.pid('oak')]);
  expect(box.read('app/setup.log')).toBe('ran\n');
});

test('each agent has its own ports, in its setup and its render too, and keeps them', async () => {
  const box = await project();
  const nodes = [
    'port "PORT" "DB"',
    'setup "echo $PORT $DB > setup.log"',
    'render { file "render.log" "$PORT $DB\\n"; }',
    task('exec', 'main', 'echo $PORT $DB >> task.log; echo $$ >> $TENURE_SEAT/main.pids; exec sleep 600'),
  ];
  for (const name of ['pine', 'oak']) box.declare(name, box.worktree(), ...nodes);
  await box.upOnce();
  await Promise.all([box.pid('pine'), box.pid('oak')]);
  await box.ok(['restart', 'pine']);
  await box.pid('pine', 'main', 2);

  const [pine, oak] = await Promise.all(['pine', 'oak'].map((name) => box.in(name, 'sort -u *.log')));
  expect(`${pine} ${oak}`).toMatch(/^(2\d{4} ?){4}$/);
  expect(new Set(`${pine} ${oak}`.split(' ')).size).toBe(4);
  await box.ok(['rm', 'pine', 'oak', '--discard']);
  expect(fs.readdirSync(box.hostPath('ports'))).toEqual([]);
});

test('a restart stops nothing for a spec that now names another branch', async () => {
  const box = await project();
  await box.agent('pine');
  const pid = await box.pid('pine');
  box.declare('pine', box.worktree('branch="other"'), sleeper);
  expect((await box.json(['restart', 'pine'])).message).toContain('Declare that again');
  expect(isAlive(pid)).toBe(true);
});
