import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { environOf, isAlive, processesIn, until } from '../support/processes.js';
import { KINDS, sandbox, task } from '../support/sandbox.js';
import { kill, runningAgent } from '../support/scenes.js';

describe.each(KINDS)('%s', (kind) => {
  test('output is logged, and the exit code is recorded with no supervisor', async () => {
    const { box } = await runningAgent(
      kind,
      task(kind, 'main', 'echo $$ >> main.pids; echo out; echo err >&2; exit 7'),
    );
    const row = await box.untilRow('dev3.pine.main', 'exited');
    expect(row).toMatchObject({
      runtime: { exitCode: 7, signal: null, pid: null },
      lastExit: { exitCode: 7 },
    });
    expect(box.log('dev3.pine.main').replaceAll('\r', '')).toBe('out\nerr\n');
    await until(() => processesIn(box.root).length === 0, 'the keeper to exit');
  });

  test('death by SIGKILL is recorded as that, and the task restarts', async () => {
    const { box, pid } = await runningAgent(kind);
    await box.supervise();
    await kill(pid);
    const second = await box.pid('pine', 'main', 2);
    expect(await box.untilRow('dev3.pine.main', 'running')).toMatchObject({
      restarts: 1,
      lastExit: { exitCode: null, signal: 'SIGKILL' },
      runtime: { pid: second, pids: [second] },
    });
  });

  test.each(['SIGINT', 'SIGTERM', 'SIGKILL'])(
    'a task outlives a supervisor ended by %s, and is adopted',
    async (signal) => {
      const box = sandbox();
      box.declare('pine', task(kind));
      const first = await box.supervise();
      const pid = await box.pid('pine');
      // To the whole process group, as a terminal would.
      process.kill(-first.pid, signal);
      expect((await first.done).code).toBe(signal === 'SIGKILL' ? null : 0);
      const second = await box.supervise();
      await until(() => second.stdout.includes(`adopted   dev3.pine.main: pid ${pid}`));
      expect([isAlive(pid), box.pids('pine')]).toEqual([true, [pid]]);
      await kill(pid);
      await box.pid('pine', 'main', 2);
    },
  );

  test('a printing task loses no line and no exit code when the supervisor is killed', async () => {
    const box = sandbox();
    const loop =
      'echo $$ >> main.pids; n=0; while [ ! -e stop ]; do n=$((n+1)); echo $n; sleep 0.1; done; exit 5';
    box.declare('pine', task(kind, 'main', loop));
    const supervisor = await box.supervise();
    const lines = () => box.log('dev3.pine.main').split(/\r?\n/).slice(0, -1).map(Number);
    await until(() => lines().length >= 2);
    await supervisor.stop('SIGKILL');
    const atKill = lines().length;
    await until(() => lines().length >= atKill + 4);
    expect((await box.row('dev3.pine.main')).runtime.pid).toBe(box.pids('pine')[0]);
    box.write(box.seat('pine', 'stop'), '');
    expect((await box.untilRow('dev3.pine.main', 'exited')).runtime.exitCode).toBe(5);
    expect(lines()).toEqual(lines().map((_, index) => index + 1));
  });

  test("a task gets its own identity and none of the caller's", async () => {
    const callers = {
      CLAUDECODE: '1',
      CLAUDE_PID: '1',
      ST_AGENT: 'dev3.caller',
      ST_SUPERVISOR: 'boss',
      TENURE_TASK: 'x',
      TMUX: 'x',
      TMUX_PANE: 'x',
    };
    const box = sandbox({ env: { ...callers, NO_COLOR: '1', SECRET: 'hunter2', TERM: 'dumb' } });
    const own = 'env { BOTH "$BOTH and task"; __proto__ "plain" }';
    const shared = 'env { BOTH "agent"; PORT 8080; PRICE "$$5 $UNSET ${SECRET}" }';
    box.declare('pine', shared, task(kind, 'main', 'echo $$ >> main.pids; sleep 600', own));
    await box.upOnce();
    const pairs = (await environOf(await box.pid('pine'))).split('\0');
    const seen = new Map(pairs.map((pair) => [pair.split('=')[0], pair.slice(pair.indexOf('=') + 1)]));
    expect(Object.keys(callers).filter((name) => seen.has(name))).toEqual(['ST_AGENT', 'TENURE_TASK']);
    expect(Object.fromEntries(seen)).toMatchObject({
      ST_AGENT: 'dev3.pine',
      TENURE_TASK: 'main',
      TENURE_HOST: 'dev3',
      TENURE_SEAT: box.seat('pine'),
      CATALOG: box.catalog,
      ST_ROOT: box.catalog,
      TERM: kind === 'pty' ? 'xterm-256color' : 'dumb',
      BOTH: 'agent and task',
      PORT: '8080',
      PRICE: '$5 $UNSET hunter2',
    });
    expect([seen.get('__proto__'), seen.has('NO_COLOR')]).toEqual(['plain', kind === 'exec']);
    expect(await box.sh('grep -rl hunter2 catalog/.tenure || true')).toBe('');
  });

  test('argv reaches the program as text, in the folder that the spec names', async () => {
    const box = sandbox();
    fs.mkdirSync(box.path('home/work space'));
    const argv = String.raw`argv "sh" "-c" "printf '[%s]' \"$@\" \"$(pwd)\" > out" "-" "a b" "; touch x" "$ST_AGENT" "é*"`;
    box.declare('pine', 'workspace "~/work space"', `${kind} "main" { ${argv} }`);
    await box.upOnce();
    await box.untilRow('dev3.pine.main', 'exited');
    expect(box.read('home/work space/out')).toBe(
      `[a b][; touch x][dev3.pine][é*][${box.path('home/work space')}]`,
    );
  });

  test('a failed spawn is recorded, counted and parked', async () => {
    const box = sandbox();
    box.declare('pine', 'restart { attempts 2; mode "fail" }', `${kind} "main" { argv "no-such-program" }`);
    expect(await box.json(['up', '--once'])).toMatchObject({ status: 'failed', exit: 1 });
    await box.supervise();
    expect(await box.untilRow('dev3.pine.main', (row) => row.hold?.code === 'parked')).toMatchObject({
      restarts: 2,
      runtime: { state: 'exited', error: expect.stringContaining('no-such-program was not found') },
    });
  });

  test('a noisy task keeps within its log limit with no supervisor', async () => {
    const flood = 'echo $$ >> main.pids; seq 1 60000; while [ ! -e stop ]; do echo last; sleep 0.05; done';
    const { box } = await runningAgent(kind, task(kind, 'main', flood, 'log-limit "16KiB"'));
    const sizes = () =>
      ['', '.1'].map((suffix) => box.read(`catalog/logs/dev3.pine.main.log${suffix}`)?.length);
    await until(() => box.log('dev3.pine.main').includes('last') && sizes().every((size) => size <= 16_384));
    expect(fs.readdirSync(box.path('catalog/logs')).sort()).toEqual([
      '.gitignore',
      'dev3.pine.main.log',
      'dev3.pine.main.log.1',
    ]);
  });
});

test('every task holds descriptors 0, 1 and 2 only', async () => {
  const box = sandbox();
  const names = ['one', 'two', 'three'];
  box.declare('pine', task('pty', 'one'), task('pty', 'two'), task('exec', 'three'));
  await box.sh(`bash -c 'tenure up --once 5</dev/null 200</dev/null'`);
  for (const name of names) {
    const pid = await box.pid('pine', name);
    await until(() => fs.readFileSync(`/proc/${pid}/stat`, 'utf8').includes('(sleep) S'));
    expect(fs.readdirSync(`/proc/${pid}/fd`)).toEqual(['0', '1', '2']);
  }
});

/** Waits for the last number, which a rotation may have moved to the older log. */
function untilCounted(box) {
  const isLogged = (suffix) => box.read(`catalog/logs/dev3.pine.main.log${suffix}`)?.endsWith('\n20000\n');
  return until(() => ['', '.1'].some(isLogged) && box.log('dev3.pine.main').length < 16_384);
}

test('an exec task outlives its keeper; its exit is still noticed, and its log still capped', async () => {
  const noisy = 'echo $$ >> main.pids; while [ ! -e go ]; do sleep 0.05; done; seq 1 20000; exec sleep 600';
  const { box, pid } = await runningAgent('exec', task('exec', 'main', noisy, 'log-limit "16KiB"'));
  await box.supervise();
  await kill(box.keepers()[0]);
  box.write(box.seat('pine', 'go'), '');
  await untilCounted(box);
  expect(box.pids('pine')).toEqual([pid]);
  await kill(pid);
  await box.pid('pine', 'main', 2);
  expect((await box.row('dev3.pine.main')).lastExit).toEqual({
    at: null,
    exitCode: null,
    signal: null,
    error: null,
  });
});

test("an exec task's log stays capped while a child writes on after its exit", async () => {
  const child = '(until [ -e go ]; do sleep 0.05; done; seq 1 20000; exec sleep 600) &';
  const { box } = await runningAgent(
    'exec',
    task('exec', 'main', `echo $$ >> main.pids; ${child}`, 'log-limit "16KiB"'),
  );
  await box.untilRow('dev3.pine.main', 'exited');
  box.write(box.seat('pine', 'go'), '');
  await untilCounted(box);
  expect(box.read('catalog/logs/dev3.pine.main.log.1').length).toBeLessThanOrEqual(16_384);
});

test.each(KINDS)('a FIFO in place of a log fails that %s launch alone', async (kind) => {
  const box = sandbox();
  for (const name of ['elm', 'pine']) box.declare(name, task(kind));
  await box.sh('mkdir catalog/logs; mkfifo catalog/logs/dev3.elm.main.log');
  expect((await box.json(['up', '--once'])).exit).toBe(1);
  await box.pid('pine');
  expect((await box.row('dev3.elm.main')).runtime.error).toContain('FIFO');
});
