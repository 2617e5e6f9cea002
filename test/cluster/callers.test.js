import fs from 'node:fs';
import { expect, test } from 'vitest';
import * as tenure from '../../dist/index.js';
import { signal, until } from '../support/processes.js';
import { resultOf } from '../support/sandbox.js';
import { operator, useCluster } from './support.js';

const nomad = useCluster();
const report = (state) => `printf '\\033]7501;state=${state}\\007'`;

/** Starts a command, and waits until the node has had its request and a beat. */
async function calling(box, words) {
  const handle = box.start(words);
  const pid = await until(() => box.calls()[0]);
  // It writes its greeting, and then one beat a second.
  const writes = () => Number(/syscw: (\d+)/.exec(fs.readFileSync(`/proc/${pid}/io`, 'utf8'))[1]);
  for (let beats = 0; beats < 3; beats += 1) {
    const before = writes();
    await until(() => writes() > before);
  }
  return handle;
}

test('a prompt that is interrupted while it waits for its turn is never typed', async () => {
  const box = operator(nomad);
  const busy = await box.running('busy', {
    runs: `${report('working')}; until [ -e go ]; do sleep 0.1; done; ${box.listens.runs}`,
  });
  await box.ok(['wait', 'busy', '--until', 'working']);
  const handle = await calling(box, ['prompt', 'busy', 'called off', '--wait']);
  expect(await handle.stop('SIGINT')).toMatchObject({ signal: 'SIGINT' });
  await box.ok(['peek', 'busy']);
  fs.writeFileSync(`${busy.seat}/go`, '');
  await box.ok(['prompt', 'busy', 'meant', '--wait']);
  await until(() => box.calls().length === 0);
  expect(box.heard(busy)).toEqual(['meant']);
  await box.remove('busy');
});

test('a prompt whose command is killed just before its turn is never typed', async () => {
  const box = operator(nomad);
  const busy = await box.running('late', {
    runs: `${report('working')}; until [ -e go ]; do sleep 0.1; done; ${box.listens.runs}`,
  });
  await box.ok(['wait', 'late', '--until', 'working']);
  await (await calling(box, ['prompt', 'late', 'called off', '--wait'])).stop('SIGKILL');
  fs.writeFileSync(`${busy.seat}/go`, '');
  await box.ok(['prompt', 'late', 'meant', '--wait']);
  await until(() => box.calls().length === 0);
  expect(box.heard(busy)).toEqual(['meant']);
  await box.remove('late');
});

test('a node gives up a call whose caller is killed or paused, but not one whose reader is slow', async () => {
  const box = operator(nomad);
  await box.running('loud', { runs: 'yes 123456789 | head -n 800000; echo end; exec sleep 600' });
  await box.ok(['peek', 'loud', '--wait', 'end']);
  const paused = await calling(box, ['--json', 'wait', 'loud', '--until', 'blocked']);
  const killed = box.start(['logs', 'loud', '-f']);
  await until(() => killed.stdout.includes('end'));
  const doomed = box.calls();
  const slow = box.start(['logs', 'loud', '-f', '-n', '800000']);
  slow.child.stdout.pause();
  await until(() => slow.child.stdout.readableLength > 0);

  signal(paused.pid, 'SIGSTOP');
  await killed.stop('SIGKILL');
  await until(() => !box.calls().some((pid) => doomed.includes(pid)));
  signal(paused.pid, 'SIGCONT');
  expect(resultOf(await paused.done)).toMatchObject({ code: 'aborted', exit: 1 });
  slow.child.stdout.resume();
  await until(() => slow.stdout.includes('end'));
  expect((await slow.stop()).code).toBe(0);
  await box.remove('loud');
});

test("bytes, listeners and signals reach an agent's node, and a call leaves nothing behind", async () => {
  const box = operator(nomad);
  const site = { cluster: nomad.settings };
  await box.running('raw', { runs: 'stty raw -echo; echo ready; head -c 3 | od -An -tx1; exec sleep 600' });
  await box.ok(['peek', 'raw', '--wait', 'ready']);
  const exitListeners = process.listenerCount('exit');
  const text = Uint8Array.of(0xff, 0x00, 0xfe);
  expect(await tenure.send({ ...site, task: 'raw', text })).toMatchObject({ status: 'sent', bytes: 3 });

  const seen = new AbortController();
  const chunks = [];
  const onOutput = (bytes) =>
    chunks.push(bytes) && Buffer.concat(chunks).includes('ff 00 fe') && seen.abort();
  expect(await tenure.logs({ ...site, tasks: ['raw'], followUntil: seen.signal, onOutput })).toMatchObject({
    status: 'ok',
  });

  await until(() => box.calls().length === 0);
  const over = new AbortController();
  const peeking = tenure.peek({
    ...site,
    task: 'raw',
    waitFor: 'never',
    timeoutMs: Infinity,
    signal: over.signal,
  });
  await until(() => box.calls().length > 0);
  over.abort();
  expect(await peeking).toMatchObject({ code: 'aborted' });
  expect(process.listenerCount('exit')).toBe(exitListeners);
  await box.remove('raw');
});
