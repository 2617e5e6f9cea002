import fs from 'node:fs';
import { expect, test } from 'vitest';
import { KEYS, openTop, paste } from '../frontends/top/support.js';
import { toSvg } from '../frontends/top/svg.js';
import { until } from '../support/processes.js';
import { MIXED_FLEET, mixedFleet } from './support/mixed-fleet.js';
import { PROGRAMS, running } from './support/rig.js';

test.each(PROGRAMS)('%s is prompted from top, and its question is answered by attaching', async (program) => {
  const box = await running(program);
  const top = await openTop(box);
  await top.shows(/pine +idle/);
  top.type(`p${paste('$(first) line\rsecond line')}\r`);
  await top.shows(/pine +done[^]*echo \$\(first\) line/);
  expect(box.prompts()).toEqual(['$(first) line\nsecond line']);

  top.type(`pASK touch ${box.path('approved')}\r`);
  await top.shows(/1 needs you[^]*pine +blocked[^]*1\. Yes/);
  top.type('\r');
  await top.hides('q quit');
  await top.shows('1. Yes');
  // The real programs ignore keys for a moment after a dialog is drawn.
  await expect
    .poll(() => (top.type('\r'), box.read('approved')), { interval: 1000, timeout: 90_000 })
    .toBeDefined();
  top.type(KEYS.detach);
  await top.shows(/pine +(done|idle)[^]*q quit/);
});

test.each(PROGRAMS)(
  '%s is allowed, denied and interrupted from top, and notifications say what happened',
  async (program) => {
    const box = await running(program);
    await box.supervise(['--notify', 'cat >> told']);
    const told = (event) =>
      until(() =>
        (box.read('told') ?? '')
          .split('\n')
          .slice(0, -1)
          .map(JSON.parse)
          .find((one) => one.event === event),
      );
    const top = await openTop(box, { cols: 120 });
    const { promptId } = await box.prompt('pine', `ASK touch ${box.path('allowed')}`);
    const { dialog } = await box.reach('pine', 'blocked');
    expect(await told('blocked')).toMatchObject({
      message: expect.stringMatching(`touch ${box.path('allowed')}.*dialog ${dialog.id}`),
      details: { dialogId: dialog.id },
    });
    await top.shows('a allow');
    top.type('a');
    await top.shows(new RegExp(`dialog ${dialog.id}[^]*touch ${box.path('allowed')}[^]*Allow this once`));
    top.type('y');
    await top.shows('allowed pine: Yes');
    const { answer } = await box.ok(['wait', 'pine', '--prompt', promptId]);
    expect(box.read('allowed')).toBe('');
    expect(await told('done')).toMatchObject({ message: `done: ${answer}`, details: { promptId, answer } });

    await top.hides('a allow');
    await box.prompt('pine', `ASK touch ${box.path('denied')}`);
    await top.shows('d deny');
    top.type('d');
    await top.shows('Deny this?');
    top.type('y');
    await top.shows(/last turn interrupted.*ASK[^]*denied pine/);
    expect(box.read('denied')).toBeUndefined();

    const hold = `HOLD ${box.path('never')}`;
    await box.prompt('pine', hold);
    await box.untilPrompted(hold);
    top.type('iy');
    await top.shows(/last turn interrupted.*HOLD[^]*interrupted pine/);
    top.type('iy');
    await top.shows('pine is in no turn');

    await box.prompt('pine', 'FAIL out of biscuits', '--wait');
    await box.answer('pine', 'the end');
    await until(
      () => box.read('told').includes('echo the end') && fs.readdirSync(box.hostPath('outbox')).length === 0,
    );
    const failures = box
      .read('told')
      .trimEnd()
      .split('\n')
      .map(JSON.parse)
      .filter(({ event }) => event === 'failed');
    expect(failures).toMatchObject([
      { message: expect.stringContaining('out of biscuits'), details: { outcome: 'failed' } },
    ]);
  },
);

// scripts/pictures.js runs this one for the README.
test('a mixed fleet is listed by need', async () => {
  const box = await mixedFleet();
  const top = await openTop(box, { cols: 190, rows: 27 });
  await top.shows(/2 need you/);
  expect(top.names().slice(0, 2).sort()).toEqual(['add-index', 'fix-login']);
  expect(top.names().slice(2)).toEqual(['docs', 'node-22', 'dark-mode', 'search']);
  for (const [name, , , , state, files, added, removed] of MIXED_FLEET) {
    const size = `~?${files} files? \\+${files * added} -${files * removed}`;
    await top.shows(new RegExp(`${name} +${state} .* ${size} .* ${name} `));
  }
  top.type(top.names()[0] === 'fix-login' ? 'g' : 'gj');
  await top.shows(/─ dev3.fix-login[^]*│.*1\. Yes/);
  if (!process.env.TOP_PICTURE) return;
  // The picture is not to show the test's own folder.
  const inSandbox = new RegExp(` textLength="[\\d.]+"([^>]*>[^<]*)${box.path('home')}`, 'g');
  const picture = toSvg(top.screen).replace(inSandbox, '$1/home/ada');
  fs.writeFileSync(process.env.TOP_PICTURE, picture);
  expect(picture).not.toMatch(/tenure-test|\/tmp\//);
});
