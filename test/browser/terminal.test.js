import { expect, test } from 'vitest';
import { serve } from '../frontends/web/support.js';
import { until } from '../support/processes.js';
import { sandbox, task } from '../support/sandbox.js';
import { SIZES } from './chromium.js';
import { openPage, project } from './support.js';

test.each(Object.keys(SIZES))(
  'on a %s, the terminal is live, and is resized only once it is taken over',
  async (size) => {
    const box = await project();
    await box.newAgent('pine', 'SAY first words', '--wait');
    const sizeNow = async () => {
      const { columns, rows } = await box.ok(['peek', 'pine']);
      return `${columns} by ${rows}`;
    };
    const before = await sizeNow();
    const page = await openPage(box.server.link, size);
    const shows = (text) => page.locator('.xterm-rows').getByText(text).first().waitFor();
    await page.follow('pine');
    await page.follow('terminal');
    await shows('first words');
    await page.locator('.screen').click();
    await page.keyboard.type('unheard');
    await box.answer('pine', 'SAY later words');
    await shows('later words');
    expect(await sizeNow()).toBe(before);
    await page.isSound('watching');

    await page.press('Take over');
    await until(async () => (await sizeNow()) !== before);
    await page.button('Enter').click({ trial: true });
    await page.keyboard.type('grüß dich');
    await shows('grüß dich');
    await page.press('Enter');
    await box.untilPrompted('grüß dich');
    await shows('echo grüß dich');
    await page.isSound('taken');

    await page.keyboard.press('Control+\\');
    await page.shows('You are only watching');
    await until(async () => (await sizeNow()) === before, 'the terminal to get its size back');
    await shows('echo grüß dich');
  },
);

test('a terminal that has ended shows what it printed', async () => {
  const box = sandbox();
  box.declare('pine', task('pty', 'main', 'printf "\\033[31mno such model\\n"; exit 3', 'keep #true'));
  await box.upOnce();
  await box.untilRow('dev3.pine.main', 'exited');
  const page = await openPage((await serve(box)).link);
  await page.follow('pine');
  await page.follow('terminal');
  await page.getByRole('region', { name: 'Log' }).getByText('no such model', { exact: true }).waitFor();
});
