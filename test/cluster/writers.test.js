import { expect, test } from 'vitest';
import { isAlive, signal, until } from '../support/processes.js';
import { resultOf, sha256 } from '../support/sandbox.js';
import { atEveryStep, caught } from '../support/steps.js';
import { operator, otherNode, useCluster, WRITES } from './support.js';

const nomad = useCluster();
const trapped = (box, words, nth, action) =>
  box.start(['--json', ...words], { trap: { at: WRITES, nth, action } });

/** False if the command has fewer steps. */
async function killAt(box, words, nth) {
  const handle = trapped(box, words, nth, 'SIGKILL');
  await handle.done;
  return handle.trapped() !== null;
}

/** Nomad's servers learn that a supervisor runs a moment after it does. */
const untilHealthy = (box) =>
  expect.poll(async () => (await box.ok(['doctor'])).findings, { timeout: 30_000 }).toEqual([]);

async function expectNothingLeft(box, name) {
  expect([box.alive(name), await box.jobs(name), await box.agent(name)]).toEqual([[], [], undefined]);
}

test('of publishers that race, exactly one wins, and its spec runs once', async () => {
  const box = operator(nomad);
  const race = async (round, over) => {
    const texts = Array.from({ length: 8 }, (_, index) =>
      box.spec('race', `description "${round} ${index}"`),
    );
    const results = await Promise.all(texts.map((text) => box.json(box.publishArgs(text, over))));
    expect(results.map(({ exit }) => exit).sort()).toEqual([0, 3, 3, 3, 3, 3, 3, 3]);
    const winner = texts[results.findIndex(({ exit }) => exit === 0)];
    expect((await box.ok(['agent', 'show', 'race'])).source).toBe(winner);
    return sha256(winner);
  };
  await race(2, await race(1));
  await box.launch('race');
  expect([box.launches('race').length, (await box.jobs('race')).length]).toEqual([1, 1]);
  await box.remove('race');
});

test('a runtime id that two racing publishers have both declared reaches neither agent', async () => {
  const box = operator(nomad);
  await box.running('a.c');
  const words = box.publishArgs(box.spec('a.b'));
  const slow = box.start(['--json', ...words], { trap: { at: '^PUT ', action: 'SIGSTOP' } });
  await caught(slow);
  await box.running('a', 'exec "b" { command "exec sleep 600" }');
  signal(slow.pid, 'SIGCONT');
  expect(resultOf(await slow.done).status).toBe('published');
  expect(await box.json(['restart', 'pool.a.b'])).toMatchObject({ code: 'ambiguous' });
  await box.ok(['restart', 'pool.a.c']);
  await box.remove('a', 'a.b', 'a.c');
});

test('a publish killed at any step can be repeated, and starts one task', async () => {
  const box = operator(nomad);
  await atEveryStep(5, async (nth) => {
    const words = box.publishArgs(box.spec(`p${nth}`));
    const wasKilled = await killAt(box, words, nth);
    const { node } = await box.ok(words);
    expect((await box.launch(`p${nth}`)).node).toBe(node);
    await untilHealthy(box);
    await box.remove(`p${nth}`);
    expect(box.launches(`p${nth}`)).toHaveLength(1);
    return wasKilled;
  });
});

test('a retire --unpublish killed at any step can be repeated word for word', async () => {
  const box = operator(nomad);
  await atEveryStep(8, async (nth) => {
    const { sha256: digest } = await box.running(`r${nth}`);
    const words = ['agent', 'retire', `r${nth}`, '--unpublish', '--expect-sha256', digest];
    const wasKilled = await killAt(box, words, nth);
    expect(['removed', 'unchanged']).toContain((await box.ok(words)).status);
    await expectNothingLeft(box, `r${nth}`);
    return wasKilled;
  });
});

test('a move killed at any step can be repeated, and loses no mail', async () => {
  const box = operator(nomad);
  let { node } = await box.running('mover');
  await atEveryStep(7, async (nth) => {
    await box.ok(['message', 'send', 'mover', '--as', 'ann', '-m', `letter ${nth}`]);
    node = otherNode(node);
    const words = ['agent', 'move', 'mover', '--to', node];
    const wasKilled = await killAt(box, words, nth);
    await box.ok(words);
    expect((await box.launch('mover', nth + 1)).node).toBe(node);
    expect([box.alive('mover').length, (await box.jobs('mover')).length]).toEqual([1, 1]);
    expect((await box.ok(['message', 'ls', 'mover'])).count).toBe(nth);
    return wasKilled;
  });
  await box.remove('mover');
});

test('a suspend or a resume killed at any step can be repeated', async () => {
  const box = operator(nomad);
  await box.running('napper');
  await atEveryStep(1, async (nth) => {
    const repeated = async (...words) => {
      const wasKilled = await killAt(box, words, nth);
      await box.ok(words);
      return wasKilled;
    };
    const wasSuspendKilled = await repeated('agent', 'suspend', 'napper', '--reason', 'later');
    await until(() => box.alive('napper').length === 0, 'the suspension');
    const wasResumeKilled = await repeated('agent', 'resume', 'napper');
    await box.launch('napper', nth + 1);
    expect([box.alive('napper').length, (await box.jobs('napper')).length]).toEqual([1, 1]);
    return wasSuspendKilled || wasResumeKilled;
  });
  await box.remove('napper');
});

test('an apply killed at any step can be repeated, and starts one task', async () => {
  const box = operator(nomad);
  await atEveryStep(5, async (nth) => {
    box.write(`new${nth}/agent.kdl`, box.spec(`n${nth}`));
    const words = ['apply', box.path(`new${nth}`), '--set', `new${nth}`];
    const wasKilled = await killAt(box, words, nth);
    await box.ok(words);
    await box.launch(`n${nth}`);
    await untilHealthy(box);
    await box.remove(`n${nth}`);
    expect(box.launches(`n${nth}`)).toHaveLength(1);
    return wasKilled;
  });
});

test('a prune killed at any step can be repeated', async () => {
  const box = operator(nomad);
  const apply = (folder, ...flags) => ['apply', box.path(folder), '--set', 'work', ...flags];
  box.write('empty/notes.md', '');
  await atEveryStep(8, async (nth) => {
    box.write('full/agent.kdl', box.spec(`a${nth}`));
    await box.ok(apply('full'));
    await box.launch(`a${nth}`);
    const words = apply('empty', '--prune', '--allow-empty');
    const wasKilled = await killAt(box, words, nth);
    await box.ok(words);
    await expectNothingLeft(box, `a${nth}`);
    return wasKilled;
  });
});

test('an unpublish paused at any step does no harm to a new agent of the same name', async () => {
  const box = operator(nomad);
  await box.running('reused');
  await atEveryStep(8, async (nth) => {
    const old = trapped(box, ['agent', 'retire', 'reused', '--unpublish'], nth, 'SIGSTOP');
    const step = await caught(old);
    await box.ok(['agent', 'retire', 'reused', '--unpublish']);
    const fresh = await box.running('reused');
    const jobs = await box.jobs('reused');

    signal(old.pid, 'SIGCONT');
    expect([0, 3], step?.label).toContain(resultOf(await old.done).exit);
    expect(await box.agent('reused')).toMatchObject({
      desiredState: 'running',
      actualState: 'running',
      problems: [],
    });
    expect([box.alive('reused'), await box.jobs('reused')]).toMatchObject([[{ pid: fresh.pid }], jobs]);
    return step;
  });
  await box.remove('reused');
});

test('an agent that is resumed between the proof and the commit is not removed', async () => {
  const box = operator(nomad);
  await box.running('back');
  const { sha256: digest } = await box.ok(['agent', 'retire', 'back', '--wait']);
  const words = ['--json', 'agent', 'unpublish', 'pool.back', '--expect-sha256', digest];
  const old = box.start(words, { trap: { at: '^PUT ', action: 'SIGSTOP' } });
  await caught(old);
  await box.ok(['agent', 'resume', 'back']);
  const { pid } = await box.launch('back', 2);
  signal(old.pid, 'SIGCONT');
  expect(resultOf(await old.done)).toMatchObject({ status: 'generation-conflict', exit: 3 });
  expect(isAlive(pid)).toBe(true);
  await box.remove('back');
});

test('a publisher paused at any step starts nothing after the unpublish', async () => {
  const box = operator(nomad);
  // From the step after its variable is written.
  await atEveryStep(3, async (nth) => {
    const name = `late${nth}`;
    const old = trapped(box, box.publishArgs(box.spec(name)), nth + 2, 'SIGSTOP');
    const step = await caught(old);
    await box.remove(name);
    const launches = box.launches(name).length;
    signal(old.pid, 'SIGCONT');
    expect(resultOf(await old.done).status).toBe('published');
    await expectNothingLeft(box, name);
    expect(box.launches(name)).toHaveLength(launches);
    return step;
  });
});

test('a call that brings an old version to the node does not bring the agent back', async () => {
  const box = operator(nomad);
  await box.running('stale');
  const old = box.start(['--json', 'restart', 'stale'], { trap: { at: '/exec', action: 'SIGSTOP' } });
  await caught(old);
  await box.ok(['agent', 'retire', 'stale', '--wait']);
  signal(old.pid, 'SIGCONT');
  expect(resultOf(await old.done)).toMatchObject({ code: 'not-running' });
  await box.remove('stale');
  expect(box.launches('stale')).toHaveLength(1);
});
