import { expect, test } from 'vitest';
import * as tenure from '../../dist/index.js';
import { SpecReader } from '../../src/runtime/observe/discover.js';
import { schemaOf } from '../../src/operations/table/operation.js';
import { isAlive } from '../support/processes.js';
import { REPOSITORY, sandbox, spec, task } from '../support/sandbox.js';
import { runningAgent, stubborn } from '../support/scenes.js';

test('it exports only what is meant to stay', () => {
  expect(Object.keys(tenure).sort()).toEqual([
    'addResource',
    'answer',
    'appendDecision',
    'apply',
    'applyGc',
    'archiveMessage',
    'attach',
    'detach',
    'diff',
    'digest',
    'doctor',
    'down',
    'events',
    'explainProfile',
    'gc',
    'init',
    'installPlugin',
    'installService',
    'interrupt',
    'listAgents',
    'listMessages',
    'listPlugins',
    'listQueue',
    'listResources',
    'listTasks',
    'logs',
    'merge',
    'messageThread',
    'move',
    'newAgent',
    'peek',
    'printService',
    'prompt',
    'publish',
    'readContext',
    'readMessage',
    'readResource',
    'remove',
    'removeFromQueue',
    'removePlugin',
    'removeResource',
    'replyToMessage',
    'restart',
    'restartMany',
    'resume',
    'resumeQueue',
    'retire',
    'send',
    'sendMessage',
    'setDesiredState',
    'showAgent',
    'showProfile',
    'skill',
    'sleep',
    'start',
    'status',
    'stop',
    'suspend',
    'top',
    'transcript',
    'trust',
    'uninstallService',
    'unpublish',
    'up',
    'usage',
    'usePlugin',
    'validate',
    'verifyPlugins',
    'wait',
    'writeContext',
  ]);
});

test("its results equal the CLI's JSON, failures included", async () => {
  const box = sandbox();
  const site = { catalog: box.catalog, host: 'dev3' };
  const specFile = box.write('pine.kdl', spec('pine', task('pty'), 'retired #true'));
  await tenure.publish({ ...site, specFile, expectAbsent: true });
  await box.upOnce();
  const stale = '0'.repeat(64);
  const pairs = [
    [
      () => tenure.publish({ ...site, specFile, expectAbsent: true }),
      ['agent', 'publish', '--spec', specFile, '--expect-absent'],
    ],
    [() => tenure.showAgent({ ...site, id: 'pine' }), ['agent', 'show', 'pine']],
    [() => tenure.showAgent({ ...site, id: '../x' }), ['agent', 'show', '../x']],
    [() => tenure.listTasks(site), ['tasks']],
    [() => tenure.listQueue({ ...site, id: 'pine' }), ['queue', 'ls', 'pine']],
    [() => tenure.resumeQueue({ ...site, id: 'pine' }), ['queue', 'resume', 'pine']],
    [() => tenure.removeFromQueue({ ...site, id: 'pine', promptIds: ['0a'] }), ['queue', 'rm', 'pine', '0a']],
    [() => tenure.interrupt({ ...site, id: 'pine' }), ['interrupt', 'pine']],
    [
      () => tenure.answer({ ...site, id: 'pine', decision: 'allow', dialog: '0a' }),
      ['answer', 'pine', 'allow', '--dialog', '0a'],
    ],
    [() => tenure.validate(site), ['validate']],
    [() => tenure.retire({ ...site, id: 'pine', wait: true }), ['agent', 'retire', 'pine', '--wait']],
    [
      () => tenure.unpublish({ ...site, id: 'dev3.pine', expectSha256: stale }),
      ['agent', 'unpublish', 'dev3.pine', '--expect-sha256', stale],
    ],
  ];
  for (const [call, args] of pairs)
    expect(await call()).toStrictEqual(JSON.parse((await box.run([...args, '--json'])).stdout));
});

test('a signal ends a wait for tasks, and one that is aborted already changes nothing', async () => {
  const { box, pid } = await runningAgent('exec', stubborn('exec', '1h'));
  const before = box.digest('pine');
  const options = { catalog: box.catalog, id: 'pine', wait: true };
  expect(await tenure.retire({ ...options, signal: AbortSignal.abort() })).toMatchObject({
    status: 'error',
    code: 'aborted',
  });
  expect(box.digest('pine')).toBe(before);

  const controller = new AbortController();
  const result = await tenure.retire({
    ...options,
    signal: controller.signal,
    onWaiting: () => setImmediate(() => controller.abort()),
  });
  expect([result.code, isAlive(pid)]).toEqual(['aborted', true]);
});

test('one changed spec parses one file, and a damaged cache costs nothing but time', async () => {
  const box = sandbox();
  for (const name of ['ash', 'elm', 'oak']) box.declare(name, task('exec'));
  const parsesOfNewReader = async () => {
    const reader = new SpecReader({ catalog: box.catalog, host: 'dev3' });
    const { parseAnew } = reader.cache;
    let parses = 0;
    reader.cache.parseAnew = (read) => ((parses += 1), parseAnew.call(reader.cache, read));
    expect((await reader.read()).all).toHaveLength(3);
    reader.cache.save();
    return parses;
  };
  expect([await parsesOfNewReader(), await parsesOfNewReader()]).toEqual([3, 0]);
  box.declare('elm', task('pty'));
  expect(await parsesOfNewReader()).toBe(1);
  box.write(
    box.hostPath('parse-cache.json'),
    box.read(box.hostPath('parse-cache.json')).replace('exec', 'pty'),
  );
  expect(await parsesOfNewReader()).toBe(3);
});

test("it leaves the caller's own kdljs as it was", async () => {
  const box = sandbox();
  const script = `import { parse } from 'kdljs'; import { publish } from './dist/index.js';
    const both = () => JSON.stringify([parse('node key="v"').output, parse('a ] b ]').errors.length]);
    const before = both();
    const { status } = await publish({ catalog: process.env.CATALOG, spec: process.argv[1], expectAbsent: true });
    console.log(status, both() === before);`;
  const words = ['--input-type=module', '-e', script, spec('pine', task('exec'))];
  const { stdout, stderr } = await box.spawn(process.execPath, words, { cwd: REPOSITORY }).done;
  expect(stdout, stderr).toBe('published true\n');
});

test("an operator's commands work on a catalog, and what is local refuses a cluster", async () => {
  const { box, pid } = await runningAgent('pty');
  await box.supervise();
  const site = { catalog: box.catalog, host: 'dev3' };
  expect(await tenure.restart({ ...site, name: 'pine' })).toMatchObject({ status: 'restarted' });
  expect(isAlive(pid)).toBe(false);
  await tenure.send({ ...site, task: 'pine', text: 'hello' });
  expect((await tenure.peek({ ...site, task: 'pine', waitFor: 'hello' })).text).toContain('hello');
  expect((await tenure.logs({ ...site, tasks: ['pine'] })).text).toContain('hello');
  expect((await tenure.listAgents(site)).agents).toMatchObject([{ actualState: 'running' }]);
  expect(await tenure.doctor(site)).toMatchObject({ status: 'ok' });
  expect(await tenure.suspend({ ...site, id: 'pine' })).toMatchObject({ status: 'suspended' });
  expect(await tenure.resume({ ...site, id: 'pine' })).toMatchObject({ status: 'running' });
  expect(await tenure.listTasks({ cluster: true })).toMatchObject({ code: 'usage' });
  expect(await tenure.move({ ...site, id: 'pine', to: 'ash' })).toMatchObject({ code: 'usage' });
});

test.each([
  ['wait', { ids: ['pine'], until: ['idle'], timeout: 200 }, 'There is no option "timeout"'],
  ['wait', { ids: 'pine', until: ['idle'] }, 'ids takes a list'],
  ['wait', { ids: ['pine'], until: ['idle'], timeoutMs: NaN }, 'timeoutMs takes zero or more milliseconds'],
  ['retire', { id: 'pine', wait: 'false' }, 'wait takes true or false, not "false"'],
  ['retire', {}, 'id is required'],
  ['up', { once: true, dryRun: true }, 'once and dryRun cannot be used together'],
  ['listAgents', { signal: true }, 'signal takes an AbortSignal'],
  ['listAgents', { cluster: { NOMAD_TOKEN: 'secret', NOMAD_ADDR: 4646 } }, 'not an object'],
  ['showAgent', 'pine', 'The options must be an object'],
])('%s(%j) is a usage error that names the cause', async (name, options, cause) => {
  expect(await tenure[name](options)).toMatchObject({
    code: 'usage',
    message: expect.stringContaining(cause),
  });
});

test('every function refuses an option that it does not know, in its own document', async () => {
  for (const [name, call] of Object.entries(tenure))
    expect(await call({ nonsense: 1 }), name).toMatchObject({
      schema: schemaOf(call.command),
      code: 'usage',
    });
});

test('gc and events work from it, and a signal ends gc with nothing removed', async () => {
  const box = sandbox();
  const site = { catalog: box.catalog, host: 'dev3' };
  for (const text of ['one', 'two']) {
    box.write('plugin/file', text);
    await tenure.installPlugin({ ...site, folder: box.path('plugin'), name: 'p' });
  }
  const scope = { ...site, kinds: ['plugin-generation'], graceMs: 0 };
  const [old] = (await tenure.gc(scope)).candidates.filter((one) => one.class === 'safe_now');

  const controller = new AbortController();
  const onProgress = () => controller.abort();
  expect(await tenure.applyGc({ ...scope, signal: controller.signal, onProgress })).toMatchObject({
    code: 'aborted',
  });
  expect(box.read(`${old.path}/file`)).toBe('one');
  expect((await tenure.applyGc(scope)).removed).toMatchObject([{ path: old.path }]);
  expect((await tenure.events({ ...site, lines: 1 })).events).toMatchObject([
    { type: 'gc', details: { action: 'receipt', removed: 1 } },
  ]);
});
