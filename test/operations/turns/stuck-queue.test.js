import { expect, test } from 'vitest';
import { QueueRunner } from '../../../src/runtime/activity/queue-runner.js';
import { until } from '../../support/processes.js';
import { listener } from './support.js';

test('a queue that a full disk holds up says so, for as long as a prompt waits', async () => {
  const box = listener();
  const promptId = await box.queue('one');
  const trap = { at: '^rename .*/prompts/.*/last$', inKeeper: true, action: 'ENOSPC', always: true };
  await box.start(['up', '--once', '--agent', 'pine'], { trap }).done;
  const stuck = 'its queue is stuck: ENOSPC';
  await until(async () => (await box.run(['queue', 'ls', 'pine'])).stdout.includes(stuck), 'the reason');
  expect((await box.pine()).activity).toMatchObject({
    state: 'idle',
    message: expect.stringContaining(stuck),
  });
  await box.ok(['queue', 'rm', 'pine', promptId]);
  await until(async () => (await box.pine()).activity.message === null, 'the reason to go');
  expect(box.heard('pine')).toEqual([]);
});

test('a bug in serving the queue is let through, and gives up its place', async () => {
  const emitter = { on: () => undefined, records: {} };
  const bug = new TypeError('a bug');
  let hasLeft = false;
  const line = { join: () => ({ letNextIn: () => (hasLeft = true) }), awaitPlace: async () => undefined };
  const runner = new QueueRunner('pine', emitter, emitter, { whenReady: () => Promise.reject(bug) }, line);
  await expect(runner.serve('id')).rejects.toBe(bug);
  expect(hasLeft).toBe(true);
});
