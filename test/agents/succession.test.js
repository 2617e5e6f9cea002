import { describe, expect, test } from 'vitest';
import { flagsOf, PROGRAMS, rig } from './support/rig.js';

const BACKLOG = '[DING] unread st2 messages remain; check your inbox';

describe.each(PROGRAMS)('%s', (program) => {
  test.each([
    ['unpublished', ['--unpublish']],
    ['retired', ['--wait']],
  ])('a spec is written over an agent that was %s with unread mail', async (what, flags) => {
    const box = await rig(program);
    await box.trustRepo();
    const argv = `argv ${[program, ...flagsOf(program)].map((word) => JSON.stringify(word)).join(' ')}`;
    const mail = (subject) =>
      box.ok(['message', 'send', 'pine', '--as', 'ada', '--subject', subject, '-m', 'x']);
    box.declareInRepo('pine', argv, 'conversation "resume"');
    await box.upOnce();
    await box.answer('pine', 'MARK-old');
    await mail('drop the old database');
    await box.ok(['context', 'write', 'pine'], { input: 'MARK-context' });
    await box.ok(['agent', 'retire', 'pine', ...flags]);

    const isNew = what === 'unpublished';
    box.declareInRepo('pine', argv, 'retired #true');
    expect(JSON.stringify(await box.ok(['transcript', 'pine'])).includes('MARK-old')).toBe(!isNew);

    box.declareInRepo('pine', argv, 'conversation "resume"', 'ding', 'mcp #true');
    await box.supervise();
    await box.reach('pine', 'idle,done');
    // Old mail is announced first, so this notice shows that none of that is still to come.
    const { filename } = await mail('hello');
    const hello = `[DING] new st2 message: [id:${filename.slice(14, 20)}] hello (from ada); check your inbox`;
    await box.untilPrompted(hello);
    expect(box.prompts()).toEqual(['MARK-old', ...(isNew ? [] : [BACKLOG]), hello]);
    if (isNew) expect(await box.answer('pine', 'RECALL')).toBe('recalled []');
    const { text } = JSON.parse(await box.answer('pine', 'CALL context_read {}'));
    expect(text).toBe(isNew ? '' : 'MARK-context');
  });
});
