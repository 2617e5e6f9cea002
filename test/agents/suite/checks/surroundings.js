import { expect, onTestFinished } from 'vitest';
import { blocked, done } from '../../support/turns.js';
import { emptyStage } from '../stage.js';

export const SURROUNDINGS = {
  mcp: {
    async "the model has tenure's tools as this agent, with no approval"(box) {
      const result = await box.ask('CALL context_append {"decision": "d", "why": "w"}');
      expect(result).toMatchObject({ status: 'done' });
      expect(result.answer).toMatch(/^\{/);
      expect(JSON.parse(result.answer)).toMatchObject({ status: 'written', owner: 'dev3.pine' });
    },
  },

  trust: {
    // The shared agent has been trusted with its worktree, and no check has met a dialog for that.
    async 'without it the program asks, and allow lets the task go'({ program, setUp }) {
      const box = await emptyStage(program, onTestFinished);
      const words = ['new', 'pine', 'hello', '--wait', '--', ...box.argv];
      const first = await box.json(words, { cwd: box.path('repo') });
      if (setUp.asksTrust !== false) {
        expect(first).toMatchObject({ ...blocked('permission'), typed: false });
        expect(await box.respond(first, 'allow')).toMatchObject({ status: 'answered' });
      }
      expect(await box.outcome(first.promptId)).toMatchObject(done('echo hello'));
    },
  },
};
