import { randomInt } from 'node:crypto';
import fs from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { REPOSITORY } from '../../support/sandbox.js';
import { nameAt, office } from './support.js';

const bodyOf = (label) => `${label}\n`.repeat(500);

const SENDER = `
import { writeSync } from 'node:fs';
import { sendMessage } from ${JSON.stringify(`${REPOSITORY}dist/index.js`)};
for (let count = 0; ; count += 1) {
  const subject = process.pid + '-' + count;
  const result = await sendMessage({ as: 'oak', to: 'pine', subject, body: (subject + '\\n').repeat(500) });
  writeSync(1, JSON.stringify([result.filename ?? result.message, subject]) + '\\n');
  await new Promise((resolve) => setTimeout(resolve, Math.random() * 4));
}`;

test('20 senders that are killed and paused at random lose no acknowledged message', async () => {
  const box = office();
  await box.upOnce();
  const script = box.write('sender.mjs', SENDER);
  const acknowledged = [];
  let isSending = true;
  const sender = async () => {
    for (let life = 0; life < 3; life += 1) {
      const { child, done } = box.spawn(process.execPath, [script]);
      await Promise.race([new Promise((resolve) => child.stdout.once('data', resolve)), done]);
      // These times only choose where the fault lands.
      for (const signal of ['SIGSTOP', 'SIGCONT', 'SIGSTOP', 'SIGCONT', 'SIGKILL']) {
        await delay(randomInt(100));
        child.kill(signal);
      }
      const { stdout, signal, stderr } = await done;
      expect(signal, stderr).toBe('SIGKILL');
      acknowledged.push(
        ...stdout
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line)),
      );
    }
  };
  const reader = async () => {
    while (isSending)
      for (const { filename } of (await box.list('pine')).slice(0, 3))
        await box.ok(['message', 'archive', 'pine', filename]);
  };
  await Promise.all([
    reader(),
    Promise.all(Array.from({ length: 20 }, sender)).finally(() => (isSending = false)),
  ]);

  const kept = [
    ...(await box.list('pine', '--include-body')),
    ...(await box.list('pine', '--include-body', '--archive')),
  ];
  const subjects = new Map(kept.map(({ filename, subject }) => [filename, subject]));
  expect(acknowledged.length).toBeGreaterThanOrEqual(60);
  expect(acknowledged.filter(([filename, subject]) => subjects.get(filename) !== subject)).toEqual([]);
  expect(kept.filter(({ subject, body }) => body !== bodyOf(subject))).toEqual([]);
  expect(new Set(subjects.values()).size).toBe(kept.length);
});

test('a send is acknowledged only once the file and its folders are flushed', async () => {
  const box = office();
  const args = ['message', 'send', 'pine', '--as', 'oak', '-m', 'hi'];
  for (const end of ['pine', 'resources', 'inbox', '.tmp']) {
    const { code, stdout } = await box.run(args, { trap: { at: `^fsync .*${end}$`, action: 'EIO' } });
    expect([end, code, stdout]).toEqual([end, 1, '']);
  }
});

test.each(['SIGKILL', 'ENOSPC'])(
  '%s at any step of a send or an archive leaves each message whole, in one box',
  async (action) => {
    const box = office();
    const name = await box.mail('oak', 'pine');
    const trap = (nth) => ({ at: 'resources', nth, action });
    for (const args of [
      ['message', 'archive', 'pine', name],
      ['message', 'send', 'pine', '--as', 'oak', '-m', 'the body'],
    ])
      for (let nth = 1, isDone = false; !isDone; nth += 1) {
        const handle = box.start(args, { trap: trap(nth) });
        const { code } = await handle.done;
        isDone = !handle.trapped();
        if (isDone) expect([code, nth > 4]).toEqual([0, true]);
        const all = [
          ...(await box.list('pine', '--include-body')),
          ...(await box.list('pine', '--include-body', '--archive')),
        ];
        expect(all.filter(({ filename }) => filename === name)).toHaveLength(1);
        expect(all.filter(({ body }) => body !== 'the body\n')).toEqual([]);
      }
  },
);

test.each([
  ['was killed before it could say so, delivers it once', { at: '^fsync .*inbox$', action: 'SIGKILL' }, 1],
  ['succeeded, delivers it twice', undefined, 2],
])('to repeat a send that %s', async (_, trap, count) => {
  const box = office();
  const args = ['message', 'send', 'pine', '--as', 'oak', '-m', 'deploy'];
  await box.run(args, { trap });
  expect(await box.list('pine')).toHaveLength(1);
  const { filename } = await box.ok(args);
  const names = (await box.list('pine')).map((message) => message.filename);
  expect([names.length, names.at(-1)]).toEqual([count, filename]);
});

test("what a killed sender staged is cleared away after a day, and no other writer's file is", async () => {
  const box = office();
  const names = ['.message.tmp-1-1', '.tenure-1-aa.tmp', '.tenure-1-bb.tmp', nameAt(1)];
  for (const name of names) box.write(box.inbox('pine', name), '');
  for (const name of names.toSpliced(2, 1)) fs.utimesSync(box.inbox('pine', name), 1, 1);
  await box.list('pine');
  expect(box.namesIn(box.inbox('pine'))).toEqual(names.toSpliced(1, 1));
});
