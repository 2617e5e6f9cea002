import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import * as tenure from '../../../dist/index.js';
import { isAlive, until } from '../../support/processes.js';
import { REPOSITORY, sandbox, spec, task } from '../../support/sandbox.js';
import { RETIRED, runningAgent, stubborn } from '../../support/scenes.js';

const ABORTED = { status: 'error', code: 'aborted' };

/** Starts a program that uses the library. SIGUSR2 aborts its `signal`. */
function startCaller(box, body, options) {
  const script = `import * as tenure from '${REPOSITORY}dist/index.js';
    const controller = new AbortController();
    const { signal } = controller;
    process.once('SIGUSR2', () => controller.abort());
    console.log(JSON.stringify(await (async () => { ${body} })()));`;
  return box.spawn(process.execPath, [box.write('caller.mjs', script)], options);
}

/** What the program returned, once it has exited by itself. */
async function answerOf({ done }) {
  const { code, stdout, stderr } = await done;
  expect([code, stderr]).toEqual([0, '']);
  return JSON.parse(stdout);
}

/** Options that abort a call as soon as it says that it waits. */
function impatient({ catalog }) {
  const controller = new AbortController();
  const onWaiting = () => setImmediate(() => controller.abort());
  return { catalog, host: 'dev3', timeoutMs: Infinity, signal: controller.signal, onWaiting };
}

test("init adds an agent for the process's folder and shell, and a repeat changes nothing", async () => {
  const box = sandbox({ env: { SHELL: '/bin/sh' } });
  box.write('my project/file', '');
  const body = `return [await tenure.init(), await tenure.init({ argv: [] }), await tenure.init({ argv: ['true'] })];`;
  expect(await answerOf(startCaller(box, body, { cwd: box.path('my project') }))).toMatchObject([
    { status: 'published', busId: 'dev3.my-project', workspace: box.path('my project') },
    { status: 'unchanged' },
    { status: 'generation-conflict' },
  ]);
  expect(box.read(box.seat('my-project', 'agent.kdl'))).toContain('argv "/bin/sh"');
});

test('a resident up ends whole at its signal: its caller exits, the tasks run on, and the host is free', async () => {
  const box = sandbox();
  box.declare('pine', task('pty'), task('exec', 'side'), 'ding');
  const caller = startCaller(box, `return tenure.up({ signal, notify: 'true' });`);
  const pids = [await box.pid('pine'), await box.pid('pine', 'side')];
  caller.child.kill('SIGUSR2');
  expect(await answerOf(caller)).toMatchObject({ status: 'ok', host: 'dev3' });
  expect(pids.map(isAlive)).toEqual([true, true]);
  expect(fs.existsSync(box.hostPath('supervisor'))).toBe(false);
});

test('detach leaves no handler, and its caller may exit while the commands run on', async () => {
  const box = sandbox();
  const body = `const argv = ['sleep', '600'];
    let pid;
    const onStart = (started) => ((pid = started), controller.abort());
    return [
      await tenure.detach({ argv: ['sh', '-c', 'exit 9'] }),
      await tenure.detach({ argv, background: true }),
      { ...(await tenure.detach({ argv: ['sh', '-c', 'exec sleep 600 >&- 2>&-'], signal, onStart })), pid },
      await tenure.detach({ argv: [] }),
      process.listenerCount('SIGINT'),
    ];`;
  const answers = await answerOf(startCaller(box, body));
  expect(answers).toMatchObject([{ exitCode: 9 }, { status: 'started' }, ABORTED, { code: 'usage' }, 0]);
  expect([answers[1].pid, answers[2].pid].map(isAlive)).toEqual([true, true]);
});

test('the command detach passes Ctrl-C on', async () => {
  const box = sandbox();
  const script = `trap 'exit 7' INT; echo > ready; while :; do sleep 0.05; done`;
  const handle = box.start(['detach', '--', 'sh', '-c', script]);
  await until(() => box.read('ready'));
  expect((await handle.stop('SIGINT')).code).toBe(7);
});

test('restart has one shape, and only a lone name is not watched after its launch', async () => {
  const { box } = await runningAgent('exec');
  await box.supervise();
  const site = { catalog: box.catalog, host: 'dev3' };
  const agents = [{ busId: 'dev3.pine', status: 'restarted', tasks: [{ state: 'running' }] }];
  expect(await tenure.restartMany({ ...site, names: ['pine'] })).toMatchObject({ status: 'ok', agents });
  box.declare('pine', task('exec', 'main', 'echo $$ >> main.pids; until [ -e end ]; do sleep 0.05; done'));
  expect(await tenure.restart({ ...site, name: 'pine' })).toMatchObject({ status: 'restarted', agents });
  await box.pid('pine', 'main', 3);
  const watched = tenure.restart({ ...site, name: 'pine', settleMs: Infinity });
  await box.pid('pine', 'main', 4);
  box.write(box.seat('pine', 'end'), '');
  expect(await watched).toMatchObject({
    status: 'failed',
    agents: [{ code: 'not-running' }],
  });
});

describe('a signal ends the wait', () => {
  test('for a task that does not stop, in down, restart and up', async () => {
    const { box, pid } = await runningAgent('exec', stubborn('exec', '1h'));
    box.declare('walnut', task('exec'));
    await box
      .supervise(['--agent', 'walnut'])
      .then((supervisor) => box.pid('walnut').then(() => supervisor.stop()));
    expect(await tenure.restart({ ...impatient(box), name: 'pine' })).toMatchObject(ABORTED);
    expect(await tenure.restart({ ...impatient(box), all: true })).toMatchObject({
      ...ABORTED,
      agents: [{ code: 'aborted' }, { busId: 'dev3.walnut', status: 'skipped' }],
    });
    expect(await tenure.down({ ...impatient(box), agent: 'pine' })).toMatchObject(ABORTED);

    box.declare('pine', stubborn('exec', '1h'), RETIRED);
    const body = `return tenure.up({ once: true, signal: AbortSignal.timeout(500) });`;
    expect(await answerOf(startCaller(box, body))).toMatchObject(ABORTED);
    expect([pid, await box.pid('walnut')].map(isAlive)).toEqual([true, true]);
  });

  test('for a turn to end, and the agent is left alone', async () => {
    const script = `printf '\\033]7501;state=working\\007'; echo $$ >> main.pids; exec sleep 600`;
    const { box, pid } = await runningAgent('pty', task('pty', 'main', script));
    await box.untilRow('dev3.pine.main', (row) => row.activity?.state === 'working');
    expect(await tenure.restart({ ...impatient(box), name: 'pine', whenIdle: true })).toMatchObject(ABORTED);
    expect(isAlive(pid)).toBe(true);
  });

  test('for a pruned agent, whose row says how far it came', async () => {
    const box = sandbox();
    const path = box.write('specs/pine.kdl', spec('pine', stubborn('exec', '1h')));
    await box.ok(['apply', 'specs', '--set', 'work']);
    await box.upOnce();
    await box.pid('pine');
    fs.rmSync(path);
    const options = { dir: box.path('specs'), set: 'work', prune: true, allowEmpty: true };
    const result = await tenure.apply({ ...impatient(box), ...options });
    expect(result).toMatchObject({ ...ABORTED, agents: [{ afterSha256: box.digest('pine') }] });
  });

  test('for a spec that never comes', async () => {
    const box = sandbox();
    await box.sh('mkfifo pipe');
    const writer = fs.openSync(box.path('pipe'), 'r+');
    const result = await tenure.digest({ specFile: box.path('pipe'), signal: AbortSignal.timeout(50) });
    fs.closeSync(writer);
    expect(result).toMatchObject(ABORTED);
  });
});

test('a second up in one process is refused, and leaves the first its claim', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  const body = `let first;
    await new Promise((onChange) => (first = tenure.up({ signal, onChange })));
    const second = await tenure.up();
    const { supervisorPid } = await tenure.doctor();
    controller.abort();
    return [second.code, supervisorPid === process.pid, (await first).status];`;
  expect(await answerOf(startCaller(box, body))).toEqual(['supervisor-running', true, 'ok']);
});

test('a listener that throws or rejects ends the call with its error, and one that hangs ends at the signal', async () => {
  const box = sandbox();
  box.declare('pine', task('exec', 'main', 'echo hello; exec sleep 600'));
  const body = `const followUntil = new AbortController().signal;
    const fail = () => { throw new Error('mine'); };
    const hang = () => (controller.abort(), new Promise(() => {}));
    const threw = await tenure.up({ onChange: fail });
    await tenure.up({ once: true });
    return [
      threw,
      await tenure.events({ followUntil, onEvent: async () => fail() }),
      await tenure.logs({ tasks: ['pine'], followUntil, signal, onOutput: hang }),
      await tenure.events({ followUntil }),
    ];`;
  const mine = { status: 'error', code: 'internal', message: 'mine' };
  expect(await answerOf(startCaller(box, body))).toMatchObject([mine, mine, ABORTED, { code: 'usage' }]);
});

test('peek takes Infinity for all lines, and null stands for no signal', async () => {
  const { box } = await runningAgent('pty');
  const options = { catalog: box.catalog, host: 'dev3', task: 'pine', signal: null };
  await tenure.send({ ...options, text: 'hello' });
  expect((await tenure.peek({ ...options, lines: Infinity, waitFor: 'hello' })).text).toContain('hello');
});
