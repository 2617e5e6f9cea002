import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { openTop } from '../frontends/top/support.js';
import { listTasks } from '../../dist/index.js';
import { isAlive, until } from '../support/processes.js';
import { mounts, testWith } from '../support/programs.js';
import { KINDS, REPOSITORY, resultOf, sandbox, task } from '../support/sandbox.js';
import { failure, kill, RETIRED, runningAgent } from '../support/scenes.js';

const MAIN = 'dev3.pine.main';
// One failure that counted would park it.
const NO_RESTARTS = 'restart { attempts 0; mode "fail" }';
const testWithMounts = testWith(mounts('-rm'));

/** Leaves a process no descriptor. Gives the function that undoes it. */
async function starve(box, pid) {
  const soft = /^Max open files +(\d+)/m.exec(box.read(`/proc/${pid}/limits`))[1];
  await box.sh(`prlimit --pid ${pid} --nofile=3:`);
  return () => box.sh(`prlimit --pid ${pid} --nofile=${soft}:`);
}

const afterGo = (script) => `echo $$ >> main.pids; until [ -e go ]; do sleep 0.05; done; ${script}`;
const numbers = (count) => Array.from({ length: count }, (_, index) => `${index + 1}\n`).join('');

test.each([
  ['exec', 64, 40],
  ['exec', 256, 150],
  ['pty', 64, 50],
  ['exec', 1024, 40],
])(
  '%s tasks under ulimit -n %i: all %i run, lose no output and can be retired',
  async (kind, limit, count) => {
    const box = sandbox();
    const names = Array.from({ length: count - 1 }, (_, index) => `t${index}`);
    const others = names.map((name) => task(kind, name));
    const counting = 'i=0; until [ -e go ]; do echo $((i += 1)); sleep 0.02; done; echo $i > count';
    box.declare('pine', task(kind, 'main', `echo $$ >> main.pids; ${counting}; exec sleep 600`));
    box.spawn('prlimit', [`--nofile=${limit}`, 'tenure', 'up', '--interval', '1h']);
    await box.pid('pine');
    box.declare('oak', NO_RESTARTS, ...others);
    const pids = await Promise.all(names.map((name) => box.pid('oak', name)));
    expect(box.keepers().length > 1).toBe(limit < 1024);

    box.write(box.seat('pine', 'go'), '');
    const expected = numbers(Number(await until(() => box.read(box.seat('pine', 'count')))));
    await until(() => box.log(MAIN).replaceAll('\r', '') === expected, 'the whole log');
    await box.ok(['agent', 'retire', 'oak', '--unpublish']);
    expect(pids.filter(isAlive)).toEqual([]);
  },
);

test('the pipes of several keepers that have gone are spread over new ones', async () => {
  const box = sandbox();
  const names = Array.from({ length: 50 }, (_, index) => `t${index}`);
  const script = (name) => `trap 'echo heard; exit' USR1; echo $$ >> ${name}.pids; sleep 600 & wait`;
  box.declare('oak', ...names.map((name) => task('exec', name, script(name))));
  await box.sh('prlimit --nofile=64 tenure up --once');
  const pids = await Promise.all(names.map((name) => box.pid('oak', name)));
  for (const keeper of box.keepers()) await kill(keeper);
  await box.sh('prlimit --nofile=64 tenure up --once');
  for (const pid of pids) process.kill(pid, 'SIGUSR1');
  await until(() => names.every((name) => box.log(`dev3.oak.${name}`) === 'heard\n'));
});

test.each(KINDS)(
  'a %s task that prints and dies while its keeper has no descriptor loses nothing',
  async (kind) => {
    const box = sandbox();
    box.declare('pine', task(kind, 'main', afterGo('rm go; seq 80; exit 3')));
    await box.supervise(['--notify', 'cat >> told']);
    const pid = await box.pid('pine');
    // The supervisor waits only seconds for the exit's line, and starting a command may take that long.
    const state = async () =>
      (await listTasks({ catalog: box.catalog, host: 'dev3' })).tasks[0].runtime.state;
    await until(async () => (await state()) === 'running');
    const feed = await starve(box, box.keepers(kind)[0]);
    box.write(box.seat('pine', 'go'), '');
    await until(() => !fs.existsSync(`/proc/${pid}`));
    expect(await state()).toBe('vanished');
    await feed();
    await box.pid('pine', 'main', 2);
    expect((await box.row(MAIN)).lastExit.exitCode).toBe(3);
    await until(() => box.log(MAIN).replaceAll('\r', '') === numbers(80), 'the whole log');
    await until(() => box.read('told')?.includes('exited with 3'), 'the notification');
  },
);

test('a keeper that cannot read the process that it has just started still records the start', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  const trap = { at: '^open /proc/(?!1/)\\d+/stat', action: 'EMFILE', inKeeper: true };
  const launcher = box.start(['up', '--once'], { trap });
  expect([(await launcher.done).code, launcher.trapped()?.label]).toEqual([
    0,
    expect.stringContaining(`/${await box.pid('pine')}/`),
  ]);
  await box.untilRow(MAIN, 'running');
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
});

test('a supervisor that has had no descriptor stops nothing, and catches up', async () => {
  const { box, pid } = await runningAgent('exec');
  box.declare('oak', 'ding', 'limits { memory "1GiB" }', task('pty'));
  const supervisor = await box.supervise(['--notify', 'cat >> told']);
  const bystander = await box.pid('oak');
  const feed = await starve(box, supervisor.pid);
  await kill(pid);
  box.declare('elm', task('pty'));
  await box.ok(['message', 'send', 'oak', '--as', 'pine', '-m', 'hello']);
  await until(() => /the notify command failed to start|nothing can be notified/.test(supervisor.stdout));
  await feed();
  await Promise.all([box.pid('pine', 'main', 2), box.pid('elm')]);
  await until(() => box.read('told')?.includes('killed by SIGKILL'));
  expect([supervisor.hasEnded, isAlive(bystander)]).toEqual([false, true]);
});

test('a supervisor whose own output cannot be written goes on', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  box.spawn('sh', ['-c', 'exec tenure up --interval 1h > /dev/full 2>&1']);
  for (const nth of [1, 2]) await kill(await box.pid('pine', 'main', nth));
  await box.pid('pine', 'main', 3);
});

/** Runs `setUp` in namespaces of its own, and gives a function that runs a script there. */
async function apart(box, setUp) {
  const holder = box.spawn('unshare', ['-rm', 'sh', '-ec', `${setUp}; echo ready; exec sleep 600`]);
  await until(() => holder.stdout || holder.hasEnded);
  expect(holder.stderr).toBe('');
  return (script) =>
    box.spawn('nsenter', ['-t', holder.pid, '-U', '-m', '-w', '--preserve-credentials', 'sh', '-c', script]);
}

const reporting = (box, script = '') =>
  task('exec', 'main', `echo $$ >> ${box.path('pids')}; ${script} exec sleep 600`, `cwd "${box.root}"`);
const nthPid = (box, nth) => until(() => Number(box.read('pids')?.split('\n')[nth - 1]));
const SMALL_CATALOG =
  'cp -a catalog copy; mount -t tmpfs -o size=4m,nr_inodes=200 tmpfs catalog; cp -a copy/. catalog';
const FULL = ['cat /dev/zero > catalog/filler', 'rm catalog/filler'];

testWithMounts.each([
  ['has no space', ...FULL, 'ENOSPC'],
  [
    'has no inodes',
    'mkdir catalog/.git; cd catalog/.git; seq 200 | xargs touch',
    'rm -r catalog/.git',
    'ENOSPC',
  ],
  [
    'is read-only',
    'mount --bind catalog catalog; mount -o remount,bind,ro catalog',
    'umount catalog',
    'EROFS',
  ],
])('while the catalog %s, restart stops nothing and doctor says why', async (_, spoil, mend, errno) => {
  const box = sandbox();
  box.declare('pine', reporting(box));
  const inside = await apart(box, SMALL_CATALOG);
  const json = async (words) => resultOf(await inside(`tenure --json ${words}`).done);
  await json('up --once');
  const pid = await nthPid(box, 1);
  await inside(spoil).done;
  const why = expect.stringContaining(errno);
  expect(await json('restart pine')).toMatchObject({ ...failure('io'), message: why });
  expect((await json('restart --all')).agents).toMatchObject([{ status: 'failed', message: why }]);
  expect(isAlive(pid)).toBe(true);
  expect((await json('doctor')).findings).toContainEqual(
    expect.objectContaining({ code: 'unwritable', message: why }),
  );

  await inside(mend).done;
  expect([(await json('doctor')).exit, (await json('restart pine')).exit, isAlive(pid)]).toEqual([
    0,
    0,
    false,
  ]);
});

testWithMounts('restart stops nothing if a changed file cannot be rendered', async () => {
  const box = sandbox();
  const declare = (text) =>
    box.declare(
      'pine',
      `workspace "${box.path('work')}"`,
      `render { file "notes" "${text}" }`,
      reporting(box),
    );
  declare('one');
  const inside = await apart(box, 'mkdir work; mount -t tmpfs -o size=64k tmpfs work');
  const restart = async () => resultOf(await inside('tenure restart pine --json').done);
  await inside('tenure up --once; cat /dev/zero > work/filler').done;
  await nthPid(box, 1);
  expect((await restart()).exit).toBe(0);
  const pid = await nthPid(box, 2);
  declare('two');
  expect([await restart(), isAlive(pid)]).toMatchObject([failure('io'), true]);
});

testWithMounts(
  'output waits out a full disk, a gap is marked, and a held launch is told and made later',
  async () => {
    const box = sandbox();
    const printing = (count) => `until [ -e go ]; do sleep 0.05; done; seq ${count}; touch printed-${count};`;
    const own = (count) =>
      task('exec', `n${count}`, `${printing(count)} exec sleep 600`, `cwd "${box.root}"`);
    box.declare('oak', own(5000), own(300_000));
    box.declare('pine', reporting(box));
    const inside = await apart(box, SMALL_CATALOG);
    await inside('tenure up --once').done;
    const supervisor = inside("exec tenure up --interval 100ms --notify 'cat >> told'");
    await until(() => supervisor.stdout.includes('adopted'));
    await inside(`truncate -s %4096 catalog/.tenure/hosts/dev3/journal.jsonl; ${FULL[0]}`).done;
    box.write('go', '');
    await kill(await nthPid(box, 1));
    await until(() => box.read('told')?.includes('ENOSPC') && box.read('printed-300000') === '');
    await inside(FULL[1]).done;
    await nthPid(box, 2);
    const log = async (count) => (await inside(`cat catalog/logs/dev3.oak.n${count}.log`).done).stdout;
    await until(
      async () => (await log(5000)) === numbers(5000) && (await log(300_000)).endsWith('\n300000\n'),
    );
    const [, missing, rest] = /^\r\n\[tenure: (\d+) bytes are missing.*\r\n(.*)$/s.exec(await log(300_000));
    expect(rest === numbers(300_000).slice(Number(missing))).toBe(true);
  },
);

testWithMounts("the last words of a keeper's last task wait out a full disk", async () => {
  const box = sandbox();
  box.declare('pine', reporting(box, 'until [ -e go ]; do sleep 0.05; done; seq 5000; exit;'));
  const inside = await apart(box, SMALL_CATALOG);
  await inside(`tenure up --once; ${FULL[0]}`).done;
  box.write('go', '');
  await until(async () => (await inside('ls catalog/.tenure/hosts/dev3/keepers').done).stdout === '');
  await inside(FULL[1]).done;
  await box.untilNoKeeper();
  expect((await inside(`cat catalog/logs/${MAIN}.log`).done).stdout).toBe(numbers(5000));
});

testWithMounts(
  'with no terminal free a launch is held, doctor says why, and no attempt is used',
  async () => {
    const box = sandbox();
    box.declare('oak', task('pty'));
    const inside = await apart(
      box,
      'mount -t devpts -o newinstance,max=1,ptmxmode=666 devpts /dev/pts; mount --bind /dev/pts/ptmx /dev/ptmx',
    );
    inside('exec tenure up');
    await box.pid('oak');
    box.declare('pine', NO_RESTARTS, task('pty'));
    await until(async () => (await box.run(['doctor'])).stdout.includes('no terminal can be opened'));
    box.declare('oak', task('pty'), RETIRED);
    await box.pid('pine');
  },
);

testWithMounts.each([0, 1000])(
  'with %i inotify watches, a new spec is followed before the next rescan',
  async (count) => {
    const box = sandbox();
    box.declare('oak', task('exec'));
    // Each user namespace has a limit of its own.
    const inside = await apart(box, `echo ${count} > /proc/sys/user/max_inotify_watches`);
    const supervisor = inside('exec tenure up --interval 1h');
    await box.pid('oak');
    for (const name of ['pine', 'elm']) {
      box.declare(name, task('exec'));
      await box.pid(name);
    }
    expect(supervisor.stdout.includes('is polled')).toBe(count === 0);
  },
);

testWithMounts.each(['watches', 'instances'])('with no inotify %s, top polls, and says so', async (limit) => {
  const box = sandbox();
  box.declare('oak', task('exec'));
  const command = `unshare -r sh -c 'echo 0 > /proc/sys/user/max_inotify_${limit}; exec tenure top'`;
  const top = await openTop(box, { command, cols: 200 });
  await top.shows('is read every 2 seconds');
  // Without polling, the next read would come after a minute.
  for (const name of ['pine', 'elm']) {
    box.declare(name, task('exec'));
    await until(() => top.names().includes(name), name, 45_000);
  }
});

/** Linux counts a user's processes for each user namespace, and limits none of root's. */
function asOrdinaryUser(box) {
  const asUser = process.getuid() === 0 ? ['setpriv', '--reuid=1234', '--regid=1234', '--clear-groups'] : [];
  box.copyBuild();
  fs.copyFileSync(process.execPath, box.path('node'));
  fs.cpSync(`${REPOSITORY}node_modules/node-pty`, box.path('node_modules/node-pty'), {
    recursive: true,
    dereference: true,
  });
  return (...words) => {
    if (asUser.length > 0) spawnSync('chown', ['-Rh', '1234:1234', box.root]);
    const [file, ...rest] = [...asUser, ...words];
    return box.spawn(file, rest);
  };
}

testWithMounts.each(KINDS)(
  'at the limit of processes a %s launch is held, and those that run live on',
  async (kind) => {
    const box = sandbox();
    const names = Array.from({ length: 40 }, (_, index) => `t${index}`);
    box.declare('oak', task(kind));
    box.declare(
      'pine',
      NO_RESTARTS,
      ...names.map((name) => task(kind, name)),
      'desired-state "suspended" reason="later"',
    );
    const run = asOrdinaryUser(box);
    const supervisor = run('unshare', '-c', 'prlimit', '--nproc=48:', './node', 'dist/tenure.cjs', 'up');
    const bystander = await box.pid('oak');
    const [keeper] = box.keepers();
    fs.writeFileSync(
      box.seat('pine', 'agent.kdl'),
      box.read(box.seat('pine', 'agent.kdl')).replace(/desired-state.*/, ''),
    );
    await until(async () => /EAGAIN|no more processes/.test((await box.run(['doctor'])).stdout));
    for (const pid of [supervisor.pid, keeper]) await run('prlimit', '--pid', `${pid}`, '--nproc=1000:').done;
    await Promise.all(names.map((name) => box.pid('pine', name)));
    expect([supervisor.hasEnded, isAlive(bystander)]).toEqual([false, true]);
  },
);

testWithMounts.each([
  [24, 1],
  [1000, 0],
])('with no supervisor and a limit of %i processes, restart exits with %i', async (limit, code) => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  const run = asOrdinaryUser(box);
  const tenure = './node dist/tenure.cjs';
  const script = `${tenure} up --once; prlimit --nproc=${limit}: ${tenure} restart pine`;
  const { stderr, ...ending } = await run('unshare', '-c', 'sh', '-ec', script).done;
  expect([ending.code, isAlive(await box.pid('pine'))], stderr).toEqual([code, code === 1]);
  expect(stderr.includes('Nothing was stopped'), stderr).toBe(code === 1);
});
