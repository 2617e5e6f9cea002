import { expect, test } from 'vitest';
import { until } from '../support/processes.js';
import { openPage, project } from './support.js';

async function pineOnPage(task) {
  const box = await project();
  const { activity } = await box.json(['new', 'pine', task, '--wait'], box.inRepo);
  const page = await openPage(box.server.link);
  await page.follow('pine');
  return { box, page, dialog: activity.dialog };
}

async function askAnother(box, dialog) {
  await box.ok(['answer', 'pine', 'allow', '--dialog', dialog.id, '--wait']);
  return (await box.prompt('pine', 'ASK touch second', '--wait')).activity.dialog;
}

const currentDialog = async (box) => (await box.reach('pine', 'blocked')).dialog;

test('a button for a request that has been replaced does nothing, and says so', async () => {
  const { box, page, dialog } = await pineOnPage('ASK touch first');
  // The page then keeps a request that has closed, however long the next one takes.
  await page.button('Allow once').click({ trial: true });
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 15_000);
  const next = await askAnother(box, dialog);
  await page.shows('This request has been replaced');
  await page.button('Allow once').click({ force: true });
  await page.shows('This request has changed or closed, so nothing was sent');

  await page.press('Show the new request');
  await page.getByRole('region', { name: 'pine asks' }).getByText('touch second').waitFor();
  await page.button('Allow once').click({ force: true });
  await page.shows('has only just come up');
  expect(await currentDialog(box)).toEqual(next);

  await page.clock.resume();
  await page.getByLabel('If you deny').fill('MARK-instead');
  await page.press('Deny');
  await page.shows('Answered pine');
  await box.reach('pine', 'done');
  expect(await box.answer('pine', 'RECALL')).toContain('MARK-instead');
  expect(box.read('repo.worktrees/pine/second')).toBeUndefined();
});

test('nor does one whose request is replaced while the answer is on its way', async () => {
  const { box, page, dialog } = await pineOnPage('ASK touch first');
  let next;
  await page.route('**/api/answer', async (route) => {
    next = await askAnother(box, dialog);
    await route.continue();
  });
  await page.press('Allow once');
  await page.shows('This request has changed or closed, so nothing was sent');
  await page.isSound('replaced');
  expect(await currentDialog(box)).toEqual(next);
});

test('a question is answered by an option, by several, or in words', async () => {
  const { page } = await pineOnPage('QUOTE QUESTION');
  const said = (text) => page.getByRole('log').locator('.assistant').getByText(text).waitFor();
  await page.getByRole('button', { name: /^Green/ }).click({ trial: true });
  await page.isSound('question');
  await page.getByRole('button', { name: /^Green/ }).click();
  await said('Green');

  await page.prompt('QUOTE QUESTION');
  await page.getByLabel('Your own answer').fill('mauve');
  await page.press('Answer');
  await said('mauve');

  const options = ['Ham', 'Egg', 'Leek'].map((label) => ({ label, description: `with ${label}` }));
  const questions = [{ question: 'What goes on it?', header: 'Topping', multiSelect: true, options }];
  await page.prompt(`QUOTE TOOL AskUserQuestion ${JSON.stringify({ questions })}`);
  for (const name of ['Ham', 'Leek']) await page.getByRole('checkbox', { name }).check();
  await page.press('Answer');
  await said('Ham, Leek');
});

test('the keyboard alone gets from the list to an answer', async () => {
  const box = await project();
  await box.json(['new', 'pine', 'ASK touch made', '--wait'], box.inRepo);
  const page = await openPage(box.server.link, 'desktop');
  const reach = async (target) => {
    await target.waitFor();
    for (let presses = 0; !(await target.evaluate((one) => one === document.activeElement)); presses += 1) {
      expect(presses).toBeLessThan(20);
      await page.keyboard.press('Tab');
    }
    await page.keyboard.press('Enter');
  };
  await reach(page.getByRole('link', { name: /^pine/ }));
  await page.button('Allow once').click({ trial: true });
  await reach(page.button('Allow once'));
  await until(() => box.read('repo.worktrees/pine/made') === '');
});

test('nothing that an agent writes becomes markup, a hidden link or a request', async () => {
  const TAG = '<img src=x onerror=alert(1)>';
  const answer = [
    `# Head\n${TAG} <script>alert(2)</script> **bold** \u202eflipped &#x202e;too`,
    '[click](javascript:alert(3)) [the docs](https://example.invalid/a) ![pixel](https://example.invalid/p.png)',
    '[bank](https://bank.invalid@example.invalid/) [out](/api/sign-out) [data](data:image/png;base64,AAAA)',
    `\`\`\`html\n${TAG}\n\`\`\`\n\n| a | b |\n|-|-|\n| ${'wide'.repeat(40)} | ${TAG} |`,
  ].join('\n\n');
  const box = await project();
  await box.newAgent('pine', `SAY ${answer}`, '--wait');
  box.write(`repo.worktrees/pine/${TAG}`, `${TAG}\nif (admin\u202e) {\n`);
  const page = await openPage(box.server.link);
  const expectOnlyText = async () => {
    expect(await page.locator('#app :is(img, script, iframe)').count()).toBe(0);
    expect(await page.locator('#app').textContent()).not.toContain('\u202e');
  };
  await page.shows('Head');
  await expectOnlyText();

  await page.follow('pine');
  const markdown = page.locator('.markdown');
  await markdown.locator('strong', { hasText: 'bold' }).waitFor();
  expect(await markdown.textContent()).toContain(TAG);
  expect(await markdown.locator('a').evaluateAll((all) => all.map(({ href, text }) => [href, text]))).toEqual(
    [['https://example.invalid/a', 'https://example.invalid/a']],
  );
  await expectOnlyText();
  await page.isSound('markdown');

  await page.follow('changes');
  await page.shows('+if (admin\\u{202e}) {');
  await page.shows(`+${TAG}`);
  await expectOnlyText();
});

test('a request below a long conversation comes into view from its start, and a prompt after a denial runs', async () => {
  const { box, page } = await pineOnPage('LONG 200');
  await page.shows('line 199 of a long answer');
  const heading = page.getByRole('heading', { name: 'pine asks for permission' });
  const isInView = async () => {
    const [view, title] = [await page.locator('main .scroll').boundingBox(), await heading.boundingBox()];
    return title.y >= view.y && title.y + title.height <= view.y + view.height;
  };
  for (const word of ['short', 'long '.repeat(300)]) {
    await page.prompt(`ASK echo ${word} > made`);
    await until(isInView, 'the request to come into view');
    await page.locator('main .scroll').evaluate((view) => view.scrollTo(0, 0));
    await page.press('Go to its request');
    await until(isInView, 'the request to come into view again');
    await page.press('Deny');
    await heading.waitFor({ state: 'detached' });
    await until(async () => (await box.ok(['queue', 'ls', 'pine'])).paused, 'the turn to end');
  }
  await page.prompt('afterwards');
  await page.getByRole('log').getByText('echo afterwards').waitFor();
});

test('trust in a project is not offered as a permission for once', async () => {
  const box = await project();
  await box.sh('git rm -q .tenure.kdl; git commit -qm plain', box.inRepo);
  const page = await openPage(box.server.link);
  await page.follow('New');
  await page.getByLabel('Task').fill('Überprüfe es');
  await page.getByLabel('Runs').selectOption('claude');
  await page.press('Start agent');
  const request = page.getByRole('region', { name: 'uberprufe-es asks for trust' });
  await request.getByText('remembers this').waitFor();
  expect(await request.getByRole('button').allTextContents()).toEqual(['Deny', 'Trust']);
  await page.press('Trust');
  await page.getByRole('log').getByText('echo Überprüfe es').waitFor();
});
