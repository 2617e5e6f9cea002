import fs from 'node:fs';
import { connect, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../support/processes.js';
import { sandbox, task } from '../support/sandbox.js';
import { failure, runningAgent } from '../support/scenes.js';

const socketOf = (box) => box.hostPath('keepers', fs.readdirSync(box.hostPath('keepers'))[0]);

/** Stands between the keeper and its clients, and rewrites its hello. Gives the types that clients send. */
async function disguiseKeeper(box, changes) {
  const path = socketOf(box);
  fs.renameSync(path, box.path('real.sock'));
  const received = [];
  const server = createServer((client) => {
    const keeper = connect(box.path('real.sock'));
    for (const [one, other] of [
      [client, keeper],
      [keeper, client],
    ])
      one.on('error', () => other.destroy()).on('close', () => other.destroy());
    createInterface(client)
      .on('error', () => undefined)
      .on('line', (line) => (received.push(JSON.parse(line).type), keeper.write(`${line}\n`)));
    createInterface(keeper)
      .on('error', () => undefined)
      .on('line', (line) => {
        const message = JSON.parse(line);
        client.write(`${JSON.stringify(message.type === 'hello' ? { ...message, ...changes } : message)}\n`);
      });
  });
  await new Promise((resolve) => server.listen(box.path('proxy.sock'), resolve));
  fs.renameSync(box.path('proxy.sock'), path);
  onTestFinished(() => void server.close());
  return received;
}

test('a keeper says what it can do, and refuses a request that it does not know or cannot read', async () => {
  const { box } = await runningAgent('pty');
  fs.renameSync(socketOf(box), box.path('keeper.sock'));
  const socket = connect(box.path('keeper.sock'));
  const messages = [];
  createInterface(socket).on('line', (line) => messages.push(JSON.parse(line)));
  socket.write('{"type":"teleport","id":1}\n{"type":"send","id":2,"tag":"x","input":"text"}\n');
  await until(() => messages.length === 3);
  socket.destroy();
  expect(messages).toMatchObject([
    { type: 'hello', capabilities: expect.arrayContaining(['launch', 'peek', 'send', 'attach']) },
    { id: 1, refusal: { code: 'unsupported' } },
    { id: 2, refusal: { code: 'unsupported' } },
  ]);
});

test('a keeper that lacks a feature is not asked for it, and gets no new task', async () => {
  const { box } = await runningAgent('pty');
  const received = await disguiseKeeper(box, { capabilities: ['launch', 'watch', 'peek'] });
  await box.ok(['peek', 'pine']);
  expect(await box.json(['send', 'pine', 'hello'])).toMatchObject(failure('keeper-outdated'));
  box.declare('oak', task('pty'));
  await box.upOnce();
  expect(box.keepers()).toHaveLength(2);
  expect(new Set(received)).toEqual(new Set(['peek', 'watch']));
});

test("a keeper's crash is logged with its time, function names and source lines", async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  const trap = { at: '^readdir /proc/self/fd$', action: 'EIO', inKeeper: true };
  expect(await box.json(['up', '--once'], { trap })).toMatchObject({ exit: 1 });
  expect(box.read(box.hostPath('keepers.log'))).toMatch(
    /^\d{4}-.*Z exec keeper, pid \d+.*\nError: EIO[^]*at closeInheritedDescriptors \(src\/platform\/own-process\.ts:\d+:\d+\)/,
  );
});
