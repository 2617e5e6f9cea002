import { expect } from 'vitest';
import { until } from '../../../support/processes.js';
import script from '../../support/script.cjs';
import { blocked, done, failed, NEVER, saying } from '../../support/turns.js';

const BANG = '!touch made-by-bang';
const stateOf = async (box) => (await box.task('pine')).activity.state;

/** Begins a turn whose command runs until the file made-NAME-go is there. Gives the prompt's id, once it runs. */
export async function beginCommand(box, name) {
  const job = box.write(
    `${box.workspace}/made-${name}`,
    `touch made-${name}-began; while [ ! -e made-${name}-go ]; do sleep 0.1; done; touch made-${name}-late`,
  );
  const promptId = await box.begin(`RUN sh ${job}`);
  await until(() => box.made(`${name}-began`), 'the command to begin');
  return promptId;
}

export const TURNS = {
  activity: {
    async 'idle, working, done and error are told apart'(box) {
      await box.reach('pine', 'idle');
      const promptId = await box.begin(`HOLD ${box.path('answer-now')}`);
      await box.reach('pine', 'working');
      box.write('answer-now', '');
      expect(await box.outcome(promptId)).toMatchObject({ status: 'done' });
      await box.reach('pine', 'done');
      expect(await box.ask('FAIL out of order')).toMatchObject(failed('failed', 'out of order'));
      await box.reach('pine', 'error');
      await box.expectReady();
      await box.reach('pine', 'done');
      const states = await until(async () => {
        const { events } = await box.ok(['events']);
        const told = events.flatMap(({ type, details }) => (type === 'activity' ? details.state : []));
        const sinceError = told.slice(told.lastIndexOf('error'));
        return sinceError.includes('working') && sinceError;
      });
      expect(states.slice(0, states.indexOf('working'))).not.toContain('done');
    },
  },

  reply: {
    async 'the answer is whole, and has no remark from between the calls'(box) {
      expect(await box.ask('LONG 200')).toMatchObject(done(script.longAnswer(200)));
      expect(await box.ask("RUN sh -c 'touch made-by-run'")).toMatchObject(done(script.AFTER_COMMAND));
      expect(box.made('by-run')).toBe(true);
    },
    async 'a text arrives as it is, and once'(box) {
      const from = box.prompts().length;
      const texts = [
        Array.from({ length: 300 }, (_, index) => `line ${index} of many`).join('\n'),
        'ends in \\',
        '"quoted" `日本語` $(costs) <b> ❯ é',
        'again',
        'again',
      ];
      for (const text of texts) await box.expectReady(text);
      expect(box.prompts().slice(from)).toEqual(texts);
    },
    async 'a text may end in the name of a file'(box) {
      const text = 'look at @package.json';
      // The program may add what the file holds.
      expect(await box.ask(text)).toMatchObject(done(saying(`echo ${text}`)));
      await box.expectReady();
    },
    async 'a word that the program would act on is refused, or arrives as text'(box) {
      await box.expectReady();
      const { pid } = (await box.task('pine')).runtime;
      for (const text of ['exit', 'quit', ':q', '?', '# a note', '$ ls', '& later']) {
        const { code, typed, answer } = await box.ask(text);
        if (code === 'usage') expect(typed).toBe(false);
        else expect(answer?.replace('\u200b', ''), text).toBe(`echo ${text}`);
      }
      expect((await box.task('pine')).runtime.pid).toBe(pid);
    },
    async 'queued prompts go in order, and each has its own answer'(box) {
      const [first, second] = [await box.enqueue('first in line'), await box.enqueue('second in line')];
      expect(await box.outcome(second)).toMatchObject(done('echo second in line'));
      expect(await box.outcome(first)).toMatchObject(done('echo first in line'));
      expect(box.prompts().slice(-2)).toEqual(['first in line', 'second in line']);
    },
    async "a person's draft is not typed over"(box) {
      await box.expectReady();
      await box.ok(['send', 'pine', 'half a thought']);
      await box.shows(/half a thought/);
      expect(await box.ask('over it')).toMatchObject({ ...blocked('draft'), typed: false });
      await box.press('enter');
      await box.untilPrompted('half a thought');
      await box.expectReady();
      expect(box.prompts().slice(-2)).toEqual(['half a thought', 'next']);
    },
  },

  bang: {
    async 'it goes to the model, and to no shell'(box) {
      // A sign that does not show may go before it.
      expect(await box.ask(BANG)).toMatchObject(done(expect.stringMatching(`^echo \\u200b?${BANG}$`)));
      expect(box.made('by-bang')).toBe(false);
    },
  },

  interrupt: {
    async 'it ends a turn that waits for the model, and does nothing at rest'(box) {
      const promptId = await box.begin(NEVER);
      expect(await box.interrupt()).toMatchObject({ status: 'interrupted', hasDraft: false });
      expect(await box.outcome(promptId)).toMatchObject(failed('interrupted'));
      expect(await stateOf(box)).toBe('idle');
      expect(await box.interrupt()).toMatchObject({ status: 'unchanged' });
      await box.expectReady();
    },
    async 'it ends a turn in which a command runs'(box) {
      const promptId = await beginCommand(box, 'interrupted');
      if (box.setUp.forgetsInterruptedCalls)
        box.spent.splice(
          box.spent.findLastIndex(({ isChore }) => !isChore),
          1,
        );
      expect(await box.interrupt()).toMatchObject({ status: 'interrupted' });
      expect(await box.outcome(promptId)).toMatchObject(failed('interrupted'));
      // Codex leaves the command running.
      box.write(`${box.workspace}/made-interrupted-go`, '');
      await box.expectReady();
    },
  },
};
