import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { serve } from '../frontends/web/support.js';
import { isAlive, until } from '../support/processes.js';
import { resultOf } from '../support/sandbox.js';
import { NODES } from './nomad.js';
import { operator, useCluster } from './support.js';

const nomad = useCluster();
const NOTE_REQUESTS = { trap: { at: '^GET ', action: 'note' } };

/** Of those that this network namespace has to the server's HTTP port. */
function openConnections() {
  const rows = fs.readFileSync('/proc/net/tcp', 'utf8').split('\n');
  return rows.filter((row) => row.includes(`:${(4646).toString(16).toUpperCase()} 01 `)).length;
}

test('a command that waits holds one connection, and one that is turned away tries again', async () => {
  const box = operator(nomad);
  await box.running('pine', box.listens);
  const waits = Array.from({ length: 4 }, () => box.start(['--json', 'wait', 'pine', '--until', 'done']));
  await until(() => box.calls().length === waits.length && openConnections() === waits.length);

  const crowd = Array.from({ length: 100 }, () =>
    net.connect(4646, '127.0.0.1').on('error', () => undefined),
  );
  onTestFinished(() => crowd.forEach((socket) => socket.destroy()));
  await Promise.all(crowd.map((socket) => once(socket, 'connect')));
  const prompt = box.start(['--json', 'prompt', 'pool.pine', 'hello'], NOTE_REQUESTS);
  await until(() => prompt.steps().length >= 3, 'it to try again');
  expect(new Set(prompt.steps().slice(0, 3)).size).toBe(1);
  for (const socket of crowd) socket.destroy();
  for (const command of [prompt, ...waits]) expect(resultOf(await command.done)).toMatchObject({ exit: 0 });
  await box.remove('pine');
});

test('serve lists nothing while nothing changes', async () => {
  const box = operator(nomad);
  await box.running('oak', box.listens);
  const server = await serve(box, ['--cluster'], NOTE_REQUESTS);
  const fleet = await server.socket('fleet');
  await until(() => fleet.agent('pool.oak')?.state === 'idle');
  // Turns change nothing on the servers, and these take longer than any timer would wait.
  await until(async () => {
    const before = server.steps().length;
    for (let turn = 0; turn < 8; turn += 1) await box.ok(['prompt', 'oak', 'hello', '--wait']);
    return server
      .steps()
      .slice(before)
      .every((step) => step.includes('wait='));
  }, 'some turns with no listing');
  await box.remove('oak');
  await until(() => !fleet.messages.findLast(({ order }) => order).order.includes('pool.oak'));
});

test('a token that has expired is named as a cause, changes nothing, and stops no agent', async () => {
  const box = operator(nomad);
  const { pid } = await box.running('fir');
  const env = { NOMAD_TOKEN: await nomad.tokenFor('tenure-operator', '-ttl=1s') };
  await until(async () => (await box.json(['ls'], { env })).exit !== 0);
  for (const words of [['ls'], ['peek', 'fir'], ['agent', 'retire', 'fir', '--unpublish']])
    expect(await box.json(words, { env })).toMatchObject({
      exit: 1,
      code: 'denied',
      message: expect.stringContaining('expired'),
    });
  expect([isAlive(pid), (await box.agent('fir')).actualState]).toEqual([true, 'running']);
  await box.remove('fir');
});

test('a node with an old Nomad gets no agent and no call, and a cluster of them no spec', async () => {
  const box = operator(nomad);
  const old = nomad.path('old-nomad');
  fs.copyFileSync(process.env.OLD_NOMAD, old);
  const replace = async (name, program, version) => {
    await nomad.kill(name);
    nomad.launch(name, {}, program);
    await until(async () => (await nomad.untilNode(name, 'ready')).Version.startsWith(version));
  };
  const refused = { exit: 1, code: 'node-unfit', message: expect.stringContaining('needs 1.10.4 or later') };
  const { node, pid } = await box.running('elm');
  const other = NODES.find((name) => name !== node);

  await replace(node, old, '1.9');
  expect((await box.running('yew')).node).toBe(other);
  for (const words of [
    ['peek', 'elm'],
    ['agent', 'move', 'yew', '--to', node],
  ])
    expect(await box.json(words)).toMatchObject(refused);
  await replace(other, old, '1.9');
  expect(await box.json(box.publishArgs(box.spec('ash')))).toMatchObject(refused);
  expect([await box.jobs('ash'), isAlive(pid)]).toEqual([[], true]);

  for (const name of NODES) await replace(name, nomad.program, '1.11');
  for (const name of ['elm', 'yew']) await box.untilAgent(name, 'running');
  await box.remove('elm', 'yew');
});
