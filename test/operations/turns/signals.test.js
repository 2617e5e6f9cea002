// A library user's signal ends each wait on a terminal or a log, and nothing stays behind in their process.
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import * as tenure from '../../../dist/index.js';
import { signal, until } from '../../support/processes.js';
import { REPOSITORY, task } from '../../support/sandbox.js';
import { runningAgent } from '../../support/scenes.js';

async function pine(script = 'echo ready') {
  const { box } = await runningAgent(
    'pty',
    task('pty', 'main', `echo $$ >> main.pids; ${script}; exec sleep 600`),
  );
  await box.ok(['peek', 'pine', '--wait', 'ready']);
  return { box, site: { catalog: box.catalog, host: 'dev3' } };
}

/** Aborts a call once it has connected to the keeper. */
function abortConnected(call) {
  const over = new AbortController();
  const onSocket = ({ socket }) => socket.once('connect', () => over.abort());
  subscribe('net.client.socket', onSocket);
  return call(over.signal).finally(() => unsubscribe('net.client.socket', onSocket));
}

test('the signal ends a wait for a text, for a state and for a turn', async () => {
  const { site } = await pine(`printf '\\033]7501;state=working\\007'; echo ready`);
  const aborted = { status: 'error', code: 'aborted' };
  const peek = { ...site, task: 'pine', waitFor: 'never', timeoutMs: Infinity };
  expect(await tenure.peek({ ...peek, signal: AbortSignal.timeout(200) })).toMatchObject(aborted);
  expect(
    await abortConnected((signal) => tenure.wait({ ...site, ids: ['pine'], until: ['idle'], signal })),
  ).toMatchObject({
    ...aborted,
    agents: [{ reached: false }],
  });
  const prompted = await tenure.prompt({ ...site, id: 'pine', text: 'hi', signal: AbortSignal.timeout(500) });
  expect(prompted).toMatchObject(aborted);
  expect(prompted.message.includes('can be repeated')).toBe(prompted.typed === false);
});

test('the signal ends a wait for a keeper that does not answer', async () => {
  const { box, site } = await pine();
  const [keeper] = box.keepers();
  signal(keeper, 'SIGSTOP');
  onTestFinished(() => signal(keeper, 'SIGCONT'));
  const repeatable = { code: 'aborted', message: expect.stringContaining('can be repeated') };
  for (const call of [
    (signal) => tenure.peek({ ...site, task: 'pine', signal }),
    (signal) => tenure.send({ ...site, task: 'pine', text: 'hi', signal }),
    (signal) => tenure.prompt({ ...site, id: 'pine', text: 'hi', signal }),
  ])
    expect(await abortConnected(call)).toMatchObject(repeatable);
});

test('a send that is aborted between its keys does not claim that it can be repeated', async () => {
  const { box, site } = await pine();
  const over = new AbortController();
  const sent = tenure.send({
    ...site,
    task: 'pine',
    text: 'begun',
    keys: Array(2000).fill('enter'),
    signal: over.signal,
  });
  await until(async () => (await box.ok(['logs', 'pine'])).text.includes('begun'));
  over.abort();
  expect(await sent).toMatchObject({ code: 'aborted', message: expect.stringContaining('may get the keys') });
});

test('following ends well with followUntil, and as aborted with the signal', async () => {
  const { site } = await pine();
  for (const [call, listener, options] of [
    [tenure.logs, 'onOutput', { tasks: ['pine'] }],
    [tenure.logs, 'onLines', { tasks: ['pine'], timestamps: true }],
    [tenure.events, 'onEvent', {}],
  ])
    for (const [key, outcome] of [
      ['followUntil', { status: 'ok' }],
      ['signal', { code: 'aborted' }],
    ]) {
      const over = new AbortController();
      const ends = { followUntil: new AbortController().signal, [key]: over.signal };
      const result = await call({ ...site, ...options, ...ends, [listener]: () => over.abort() });
      expect(result, `${listener} ${key}`).toMatchObject(outcome);
    }
});

test('an empty list of names or states is a usage error', async () => {
  for (const result of [
    tenure.logs({ tasks: [] }),
    tenure.wait({ ids: [], until: ['idle'] }),
    tenure.wait({ ids: ['pine'], until: [] }),
  ])
    expect(await result).toMatchObject({ code: 'usage' });
});

test("attach takes its listeners off the caller's streams", async () => {
  const { site } = await pine();
  const input = Object.assign(new PassThrough(), { isTTY: true, setRawMode: () => input });
  const output = Object.assign(new PassThrough(), { isTTY: true, columns: 80, rows: 24 });
  const over = new AbortController();
  output.on('data', (bytes) => bytes.includes('ready') && over.abort());
  const listeners = () =>
    [input, output].map((one) =>
      ['data', 'end', 'error', 'resize', 'drain'].map((name) => one.listenerCount(name)),
    );
  const before = listeners();
  const result = await tenure.attach({ ...site, task: 'pine', input, output, signal: over.signal });
  expect(result).toMatchObject({ status: 'detached' });
  await new Promise((resolve) => output.write('', () => setImmediate(resolve)));
  expect(listeners()).toEqual(before);
});

test('attach leaves no timer running', async () => {
  const { box } = await pine();
  const script = `import { attach } from './dist/index.js'; import { Writable } from 'node:stream';
    const over = new AbortController();
    const output = new Writable({ write: (bytes, _, done) => (over.abort(), done()) });
    const { status } = await attach({ task: 'pine', host: 'dev3', readOnly: true, output, signal: over.signal });
    console.log(status, process.getActiveResourcesInfo().includes('Timeout'));`;
  const { stdout, stderr } = await box.spawn(process.execPath, ['--input-type=module', '-e', script], {
    cwd: REPOSITORY,
  }).done;
  expect(stdout, stderr).toBe('detached false\n');
});
