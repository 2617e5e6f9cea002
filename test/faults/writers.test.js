import fs from 'node:fs';
import { expect, test } from 'vitest';
import { publish, unpublish } from '../../dist/index.js';
import { takenSpecName } from '../../src/catalog/taken-spec.js';
import { signal, until } from '../support/processes.js';
import { resultOf, sandbox, sha256, snapshot, spec, task } from '../support/sandbox.js';
import { RETIRED, retiredAgent } from '../support/scenes.js';
import { atEveryStep, caught, expireLock, stepsOf } from '../support/steps.js';

const version = (name, ...nodes) => spec('pine', task('exec'), `name "${name}"`, ...nodes);
const [OLD, OURS, THEIRS] = ['old', 'ours', 'theirs'].map((name) => version(name));
const at = stepsOf('pine');
const onDisk = (box) => box.read(box.seat('pine', 'agent.kdl'));
const save = (box, text) => box.write(box.seat('pine', 'agent.kdl'), text);
const swap = (box, text) => publish({ catalog: box.catalog, spec: text, expectSha256: sha256(OLD) });
const startSwap = (box, input, trap) =>
  box.start(
    ['agent', 'publish', '--spec', '-', '--expect-sha256', sha256(OLD), '--lock-timeout', '5m', '--json'],
    { input, trap },
  );
const startUnpublish = (box, digest, trap) =>
  box.start(['agent', 'unpublish', 'dev3.pine', '--expect-sha256', digest, '--json'], { trap });

test('a publish killed at any step leaves a whole spec, and can be repeated', async () => {
  const box = sandbox();
  await atEveryStep(10, async (nth) => {
    save(box, OLD);
    const step = await caught(startSwap(box, OURS, { at, nth, action: 'SIGKILL' }));
    expect([OLD, OURS], step?.label).toContain(onDisk(box));
    expireLock(box);
    expect(['published', 'unchanged']).toContain((await swap(box, OURS)).status);
    expect([onDisk(box), fs.readdirSync(box.seat('pine'))]).toEqual([OURS, ['agent.kdl']]);
    return step;
  });
  expect(fs.readdirSync(box.path('catalog/.tenure/txn'))).toEqual([]);
});

test('a publish paused at any step past the expiry of its lock loses no update', async () => {
  const box = sandbox();
  await atEveryStep(10, async (nth) => {
    save(box, OLD);
    const paused = startSwap(box, OURS, { at, nth, action: 'SIGSTOP' });
    const step = await caught(paused);
    expireLock(box);
    const theirs = await swap(box, THEIRS);
    signal(paused.pid, 'SIGCONT');
    const ours = resultOf(await paused.done);
    expect([ours.status, theirs.status].sort(), step?.label).toEqual(['generation-conflict', 'published']);
    expect(onDisk(box)).toBe(ours.status === 'published' ? OURS : THEIRS);
    return step;
  });
});

test.each(['SIGKILL', 'SIGSTOP'])(
  'of 20 publishers that race after the lock holder got %s, exactly one wins',
  async (action) => {
    const box = sandbox();
    save(box, OLD);
    const holder = startSwap(box, OURS, { at: '^rename .*agent.kdl$', action });
    await caught(holder);
    const texts = Array.from({ length: 20 }, (_, index) => version(`racer ${index}`));
    const results = await Promise.all(texts.map(async (text) => resultOf(await startSwap(box, text).done)));
    signal(holder.pid, 'SIGCONT');
    expect((await holder.done).code).toBe(action === 'SIGKILL' ? null : 3);
    expect(results.map(({ exit }) => exit).sort()).toEqual([0, ...Array(19).fill(3)]);
    expect(onDisk(box)).toBe(texts[results.findIndex(({ status }) => status === 'published')]);
  },
);

test('an unpublish killed at any step changes nothing in the seat but agent.kdl, and can be repeated', async () => {
  const { box } = await retiredAgent();
  const retired = version('old', RETIRED);
  box.write(box.seat('pine', 'status'), 'offline\n');
  box.write(box.seat('pine', 'resources/deep/notes'), 'kept', 0o600);
  const rest = () => snapshot(box.seat('pine'), (path) => path === 'agent.kdl');
  const before = rest();
  await atEveryStep(12, async (nth) => {
    save(box, retired);
    const step = await caught(startUnpublish(box, sha256(retired), { at, nth, action: 'SIGKILL' }));
    expect([retired, undefined], step?.label).toContain(onDisk(box));
    expect(rest()).toEqual(before);
    expireLock(box);
    const expected = onDisk(box) ? 'removed' : 'unchanged';
    expect(
      (await unpublish({ catalog: box.catalog, id: 'dev3.pine', expectSha256: sha256(retired) })).status,
    ).toBe(expected);
    expect(snapshot(box.seat('pine'))).toEqual(before);
    return step;
  });
});

test('what an editor saves at any step of an unpublish is never deleted', async () => {
  const { box } = await retiredAgent();
  const retired = version('old', RETIRED);
  await atEveryStep(12, async (nth) => {
    save(box, retired);
    const paused = startUnpublish(box, sha256(retired), { at, nth, action: 'SIGSTOP' });
    const step = await caught(paused);
    const wasStillThere = onDisk(box) !== undefined;
    save(box, THEIRS);
    signal(paused.pid, 'SIGCONT');
    expect(resultOf(await paused.done).status, step?.label).toBe(
      wasStillThere ? 'generation-conflict' : 'removed',
    );
    expect(onDisk(box)).toBe(THEIRS);
    return step;
  });
});

/** As an unpublish leaves things if it dies right after taking a file that an editor had just saved. */
async function deadUnpublish() {
  const { box, digest } = await retiredAgent();
  const path = box.seat('pine', 'agent.kdl');
  box.write(`catalog/.tenure/txn/dead/${takenSpecName(box.catalog, path, digest)}`, THEIRS);
  fs.rmSync(path);
  return { box, digest };
}

test('the next writer, or the supervisor, puts back what a dead unpublish took', async () => {
  const { box, digest } = await deadUnpublish();
  expect(await box.unpublish('pine', digest)).toMatchObject({
    status: 'generation-conflict',
    actualSha256: sha256(THEIRS),
  });

  const { box: supervised } = await deadUnpublish();
  await supervised.supervise();
  await supervised.pid('pine');
  expect(onDisk(supervised)).toBe(THEIRS);
});

test('if the seat is filled again, what was taken is set aside and doctor says so', async () => {
  const { box } = await deadUnpublish();
  save(box, OLD);
  await swap(box, OURS);
  const finding = (await box.json(['doctor'])).findings.find(({ code }) => code === 'set-aside');
  expect([onDisk(box), box.read(finding.message.split(' ')[0])]).toEqual([OURS, THEIRS]);
});

test('an edit that is saved while retire works is kept', async () => {
  const box = sandbox();
  save(box, OLD);
  const paused = box.start(['agent', 'retire', 'pine'], { trap: { at: '^fsync ', action: 'SIGSTOP' } });
  await until(paused.trapped);
  save(box, THEIRS);
  signal(paused.pid, 'SIGCONT');
  expect((await paused.done).code).toBe(0);
  expect(onDisk(box).replace(`  ${RETIRED}\n`, '')).toBe(THEIRS);
});
