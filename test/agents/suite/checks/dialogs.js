import { expect } from 'vitest';
import script from '../../support/script.cjs';
import { blocked, done, failed, saying } from '../../support/turns.js';

async function approvalFor(box, name) {
  const asked = await box.ask(`ASK touch made-${name}`);
  expect(asked).toMatchObject(blocked('permission'));
  expect(asked.activity.dialog.request).toContain(`touch made-${name}`);
  return asked;
}

async function question(box) {
  const asked = await box.ask('QUOTE QUESTION');
  expect(asked).toMatchObject(blocked('question'));
  const { request, options } = asked.activity.dialog;
  expect(request).toContain('Which colour?');
  expect(options.slice(0, 3)).toMatchObject(
    ['Red', 'Green', 'Blue'].map((label) => ({ label, effect: 'choose' })),
  );
  return asked;
}

export const DIALOGS = {
  answer: {
    async 'allow runs the command this once, and neither a prompt nor a stale id does'(box) {
      const first = await approvalFor(box, 'allowed');
      expect(await box.ask('1')).toMatchObject({ ...blocked('permission'), typed: false });
      expect(box.made('allowed')).toBe(false);
      expect(await box.respond(first, 'allow', '--wait')).toMatchObject(done(script.AFTER_COMMAND));
      expect(box.made('allowed')).toBe(true);

      const second = await approvalFor(box, 'allowed');
      expect(await box.respond(first, 'allow')).toMatchObject({ status: 'dialog-changed' });
      expect(await box.interrupt()).toMatchObject({ status: 'interrupted' });
      expect(await box.outcome(second.promptId)).toMatchObject(failed('interrupted'));
      await box.expectReady();
    },
    async 'deny runs nothing, and its reason reaches the model'(box) {
      for (const words of [[], ['--reason', 'MARK-reason']]) {
        const asked = await approvalFor(box, 'denied');
        expect(await box.respond(asked, 'deny', ...words)).toMatchObject({ status: 'answered' });
        // Some programs tell the model, and go on with the turn.
        expect(['interrupted', 'done']).toContain((await box.outcome(asked.promptId)).outcome);
      }
      await box.expectRecalled('MARK-reason');
      expect(box.made('denied')).toBe(false);
    },
    async 'a question takes an option, or words'(box) {
      const chosen = await box.respond(await question(box), '--option', '2', '--wait');
      expect(chosen).toMatchObject(done(saying('Green')));
      let asked = await question(box);
      if (box.setUp.optionForWords)
        asked = await box.respond(asked, '--option', box.setUp.optionForWords, '--wait');
      const worded = await box.respond(asked, '--text', 'Mauve', '--wait');
      expect(worded).toMatchObject(done(saying('Mauve')));
    },
  },
};
