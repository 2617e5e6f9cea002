import { expect } from 'vitest';
import { audit } from '../../../operations/gc/support.js';
import { isAlive, signal } from '../../../support/processes.js';
import script from '../../support/script.cjs';
import { done, saying } from '../../support/turns.js';

const COUNTS = ['inputTokens', 'cachedInputTokens', 'outputTokens'];

/** A record may be written after the turn has ended, so it is asked again until the two agree. */
export async function expectExactUsage(box, name = 'pine', spent = box.spent) {
  const sumOf = (count) => spent.reduce((sum, row) => sum + row[count], 0);
  const difference = async () => {
    const { status, usage } = await box.json(['usage', name]);
    return { status, off: COUNTS.map((count) => (usage?.[0]?.[count] ?? NaN) - sumOf(count)) };
  };
  await expect.poll(difference, { timeout: 60_000, interval: 500 }).toEqual({ status: 'ok', off: [0, 0, 0] });
}

export const CONVERSATIONS = {
  transcript: {
    async 'it has the prompt, the call, the answer and an error'(box) {
      const prompt = "RUN sh -c 'echo for-the-record'";
      expect(await box.ask(prompt)).toMatchObject({ status: 'done' });
      expect(await box.ask('FAIL on the record')).toMatchObject({ status: 'failed' });
      const { entries } = await box.ok(['transcript', 'pine']);
      const latest = entries.slice(entries.findLastIndex(({ text }) => text === prompt));
      const ofRole = (role) => latest.flatMap((entry) => (entry.role === role ? entry.text : []));
      expect(ofRole('user')).toEqual([prompt, 'FAIL on the record']);
      expect(ofRole('assistant')).toEqual(['I will run it.', script.AFTER_COMMAND]);
      expect(ofRole('tool').join()).toContain('echo for-the-record');
      expect(ofRole('error').join()).toContain('on the record');
      await box.expectReady('the last word');
      expect((await box.run(['transcript', 'pine', '--last'])).stdout).toBe('echo the last word\n');
    },
  },

  gc: {
    async 'one is seen from another catalog, and holds only its own worktree'(box) {
      await box.expectReady();
      await box.sh('git -C repo worktree add -q ../repo.worktrees/unused; mkdir other');
      const { at } = await audit(box, '--repo', 'repo', '--catalog', box.path('other'));
      expect(at(box.workspace)).toContain(`the ${box.title} conversation`);
      expect(at(box.workspace)).not.toMatch(/^safe_now/);
      expect(at('repo.worktrees/unused')).toMatch(/^safe_now/);
    },
  },

  resume: {
    async 'after a kill'(box) {
      await box.expectReady('MARK-killed');
      for (const pid of (await box.task('pine')).pids) signal(pid, 'SIGKILL');
      await box.expectRecalled('MARK-killed');
    },
    async 'a new conversation is followed, even before its first prompt'(box) {
      await box.expectReady('MARK-old');
      expect(await box.ask(box.setUp.newConversation)).toMatchObject(done(null));
      await box.ok(['restart', 'pine']);
      expect(await box.ask('RECALL')).toMatchObject(done('recalled []'));
      await box.expectReady('MARK-older');
      expect(await box.ask(box.setUp.newConversation)).toMatchObject(done(null));
      await box.expectReady('MARK-new');
      await box.ok(['restart', 'pine']);
      expect(await box.ask('RECALL')).toMatchObject(done('recalled [MARK-new]'));
    },
    async 'in the new folder, once the workspace has changed'(box) {
      await box.expectReady('MARK-moved');
      await box.moveTo('second');
      await box.ok(['restart', 'pine']);
      await box.expectRecalled('MARK-moved');
      expect(await box.ask("RUN sh -c 'touch made-after-move'")).toMatchObject({ status: 'done' });
      expect(box.made('after-move')).toBe(true);
      await box.expectReady('MARK-there');
      const { entries } = await box.ok(['transcript', 'pine']);
      expect(entries.flatMap(({ text }) => /^MARK-(moved|there)$/.exec(text)?.[1] ?? [])).toEqual([
        'moved',
        'there',
      ]);
    },
  },

  sleep: {
    async 'it ends the program, and a prompt wakes it in its conversation'(box) {
      await box.expectReady('MARK-asleep');
      const { pids } = await box.task('pine');
      expect(await box.json(['sleep', 'pine'])).toMatchObject({ status: 'asleep' });
      expect(pids.filter(isAlive)).toEqual([]);
      expect((await box.run(['transcript', 'pine'])).stdout).toEqual(saying('echo MARK-asleep'));
      expect(await box.agent()).toMatchObject({ state: 'asleep' });
      await box.expectRecalled('MARK-asleep');
    },
  },

  usage: {
    async "it is the model's own count, through all that came before"(box) {
      expect(await box.ask('TWICE RUN sh -c true')).toMatchObject({ status: 'done' });
      await expectExactUsage(box);
      const { usage } = await box.ok(['usage', '--by', 'model']);
      expect(usage.map(({ model }) => model)).toContain(box.spent.findLast(({ isChore }) => !isChore).model);
    },
  },
};
