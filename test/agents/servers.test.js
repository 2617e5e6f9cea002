import { once } from 'node:events';
import fs from 'node:fs';
import { connect, createServer } from 'node:net';
import { describe, expect, test } from 'vitest';
import { commandOf, processesIn, until } from '../support/processes.js';
import { failure } from '../support/scenes.js';
import { rig } from './support/rig.js';

const RETIRE = ['agent', 'retire', 'pine', '--unpublish'];

/** Each gives the words that start its server, a client of that server, and the program by itself. */
const PROGRAMS = {
  codex: {
    call: 'codex --remote',
    setUp: (box) => box.trustRepo(),
    server: (port) => ['app-server', '--listen', `ws://127.0.0.1:${port}`],
    client: (port) => ['--remote', `ws://127.0.0.1:${port}`],
    isReady: (box) => box.reach('pine', 'idle'),
  },
  opencode: {
    call: 'opencode attach',
    setUp(box) {
      fs.symlinkSync(`${process.env.REAL_AGENTS}/opencode`, box.path('bin/opencode'));
      const options = { baseURL: `${box.env.ANTHROPIC_BASE_URL}/v1`, apiKey: 'dummy' };
      const provider = {
        pretend: { npm: '@ai-sdk/anthropic', options, models: { model: { tool_call: true } } },
      };
      const settings = { model: 'pretend/model', autoupdate: false, share: 'disabled', provider };
      box.write('home/.config/opencode/opencode.json', JSON.stringify(settings));
      for (const feature of ['MODELS_FETCH', 'LSP_DOWNLOAD', 'DEFAULT_PLUGINS'])
        box.env[`OPENCODE_DISABLE_${feature}`] = '1';
      box.env.npm_config_offline = 'true';
    },
    server: (port) => ['serve', '--hostname', '127.0.0.1', '--port', String(port)],
    client: (port) => ['attach', `http://127.0.0.1:${port}`],
    isReady: (box) =>
      until(async () => /Ask anything[^]*pretend/.test((await box.run(['peek', 'pine'])).stdout)),
  },
};

async function startServer(box, name, words) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  box.spawn(name, words(port), { cwd: box.path('repo') });
  await until(() => {
    const socket = connect(port, '127.0.0.1');
    return once(socket, 'connect').then(
      () => socket.destroy(),
      () => false,
    );
  }, 'the server to listen');
  return port;
}

describe.each(Object.entries(PROGRAMS))('%s', (name, { call, setUp, server, client, isReady }) => {
  async function inTurn(hasServer) {
    const box = await rig('codex');
    await setUp(box);
    const words = hasServer ? client(await startServer(box, name, server)) : [];
    box.declareInRepo('pine', `argv ${[name, ...words].map((word) => JSON.stringify(word)).join(' ')}`);
    await box.upOnce();
    await isReady(box);
    const job = box.write('repo/job', 'touch began; while [ ! -e go ]; do sleep 0.05; done; touch late.txt');
    await box.ok(['send', 'pine', `RUN sh ${job}`]);
    await until(async () => (await box.run(['peek', 'pine'])).stdout.includes('/job'));
    await box.ok(['send', 'pine', '--key', 'enter']);
    await until(() => box.read('repo/began') === '');
    return { box, job };
  }

  test('a turn on a server outlives its agent, which is removed only once that is accepted', async () => {
    const { box } = await inTurn(true);
    const unproven = [expect.stringContaining(call)];
    expect(await box.json(RETIRE)).toMatchObject({ ...failure('runtime-unknown'), unproven });
    box.write('repo/go', '');
    await until(() => box.read('repo/late.txt') === '');
    expect(await box.ok([...RETIRE, '--accept-unproven'])).toMatchObject({ status: 'removed', unproven });
  });

  test('without the server, the turn ends with its agent', async () => {
    const { box, job } = await inTurn(false);
    const { status, unproven } = await box.ok(RETIRE);
    const left = processesIn(box.root).filter((pid) => commandOf(pid).includes(job));
    expect([status, unproven, left]).toEqual(['removed', undefined, []]);
  });
});
