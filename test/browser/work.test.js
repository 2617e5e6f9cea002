import fs from 'node:fs';
import { expect, test } from 'vitest';
import script from '../agents/support/script.cjs';
import { commandOf, processesIn, until } from '../support/processes.js';
import { SIZES } from './chromium.js';
import { openPage, project } from './support.js';

const CASES = Object.keys(SIZES).flatMap((size) => ['claude', 'codex'].map((program) => [size, program]));

test.each(CASES)(
  'on a %s, %s goes from a task through an approval and its diff to merged and removed',
  async (size, program) => {
    const box = await project(program, { nodes: 'check "grep -q fixed login.txt"' });
    const page = await openPage(box.server.link, size);
    const isSound = (name) => program === 'claude' && page.isSound(name);
    await page.shows('No agents yet');
    await isSound('empty');

    await page.follow('New');
    await page.getByLabel('Task').fill('ASK echo fixed > login.txt');
    await page.getByLabel('Name').fill('login');
    await isSound('new');
    await page.press('Start agent');

    const request = page.getByRole('region', { name: 'login asks for permission' });
    await request.getByText('echo fixed > login.txt').waitFor();
    expect(await request.getByRole('button').allTextContents()).toEqual(['Deny', 'Allow once']);
    await until(async () => (await page.title()) === '(1) login · tenure');
    await page.button('Allow once').click({ trial: true });
    await isSound('request');
    expect(box.read('repo.worktrees/login/login.txt')).toBeUndefined();
    await page.press('Allow once');
    await page.getByRole('log').getByText(script.AFTER_COMMAND).waitFor();
    await until(async () => (await page.title()) === 'login · tenure');

    await page.follow('usage');
    await page.getByRole('row', { name: /^Total \d/ }).waitFor();
    await isSound('usage');

    await page.follow('changes');
    await page.shows('+fixed');
    await isSound('changes');
    await page.press('Merge into main');
    await page.confirm('Merge');
    await page.getByLabel('Commit message').fill('Fix the login');
    await isSound('commit');
    await page.confirm('Commit and merge');
    await page.shows('Merged login into main; its check passed');
    expect(await box.sh('git log -1 --format=%s; cat login.txt', box.inRepo)).toBe('Fix the login\nfixed\n');
    await page.shows('Nothing that main lacks');

    await page.act('login', 'Remove');
    await page.confirm('Remove');
    await page.shows('No agents yet');
    await page.shows('Removed login');
    expect(await box.sh('git branch', box.inRepo)).toBe('* main\n');
    expect(fs.existsSync(box.path('repo.worktrees/login'))).toBe(false);
  },
);

test('work is neither merged unread nor removed unasked', async () => {
  const box = await project('claude', {
    nodes: 'check "until [ -e ../../go ]; do sleep 0.05; done; echo 2 tests fail; exit 1"',
  });
  await box.newAgent('pine', "RUN sh -c 'echo one > made; git add .; git commit -qm made'", '--wait');
  const page = await openPage(box.server.link);
  await page.follow('pine');
  await page.follow('changes');
  await page.shows('+one');
  await page.press('Merge into main');
  await box.sh('echo two > made; git commit -qam again', { cwd: box.path('repo.worktrees/pine') });
  await page.confirm('Merge');
  await page.shows('Its work has changed since it was shown');
  await page.shows('+two');
  await page.press('Merge into main');
  await page.confirm('Merge');
  await until(
    () => processesIn(box.root).some((pid) => commandOf(pid).includes('../../go')),
    'the check to run',
  );
  await page.reload();
  await page.button('Merging…').waitFor();
  await page.follow('conversation');
  box.write('go', '');
  await page.shows(/pine was not merged.*2 tests fail/s);
  await page.follow('changes');
  await page.shows(/Not merged.*2 tests fail/s);
  await page.isSound('not-merged');
  expect(box.read('repo/made')).toBeUndefined();
  await page.press('Ask it to fix this');
  expect(await page.getByRole('textbox').inputValue()).toContain('make this pass');

  const askToRemove = async () => {
    await page.act('pine', 'Remove');
    await page.confirm('Remove');
    await page.shows('pine has work that is not merged');
  };
  await askToRemove();
  await page.isSound('unmerged');
  await page.confirm('Cancel');
  expect((await box.ok(['ls'])).agents).toMatchObject([{ desiredState: 'running' }]);
  await askToRemove();
  await page.confirm('Discard its work');
  await box.sh(await page.getByRole('dialog').locator('pre').textContent(), box.inRepo);
  expect(await box.sh('git show pine:made', box.inRepo)).toBe('two\n');
});

test('prompts queue behind a turn, and an agent is interrupted, stopped and started', async () => {
  const box = await project();
  await box.newAgent('pine', `HOLD ${box.path('never')}`);
  const page = await openPage(box.server.link);
  await page.follow('pine');
  await box.untilPrompted(`HOLD ${box.path('never')}`);
  for (const text of ['second', 'third']) {
    await page.prompt(text);
    await page.button(`Take out of the queue: ${text}`).waitFor();
  }
  await page.isSound('queue');
  await page.press('Take out of the queue: second');
  await page.shows('1 prompt queued');
  const draft = page.getByRole('textbox');
  await until(async () => (await draft.inputValue()) === 'second');
  await page.act('pine', 'Interrupt');
  await page.press('Resume');
  await page.getByRole('log').getByText('echo third').waitFor();
  expect(box.prompts()).not.toContain('second');

  await page.act('pine', 'Stop');
  await page.confirm('Stop');
  await page.shows('Stopped pine');
  await box.untilRow('dev3.pine', ({ runtime }) => runtime.pids.length === 0);
  await page.act('pine', 'Start');
  await page.shows('Started pine');
  await page.press('Send');
  await page.getByRole('log').getByText('echo second').waitFor();
});
