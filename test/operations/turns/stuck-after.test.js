import fs from 'node:fs';
import { expect, test } from 'vitest';
import { LISTENS } from '../mail/support.js';
import { listener } from './support.js';

test('a silent turn of a program without an adapter is stuck once the spec says so, and loses no prompt', async () => {
  const box = listener();
  box.hold();
  await box.upOnce();
  const { promptId } = await box.ok(['prompt', 'pine', 'first']);
  const queued = await box.queue('second');
  box.declare('pine', LISTENS, 'restart { delay "0s" }', 'stuck-after "1s"');
  await box.upOnce();
  const stuck = { state: 'blocked', kind: 'stuck', message: expect.stringContaining('no new output') };
  expect(await box.outcome(promptId)).toMatchObject({ status: 'blocked', activity: stuck });
  expect(await box.pine()).toMatchObject({ state: 'blocked', problems: [], queue: { waiting: 1 } });

  box.declare('pine', LISTENS, 'restart { delay "0s" }');
  await box.upOnce();
  await box.ok(['wait', 'pine', '--until', 'working']);
  box.release();
  expect(await box.outcome(queued)).toMatchObject({ status: 'done' });
  expect(fs.readFileSync(box.seat('pine', 'heard'), 'utf8')).toBe('first\nsecond\n');
});
