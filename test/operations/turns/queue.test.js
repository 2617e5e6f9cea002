import fs from 'node:fs';
import { expect, test } from 'vitest';
import * as library from '../../../dist/index.js';
import { until } from '../../support/processes.js';
import { ageToEarlierBoot, failure, kill } from '../../support/scenes.js';
import { LISTENS } from '../mail/support.js';
import { listener } from './support.js';

test('queued prompts wait for a launch, and go in order, before a prompt that comes later', async () => {
  const box = listener();
  expect(await box.ok(['prompt', 'pine', 'one', '--queue'])).toMatchObject({
    status: 'queued',
    typed: false,
    ahead: 0,
  });
  const [dropped, last] = [await box.queue('dropped'), await box.queue('two')];
  expect(await box.outcome(last)).toMatchObject(failure('not-running'));
  expect(await box.ok(['queue', 'rm', 'pine', dropped])).toMatchObject({ promptIds: [dropped] });
  expect(await box.waiting()).toEqual(['one', 'two']);

  box.hold();
  await box.upOnce();
  await box.untilHeard('pine', 1);
  await box.queue('three');
  const direct = box.json(['prompt', 'pine', 'four', '--wait']);
  expect(await box.pine()).toMatchObject({
    lastTurn: { prompt: 'one', outcome: null },
    queue: { waiting: 2 },
  });
  box.release();
  const { promptId } = await direct;
  expect(box.heard('pine')).toEqual(['one', 'two', 'three', 'four']);
  expect((await box.pine()).lastTurn).toMatchObject({
    promptId,
    outcome: 'done',
    endedAt: expect.any(String),
  });
  expect(await box.outcome(last)).toMatchObject({ status: 'done', exit: 0, typed: true });
  expect(await box.outcome(dropped)).toMatchObject({
    status: 'failed',
    outcome: 'removed',
    typed: false,
    exit: 1,
  });
  expect(await box.json(['queue', 'rm', 'pine', last])).toMatchObject(failure('in-use'));
  expect(await box.outcome('0123456789ab')).toMatchObject(failure('not-found'));
});

test.each([
  ['its program', (box) => kill(box.pids('pine').at(-1))],
  ['its keeper', (box) => kill(box.keepers('pty')[0])],
  [
    'the machine',
    async (box) => {
      await kill(box.keepers('pty')[0]);
      await kill(box.pids('pine').at(-1));
      ageToEarlierBoot(box.record('dev3.pine'));
    },
  ],
])('when %s goes down in a turn, that needs a person, and nothing is typed twice', async (_, strike) => {
  const box = listener();
  box.hold();
  const [first, second] = [await box.queue('one'), await box.queue('two')];
  await box.upOnce('--agent', 'pine');
  await box.untilHeard('pine', 1);
  await box.ok(['wait', 'pine', '--until', 'working']);
  await strike(box);
  box.release();
  const cutShort = { status: 'failed', outcome: 'interrupted', typed: true, exit: 1 };
  expect(await box.outcome(first)).toMatchObject(cutShort);
  expect(await box.outcome(second)).toMatchObject({ status: 'blocked', typed: false, exit: 5 });

  await box.supervise();
  await box.ok(['wait', 'pine', '--until', 'idle']);
  expect(await box.outcome(first)).toMatchObject(cutShort);
  expect(await box.pine()).toMatchObject({
    state: 'interrupted',
    lastTurn: { promptId: first, outcome: 'interrupted' },
    queue: { waiting: 1, paused: expect.stringContaining('cut short') },
  });
  // A person's own prompt goes, and leaves the queue as it is.
  await box.ok(['prompt', 'pine', 'look', '--wait']);
  expect((await box.pine()).state).toBe('paused');
  expect((await box.ok(['queue', 'resume', 'pine'])).status).toBe('resumed');
  expect((await box.outcome(second)).status).toBe('done');
  expect([box.heard('pine'), (await box.pine()).state]).toEqual([['one', 'look', 'two'], 'done']);
});

test('a queued prompt that fails holds back even those that are queued afterwards', async () => {
  const box = listener();
  await box.supervise();
  expect((await box.outcome(await box.queue('crash'))).status).toBe('failed');
  expect((await box.ok(['prompt', 'pine', 'next', '--queue'])).paused).toEqual(expect.any(String));
  await box.ok(['queue', 'rm', 'pine', '--all']);
  expect((await box.outcome(await box.queue('anew'))).status).toBe('done');
  expect(box.heard('pine')).toEqual(['crash', 'anew']);
});

test("a person's draft that holds up the queue needs a person, and is left alone", async () => {
  const box = listener();
  await box.upOnce();
  await box.ok(['wait', 'pine', '--until', 'idle']);
  await box.ok(['send', 'pine', 'half']);
  const promptId = await box.queue('mine');
  expect(await box.outcome(promptId)).toMatchObject({ status: 'blocked', activity: { kind: 'draft' } });
  expect((await box.pine()).state).toBe('blocked');
  await box.ok(['send', 'pine', '--key', 'enter']);
  expect(await box.untilHeard('pine', 2)).toEqual(['half', 'mine']);
});

test('prompts are private and bounded, and what could never be typed is refused at once', async () => {
  const box = listener();
  const site = { catalog: box.catalog, host: 'dev3', id: 'pine' };
  const queue = (text) => library.prompt({ ...site, text, queue: true });
  expect(await queue('!rm -r .')).toMatchObject({ code: 'usage', typed: false });
  const { promptId: oldest } = await queue('the oldest');
  for (let round = 0; round < 3; round += 1) {
    await library.removeFromQueue({ ...site, all: true });
    for (let count = 0; count < 100; count += 1)
      expect((await queue(`prompt ${count}`)).status).toBe('queued');
  }
  expect(await queue('one too many')).toMatchObject({ code: 'too-large', typed: false });
  expect(await box.outcome(oldest)).toMatchObject(failure('not-found'));
  expect(box.promptFiles()).toHaveLength(300);
  const paths = ['', ...box.promptFiles()].map((name) => box.hostPath('prompts/pine/agent', name));
  expect(paths.filter((path) => fs.statSync(path).mode & 0o077)).toEqual([]);
});

test.each([
  ['an editor', (box) => box.declare('pine', LISTENS)],
  ['a publisher', (box) => box.ok(['agent', 'publish', '--spec', box.path('pine.kdl'), '--expect-absent'])],
])('a name that %s brings back inherits no prompt', async (_, bringBack) => {
  const box = listener();
  box.write('pine.kdl', box.read(box.seat('pine', 'agent.kdl')));
  await box.upOnce('--agent', 'oak');
  const old = await box.queue('drop the old database');
  await box.ok(['agent', 'retire', 'pine']);
  expect(await box.json(['prompt', 'pine', 'more', '--queue'])).toMatchObject(failure('retired'));
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  await bringBack(box);
  expect(await box.pine()).toMatchObject({ lastTurn: null, queue: { waiting: 0 } });
  await box.upOnce();
  expect((await box.outcome(await box.queue('new'))).status).toBe('done');
  expect([box.heard('pine'), (await box.outcome(old)).code]).toEqual([['new'], 'not-found']);
});

test('a turn that nobody prompted through tenure also shows as cut short, and mail does not hide that', async () => {
  const box = listener();
  box.declare('pine', LISTENS, 'ding', 'restart { delay "0s" }');
  box.hold();
  await box.supervise();
  await box.ok(['wait', 'pine', '--until', 'idle']);
  await box.ok(['send', 'pine', 'by hand', '--key', 'enter']);
  await until(async () => (await box.pine()).lastTurn);
  await kill(box.keepers('pty')[0]);
  await until(async () => (await box.pine()).state === 'interrupted');
  box.release();
  await box.mail('oak', 'pine');
  await box.untilHeard('pine', 2);
  await box.ok(['wait', 'pine', '--until', 'done']);
  expect((await box.pine()).state).toBe('interrupted');
  expect((await box.pine()).lastTurn).toMatchObject({ promptId: null, outcome: 'interrupted' });
});
