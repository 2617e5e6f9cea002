// The keeper is killed, or its disk fails, at each step by which it records a queued prompt.
import { expect, test } from 'vitest';
import { listener } from '../operations/turns/support.js';
import { until } from '../support/processes.js';

const STEP = '^(rename|unlink|symlink|fsync|open)\\S* .*/prompts/';

async function queueTwo(trap) {
  const box = listener();
  const ids = [await box.queue('one'), await box.queue('two')];
  const launch = box.start(['up', '--once', '--agent', 'pine'], {
    trap: { at: STEP, inKeeper: true, ...trap },
  });
  await launch.done;
  return { box, ids, launch };
}

test.each(['SIGKILL', 'ENOSPC'])(
  'after %s at any step, a queued prompt is typed at most once, and none is lost in silence',
  async (action) => {
    const counted = await queueTwo({ action: 'note' });
    await counted.box.outcome(counted.ids[1]);
    const steps = counted.launch.steps().length / 2;
    expect(steps).toBeGreaterThan(5);

    for (let nth = 1; nth <= steps; nth += 1) {
      const { box, ids, launch } = await queueTwo({ action, nth });
      const { label } = await until(launch.trapped);
      if (action === 'SIGKILL') await until(() => box.keepers('pty').length === 0);
      await box.supervise();
      const first = await box.outcome(ids[0]);
      await box.ok(['queue', 'resume', 'pine']);
      expect((await box.outcome(ids[1])).status, label).toBe('done');
      const possible = first.status === 'done' ? [['one', 'two']] : [['one', 'two'], ['two']];
      expect(possible, label).toContainEqual(box.heard('pine'));
      if (action === 'ENOSPC') expect(first.status, label).toBe('done');
      else expect(['done', 'interrupted', 'unknown'], label).toContain(first.outcome);
      await box.destroy();
    }
  },
);
