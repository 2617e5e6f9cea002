import { describe, expect, test } from 'vitest';
import { until } from '../support/processes.js';
import { ageToEarlierBoot } from '../support/scenes.js';
import { PROGRAMS, rig } from './support/rig.js';

describe.each(PROGRAMS)('%s', (program) => {
  const call = (job) => [program === 'claude' ? '-p' : 'exec', job];

  test.each([
    ['do the job', 'finished'],
    ['FAIL at the job', 'parked'],
  ])('the one-shot call %j runs once, is then %s, and runs again when it is named', async (job, code) => {
    const box = await rig(program);
    await box.trustRepo();
    box.runWith('pine', call(job));
    const held = () => box.untilRow('dev3.pine', ({ hold }) => hold?.code === code);
    // It exits with 1 while a task is parked.
    const pass = () => box.json(['up', '--once']);
    const supervisor = await box.supervise();
    await held();
    const once = box.prompts();
    expect(once).toContain(job);

    await supervisor.stop('SIGKILL');
    await pass();
    for (const order of ['suspend', 'resume']) {
      await box.ok(['agent', order, 'pine']);
      await pass();
    }
    await box.json(['restart', '--all']);
    await box.untilNoKeeper();
    ageToEarlierBoot(box.record('dev3.pine'));
    await pass();
    await held();
    expect(box.prompts()).toEqual(once);

    await box.json(['restart', 'pine']);
    await until(() => box.prompts().length > once.length);
  });

  test('with a restart in its spec, it runs again', async () => {
    const box = await rig(program);
    await box.trustRepo();
    box.runWith('pine', call('do the job'), 'restart { delay "100ms" }');
    await box.supervise();
    await until(() => box.prompts().length >= 2);
    expect(box.prompts().slice(0, 2)).toEqual(['do the job', 'do the job']);
  });
});
