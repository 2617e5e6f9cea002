import { expect, test } from 'vitest';
import { compareWithTmux } from '../support/tmux.js';
import { PROGRAMS, running } from './support/rig.js';

// The stand-in draws nothing that would tell two terminals apart.
test.each(PROGRAMS)('peek shows %s as tmux does', async (program) => {
  const box = await running(program);
  await box.reach('pine', 'idle');
  expect(await compareWithTmux(box, 'dev3.pine')).toEqual([]);
  for (let turn = 0; turn < 6; turn += 1)
    await box.answer('pine', `turn ${turn} ✅ 漢字 ${'long words '.repeat(20)}`);
  expect(await compareWithTmux(box, 'dev3.pine')).toEqual([]);
  await box.prompt('pine', 'ASK touch approved');
  await box.reach('pine', 'blocked');
  expect(await compareWithTmux(box, 'dev3.pine')).toEqual([]);
});
