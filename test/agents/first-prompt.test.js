import { describe, expect, test } from 'vitest';
import { processesIn, signal, until } from '../support/processes.js';
import { PROGRAMS, rig } from './support/rig.js';

const killAll = (box) => until(() => processesIn(box.root).map((pid) => signal(pid, 'SIGKILL')).length === 0);
const timesGiven = (box, text) => box.prompts().filter((prompt) => prompt === text).length;

describe.each(PROGRAMS)('%s', (program) => {
  const FORMS = {
    argv: (text) => [`argv "${program}" "${text}"`],
    command: (text) => [`command "${program} '${text}' --model 'some model'"`],
    compound: (text) => [`command "cd . && env A=b ${program} '${text}'"`],
    wrapper: (text) => [`argv "wrapper" "${text}"`, `adapter "${program}"`],
  };

  test.each(Object.keys(FORMS))(
    'a first prompt in the form %s is given once for each conversation',
    async (form) => {
      const box = await rig(program);
      const job = 'deploy MARK-job';
      box.write('bin/wrapper', `#!/bin/sh\n${program} "$@"\n`, 0o755);
      await box.trustRepo();
      box.declareInRepo('pine', ...FORMS[form](job));
      await box.supervise();
      await box.untilPrompted(job);
      await box.answer('pine', 'hello');
      for (const pid of (await box.task('pine')).pids) signal(pid, 'SIGKILL');
      expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-job]');
      await box.ok(['restart', 'pine']);
      expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-job]');
      expect(timesGiven(box, job)).toBe(1);

      await box.ok(['restart', 'pine', '--fresh']);
      await until(() => timesGiven(box, job) === 2, 'a new conversation to get it too');
    },
  );

  test('it is not given again after everything was killed in its turn, but an edited one is given', async () => {
    const box = await rig(program);
    const job = `HOLD ${box.path('go')}`;
    await box.trustRepo();
    box.runWith('pine', [job]);
    await box.upOnce();
    await box.untilPrompted(job);
    await until(async () => (await box.json(['transcript', 'pine'])).entries?.length > 0);
    await killAll(box);
    box.write('go', '');
    await box.supervise();
    await box.answer('pine', 'MARK-same');
    expect(timesGiven(box, job)).toBe(1);

    box.runWith('pine', ['another job']);
    await box.ok(['restart', 'pine']);
    await box.untilPrompted('another job');
    await box.answer('pine', 'hello');
    await box.ok(['restart', 'pine']);
    expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-same]');
    expect(timesGiven(box, 'another job')).toBe(1);
  });

  test.each(['before it is sent', 'as it reaches the model'])(
    'after a crash %s, the conversation has it exactly once',
    async (moment) => {
      const box = await rig(program);
      const job = `HOLD ${box.path('go')}`;
      const isEarly = moment === 'before it is sent';
      if (!isEarly) await box.trustRepo();
      box.runWith('pine', [job]);
      await box.upOnce();
      // The trust dialog keeps it from being sent.
      await (isEarly ? box.reach('pine', 'blocked') : box.untilPrompted(job));
      await killAll(box);
      box.write('go', '');
      await box.trustRepo();
      await box.supervise();
      await box.untilPrompted(job);
      await box.answer('pine', 'hello');
      const { entries } = await box.ok(['transcript', 'pine']);
      expect(entries.filter(({ role, text }) => role === 'user' && text === job)).toHaveLength(1);
    },
  );
});
