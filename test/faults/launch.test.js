import { describe, expect, test } from 'vitest';
import { retire } from '../../dist/index.js';
import { isAlive, processesIn, signal, until } from '../support/processes.js';
import { KINDS, sandbox, task } from '../support/sandbox.js';
import { kill, runningAgent } from '../support/scenes.js';
import { atEveryStep, caught, stepsOf } from '../support/steps.js';

// Reading the child's start time is the first step after the spawn.
const at = `${stepsOf('pine')}|^open /proc/\\d+/stat`;
const retireAndUnpublish = (box, timeoutMs) =>
  retire({ catalog: box.catalog, id: 'dev3.pine', unpublish: true, timeoutMs });

/** Nothing but `up --once` is needed to get the task running, once. */
async function expectToConverge(box) {
  const pid = await until(async () => {
    await box.json(['up', '--once']);
    const { runtime } = await box.row('dev3.pine.main');
    return runtime.state === 'running' && runtime.pid;
  });
  await until(() => box.pids('pine').includes(pid));
  expect(box.pids('pine').filter(isAlive)).toEqual([pid]);
}

describe.each(KINDS)('%s', (kind) => {
  test('a keeper killed at any step of a launch leaves no twin and needs no repair', async () => {
    await atEveryStep(8, async (nth) => {
      const box = sandbox();
      box.declare('pine', task(kind));
      const up = box.start(['up', '--once'], { trap: { at, nth, action: 'SIGKILL', inKeeper: true } });
      await up.done;
      const step = up.trapped();
      await expectToConverge(box);
      await box.destroy();
      return step;
    });
  });

  test('a keeper paused at any step of a launch starts nothing after unpublish', async () => {
    const answers = new Set();
    await atEveryStep(8, async (nth) => {
      const box = sandbox();
      box.declare('pine', task(kind));
      const up = box.start(['up', '--once'], { trap: { at, nth, action: 'SIGSTOP', inKeeper: true } });
      const step = await caught(up);
      if (!step) return null;
      signal(up.pid, 'SIGSTOP');
      const whilePaused = await retireAndUnpublish(box, 0);
      const reported = box.pids('pine');
      answers.add(whilePaused.status);
      await up.stop('SIGKILL');
      signal(step.pid, 'SIGCONT');

      if (whilePaused.status !== 'removed') expect((await retireAndUnpublish(box)).status).toBe('removed');
      // The keeper stays for as long as it has a task, so its exit settles whether one was started.
      await until(() => processesIn(box.root).length === 0 || box.pids('pine').some(isAlive));
      expect(box.pids('pine').filter(isAlive), step.label).toEqual([]);
      if (whilePaused.status === 'removed') expect(box.pids('pine')).toEqual(reported);
      await box.destroy();
      return step;
    });
    expect([...answers].sort()).toEqual(['removed', 'retirement-pending']);
  });

  test("a keeper's last write, made after the name was published anew, touches nothing", async () => {
    const box = sandbox();
    box.declare('pine', task(kind));
    const up = box.start(['up', '--once'], {
      trap: { at: '^open .*/tasks/.*jsonl', nth: 2, action: 'SIGSTOP', inKeeper: true },
    });
    await up.done;
    await box.pid('pine');
    expect((await retireAndUnpublish(box)).status).toBe('removed');
    const { pid: oldKeeper } = await until(up.trapped);

    box.declare('pine', task(kind));
    await box.upOnce();
    const pid = await box.pid('pine', 'main', 2);
    const record = box.read(box.record('dev3.pine.main'));
    await kill(oldKeeper, 'SIGCONT');
    expect(box.read(box.record('dev3.pine.main'))).toBe(record);
    expect((await box.ok(['tasks'])).tasks).toMatchObject([
      { restarts: 0, runtime: { state: 'running', pid } },
    ]);
  });
});

test('a supervisor killed at any step of a restart counts it once', async () => {
  const { box } = await runningAgent('exec');
  box.declare('pine', task('exec'), 'restart { attempts 1000 }');
  await atEveryStep(8, async (nth) => {
    await kill(box.pids('pine').at(-1));
    await box.untilRow('dev3.pine.main', 'exited');
    const up = box.start(['up', '--once'], {
      trap: { at: stepsOf('pine'), nth, action: 'SIGKILL' },
    });
    await up.done;
    await expectToConverge(box);
    expect([(await box.row('dev3.pine.main')).restarts, box.pids('pine').length]).toEqual([nth, nth + 1]);
    return up.trapped();
  });
});

test('reconcilers that race start a runtime id once, whichever backend they ask', async () => {
  const box = sandbox();
  const paused = [];
  for (const kind of [...KINDS, ...KINDS]) {
    box.declare('pine', task(kind));
    paused.push(box.start(['up', '--once'], { trap: { at: '^open .*keepers.log', action: 'SIGSTOP' } }));
    await until(paused.at(-1).trapped);
  }
  for (const { pid } of paused) signal(pid, 'SIGCONT');
  await Promise.all(paused.map(({ done }) => done));
  await expectToConverge(box);
  expect(box.pids('pine')).toHaveLength(1);
});

test('a keeper retries a line that it could not write', async () => {
  const box = sandbox();
  box.declare('pine', task('exec', 'main', 'exit 4'));
  await box.ok(['up', '--once'], {
    trap: { at: '^writeFile .*/tasks/.*jsonl', action: 'ENOSPC', inKeeper: true },
  });
  expect((await box.untilRow('dev3.pine.main', 'exited')).runtime.exitCode).toBe(4);
  expect(box.read(box.record('dev3.pine.main'))).toContain('"started"');
});

test('an exit that is recorded between the read of its record and the scan is not lost', async () => {
  const { box, pid } = await runningAgent('exec');
  const up = box.start(['up', '--once'], { trap: { at: '^readdir /proc$', action: 'SIGSTOP' } });
  await until(up.trapped);
  await kill(pid);
  await box.untilNoKeeper();
  signal(up.pid, 'SIGCONT');
  await up.done;
  expect(await box.row('dev3.pine.main')).toMatchObject({ restarts: 1, lastExit: { signal: 'SIGKILL' } });
});
