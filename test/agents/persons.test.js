// What a person leaves behind at an agent's terminal, and commands that a program turns down.
import { expect, test } from 'vitest';
import { PROGRAMS } from './support/rig.js';
import { blocked, done, failed, launched, NEVER, tool } from './support/turns.js';

test.each(PROGRAMS)(
  '%s: text in any script is delivered, and a draft in it is not taken for the prompt',
  async (program) => {
    const box = await launched(program);
    for (const text of [
      'Исправь тесты',
      'תקן את הבדיקות',
      'أصلح الاختبارات',
      'परीक्षण ठीक करें',
      '테스트를 고쳐',
      'แก้ไขการทดสอบ',
      '🙂',
    ])
      expect(await box.ask(text)).toMatchObject(done(`echo ${text}`));

    await box.begin('Подожди');
    await box.draft('мой черновик');
    expect(await box.interrupt()).toMatchObject({ status: 'interrupted', hasDraft: true });
    await box.shows(/мой черновик/);
    expect(await box.ok(['transcript', 'pine', '--last'])).toMatchObject({
      answer: 'echo 🙂',
      isOfLastTurn: false,
    });
  },
);

test('claude: a command that it turns down fails, and one that it runs is done', async () => {
  const box = await launched('claude');
  expect(await box.ask('/resume nosuch')).toMatchObject(failed('failed', 'not found'));
  expect(await box.prompt('pine', '/effort bogus')).toMatchObject(failed('failed', 'Unknown option'));
  expect(await box.ask('/rename oak')).toMatchObject(done(null));
  expect(await box.ask('/exit')).toMatchObject({ status: 'done', exit: 0 });
});

test("claude: nothing is typed over a person's words in a dialog, nor into a subagent's box", async () => {
  const box = await launched('claude');
  await box.ask('ASK touch approved');
  await box.press('down', 'down', 'down');
  await box.shows(/❯ 4\. No/);
  await box.press('tab');
  await box.shows(/No, and tell/);
  await box.ok(['send', 'pine', 'careful']);
  const writing = await box.untilAgent(
    ({ activity }) => activity.dialog?.options.at(-1)?.label === 'No, careful',
  );
  expect(await box.respond(writing, 'allow')).toMatchObject(blocked('permission'));
  expect((await box.interrupt()).status).toBe('interrupted');
  expect(box.read('repo/approved')).toBeUndefined();

  await box.begin(tool('Agent', { description: 'help', prompt: NEVER, run_in_background: true }));
  await box.untilAgent(({ activity }) => activity.background);
  await box.shows(/◯ general-purpose/);
  await box.press('down');
  await box.shows(/❯ ● main/);
  await box.press('down');
  await box.shows(/❯ ◯ general-purpose/);
  await box.press('enter');
  await box.shows(/Message @/);
  expect(await box.ask('for the main thread')).toMatchObject({ ...blocked('screen'), typed: false });
});

test('claude: the words of an answer that come back when its dialog is cancelled are cleared', async () => {
  const box = await launched('claude');
  const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
  const questions = ['Wall', 'Door', 'Roof'].map((header) => ({
    question: `${header}?`,
    header,
    options,
    multiSelect: false,
  }));
  const first = await box.ask(tool('AskUserQuestion', { questions }));
  const second = await box.respond(first, '--text', 'mauve', '--wait');
  expect(await box.respond(second, '--text', 'teal', '--wait')).toMatchObject(blocked('question'));
  expect(await box.interrupt()).toMatchObject({ status: 'interrupted', hasDraft: false });
  await box.expectReady();
});
