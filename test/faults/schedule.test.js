import { expect, test } from 'vitest';
import { nightlyIf, scheduled } from '../supervisor/schedule/support.js';
import { atEveryStep, caught } from '../support/steps.js';

test.each(['SIGKILL', 'ENOSPC'])('an occurrence is queued once, through %s at any step', async (action) => {
  const box = scheduled(nightlyIf('true'));
  await box.upAt('01T02:00');
  await atEveryStep(6, async (nth) => {
    const day = String(nth).padStart(2, '0');
    box.setClock(`${day}T03:00`);
    // What each rename has put in place is synced next, so these are all the states that the disk can be in.
    const trap = { at: '^rename .*/prompts/|^fsync .*/prompts/pine/agent$', nth, action };
    const up = box.start(['up', '--once'], { env: box.clockEnv, trap });
    const step = await caught(up);
    await up.done;
    // As a keeper would, so that a second prompt cannot pass for one that is skipped.
    const first = await box.waiting();
    if (first.length > 0) await box.ok(['queue', 'rm', 'pine', '--all']);
    expect([...first, ...(await box.takeAt(`${day}T03:05`))], step?.label).toEqual(['Tidy up']);
    return step;
  });
});
