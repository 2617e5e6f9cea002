import fs from 'node:fs';
import { expect, test } from 'vitest';
import { project, sleeper, WAITS } from '../operations/work/project.js';
import { isAlive, until } from '../support/processes.js';
import { atEveryStep, caught, expireLock } from '../support/steps.js';

/** Each program that may write, and each change to a file of the worktree's or the catalog's. */
const STEPS = '^spawn /bin/sh |^(rename|unlink|rmdir|rm) .*(worktrees|discarded|agent.kdl|/ports/)';

async function stampedProject() {
  const box = await project();
  await box.upOnce();
  return box;
}

/** An agent that has a worktree and no process, which makes a round quick. */
async function worker(box, name, ...nodes) {
  box.declare(name, box.worktree(), sleeper, ...nodes);
  await box.ok(['up', '--materialize-only', '--agent', name]);
  await box.commit(name, `${name}.txt`);
  await box.in(name, `echo staged > ${name}.new; git add ${name}.new; echo more >> ${name}.new`);
}

async function killedAt(box, nth, words) {
  const handle = box.start(words, { trap: { at: STEPS, nth, action: 'SIGKILL' } });
  const step = await caught(handle);
  await handle.done;
  expireLock(box);
  return step;
}

test('a merge that is killed at any step loses nothing, and a repeat merges once', async () => {
  const box = await stampedProject();
  await atEveryStep(15, async (nth) => {
    const name = `a${nth}`;
    await worker(box, name, 'check "true"');
    await box.commit('app', `main${nth}.txt`);
    const step = await killedAt(box, nth, ['merge', name, '--commit', 'rest']);
    expect(box.read(box.tree(name, `${name}.new`)), step?.label).toBe('staged\nmore\n');

    await box.ok(['merge', name, '--commit', 'rest']);
    const merged = await box.in('app', `git status --porcelain; git log -3 --format=%s; cat ${name}.new`);
    expect(merged, step?.label).toBe(`rest\n${name}.txt\nmain${nth}.txt\nstaged\nmore`);
    expect(await box.in(name, 'git status --porcelain; git rev-list main...HEAD')).toBe('');
    return step;
  });
});

test('after a kill at any step of a merge whose check fails, a repeat puts everything back', async () => {
  const box = await stampedProject();
  await worker(box, 'pine', 'check "false"');
  await box.commit('app', 'c.txt');
  const states = () => Promise.all(['app', 'pine'].map(box.stateOf));
  const before = await states();
  await atEveryStep(15, async (nth) => {
    const step = await killedAt(box, nth, ['merge', 'pine', '--commit', 'rest']);
    expect(await box.json(['merge', 'pine', '--commit', 'rest'])).toMatchObject({ reason: 'check-failed' });
    expect(await states(), step?.label).toEqual(before);
    return step;
  });
});

// In three parts, which keeps each well within the time that a test may take.
test.each([0, 1, 2])(
  'an rm that is killed at any step can be repeated, leaves nothing, and has saved the work (%i)',
  async (part) => {
    const box = await stampedProject();
    const before = await box.listed();
    await atEveryStep(5, async (round) => {
      const nth = 3 * round - part;
      const name = `a${nth}`;
      await worker(box, name, 'port "PORT"', 'teardown "touch $TENURE_SEAT/torn"');
      const work = await box.stateOf(name);
      const step = await killedAt(box, nth, ['rm', name, '--discard']);
      await box.ok(['rm', name, '--discard']);
      expect(await box.listed(), step?.label).toEqual(before);
      expect(
        [fs.readdirSync(box.hostPath('worktrees')), box.read(box.seat(name, 'torn'))],
        step?.label,
      ).toEqual([[], '']);

      await box.sh(`set -- ${box.hostPath('discarded')}/${name}-*; sh $1/restore.sh`);
      expect(await box.stateOf(name), step?.label).toEqual(work);
      await box.in(
        'app',
        `git worktree remove --force ${box.tree(name)}; git branch -qD ${name}; rmdir ../app.worktrees`,
      );
      return step;
    });
  },
);

test.each([
  ['check', ['merge', 'pine', '--commit', 'rest'], 'merged'],
  ['teardown', ['rm', 'pine', '--discard'], 'removed'],
])('a %s ends with the command that ran it, even at a SIGKILL', async (node, words, status) => {
  const box = await stampedProject();
  await worker(box, 'pine', `${node} "trap '' TERM; ${WAITS}"`);
  const command = box.start(words);
  const pid = await box.pid('pine', 'waits');
  await command.stop('SIGKILL');
  await until(() => !isAlive(pid));
  box.write(box.seat('pine', 'go'), '');
  expect(await box.ok(words)).toMatchObject({ status });
});
