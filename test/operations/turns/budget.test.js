import { expect, test } from 'vitest';
import { judgeBudget } from '../../../src/runtime/budget/standing.js';
import { until } from '../../support/processes.js';
import { sandbox } from '../../support/sandbox.js';
import { LISTENS } from '../mail/support.js';
import { listener } from './support.js';

const BUDGET = 'budget { tokens 1000 }';

test('there is room again when enough of the oldest responses have left the window', () => {
  const responses = [1000, 2000, 3000].map((atMs) => ({ atMs, tokens: 50 }));
  const judge = (perMs, nowMs, unknown = null) =>
    judgeBudget({ tokens: 100, perMs }, { responses, unknown }, nowMs);
  expect(judge(5000, 4000)).toMatchObject({ spent: 150, isOver: true, roomAt: new Date(7000).toISOString() });
  expect(judge(5000, 6999)).toMatchObject({ spent: 100, isOver: true });
  expect(judge(5000, 7000)).toMatchObject({ spent: 50, isOver: false, message: null });
  expect(judge(null, 1e12)).toMatchObject({ spent: 150, isOver: true, roomAt: null });
  expect(judge(5000, 1e12, 'a read failed')).toMatchObject({ spent: null, isOver: true });
});

test.each([
  ['a program without an adapter', 'argv "sleep" "600"'],
  ['a one-shot call', 'argv "claude" "-p" "hello"'],
])('a budget on %s holds the launch, and validate and doctor say so', async (_, program) => {
  const box = sandbox();
  box.write('bin/claude', '#!/bin/sh\necho --resume\n', 0o755);
  box.declare('pine', program, BUDGET);
  const unmeasurable = expect.objectContaining({ code: 'unmeasurable-budget' });
  expect((await box.json(['validate'])).issues).toContainEqual(unmeasurable);
  expect((await box.json(['doctor'])).findings).toContainEqual(unmeasurable);
  await box.run(['up', '--once']);
  expect((await box.json(['tasks'])).tasks).toMatchObject([
    { hold: unmeasurable, runtime: { state: 'absent' } },
  ]);
  expect(await box.json(['prompt', 'pine', 'hi', '--queue'])).toMatchObject({
    code: 'over-budget',
    typed: false,
  });
});

test('a running program whose new budget cannot be measured gets no prompt, and is stopped if it works on', async () => {
  const box = listener();
  box.hold();
  await box.upOnce();
  const { promptId } = await box.ok(['prompt', 'pine', 'first']);
  await box.queue('second');
  box.declare('pine', LISTENS, BUDGET);
  await box.run(['up', '--once']);
  await until(async () => (await box.pine()).actualState === 'stopped');
  expect(await box.outcome(promptId)).toMatchObject({
    outcome: 'interrupted',
    message: expect.stringContaining('budget cannot be measured'),
  });
  expect(await box.waiting()).toEqual(['second']);
});
