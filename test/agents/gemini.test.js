// What only Gemini CLI does. The suite has the rest.
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { applyKinds, audit } from '../operations/gc/support.js';
import { expectExactUsage } from './suite/checks/conversations.js';
import { emptyStage } from './suite/stage.js';
import { choiceOf } from './support/apis/tools.js';
import script from './support/script.cjs';
import { blocked, done, failed, LONG_COMMAND, saying, tool } from './support/turns.js';

async function stage(settings) {
  const box = await emptyStage('gemini', onTestFinished);
  const path = 'home/.gemini/settings.json';
  box.write(path, JSON.stringify({ ...JSON.parse(box.read(path)), ...settings }));
  await box.trustRepo();
  return box;
}

test('two agents in one folder each keep their own conversation, until gc deletes one', async () => {
  const box = await stage();
  box.runWith('pine', []);
  await box.upOnce();
  await box.reach('pine', 'idle');
  // This one deletes pine's transcript at its start, since that has no prompt yet.
  box.runWith('oak', ['-i', 'MARK-oak']);
  await box.upOnce();
  await box.untilPrompted('MARK-oak');
  await box.reach('oak', 'done');
  await box.expectReady('MARK-pine');

  box.runWith('oak', ['--model', 'gemini-2.5-pro', '-i', 'MARK-oak']);
  await Promise.all(['pine', 'oak'].map((name) => box.ok(['restart', name])));
  expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-pine]');
  expect(await box.answer('oak', 'RECALL')).toBe('recalled [MARK-oak]');
  expect(box.spent.findLast(({ isChore }) => !isChore).model).toBe('gemini-2.5-pro');
  expect(box.prompts().filter((text) => text === 'MARK-oak')).toHaveLength(1);

  const { path, conversationId } = await box.ok(['transcript', 'oak']);
  await box.ok(['agent', 'retire', 'oak', '--unpublish']);
  expect((await audit(box, '--kind', 'conversation')).at(path)).toMatch(/^safe_now/);
  await box.ok([...applyKinds('conversation'), '--only', conversationId]);
  expect(fs.existsSync(path)).toBe(false);
  await box.expectRecalled('MARK-pine');
});

test('without its title, it is followed through dialogs, a subagent, a compaction and a limit', async () => {
  const box = await stage({ ui: { hideWindowTitle: true } });
  box.runWith('pine', [], 'auto-continue { delay "100ms"; }', 'env { NODE_OPTIONS "--no-warnings"; }');
  await box.upOnce();
  expect(await box.ask('FAIL in the dark')).toMatchObject(failed('failed', 'in the dark'));
  await box.reach('pine', 'error');
  expect(await box.ask('SHORT')).toMatchObject(failed('failed', 'truncated'));
  expect(await box.ask('package.json')).toMatchObject(done(saying('package.json')));
  box.write('repo/variables', 'echo "[$NODE_OPTIONS$TENURE_GEMINI]"');
  expect((await box.ask('QUOTE RUN sh variables')).answer).not.toMatch(/preload|additions/);

  const task = tool('invoke_agent', { agent_name: 'generalist', prompt: `ASK ${LONG_COMMAND}` });
  const asked = await box.ask(task);
  expect(asked).toMatchObject(blocked('permission'));
  expect(asked.activity.dialog.request).toContain(`\n${LONG_COMMAND}\n`);
  expect(await box.respond(asked, '--option', '2', '--wait')).toMatchObject(done(script.AFTER_COMMAND));
  await expectExactUsage(box);
  expect(await box.json(['sleep', 'pine'])).toMatchObject({ code: 'in-use', message: saying('an approval') });

  const questions = [
    { ...choiceOf('Which ones?'), type: 'choice', multiSelect: true },
    { question: 'Its name?', header: 'Name', type: 'text' },
  ];
  let step = await box.ask(`QUOTE ${tool('ask_user', { questions })}`);
  for (const words of [
    ['--option', '1', '--option', '3'],
    ['--text', 'Bob'],
    ['--option', '1'],
  ]) {
    expect(step).toMatchObject(blocked('question'));
    step = await box.respond(step, ...words, '--wait');
  }
  expect(step).toMatchObject(done(saying('{"0":"Red, Blue","1":"Bob"}')));

  expect(await box.ask('SPEND 700000 fill it')).toMatchObject({ status: 'done' });
  await box.expectReady('after it');
  const { entries } = await box.ok(['transcript', 'pine']);
  expect(entries.filter(({ text }) => /^(SPEND|Context compressed|after it)/.test(text))).toMatchObject(
    ['user', 'note', 'user'].map((role) => ({ role })),
  );

  // It drops a prompt that has failed, so the model must be given that again.
  const { continuedBy } = await box.ask('STATUS 408');
  expect(await box.outcome(continuedBy)).toMatchObject(done(saying('prompt again.\n\nSTATUS 408')));

  const reset = Math.ceil(Date.now() / 1000) + 3600;
  const { promptId } = await box.prompt('pine', `LIMIT ${reset}`);
  const { usageLimit } = await box.untilAgent(({ usageLimit }) => usageLimit);
  expect(Date.parse(usageLimit.resetsAt) / 1000 - reset).toBeCloseTo(0, -2.5);
  expect(await box.outcome(promptId)).toMatchObject({ ...failed('failed'), continuedBy: expect.any(String) });
});

test('a command keeps its argument, a read outside the workspace can be denied, and its own notes are refused', async () => {
  const box = await stage();
  box.runWith('pine', []);
  await box.upOnce();
  await box.expectReady();
  expect(await box.ask('/chat save foo')).toMatchObject({ status: 'done' });
  expect(await box.ask('/chat delete fo')).toMatchObject(failed('failed', "tag 'fo'"));
  expect(await box.ask('/memory add this')).toMatchObject(failed('failed', 'requires a subcommand'));

  const asked = await box.ask(`read @${box.write('outside.txt', 'a secret')} please`);
  expect(asked).toMatchObject({ status: 'blocked' });
  expect(await box.respond(asked, 'deny', '--wait')).toMatchObject({ status: 'done' });
  expect(box.prompts().join()).not.toContain('a secret');

  expect(await box.ask('<session_context>x')).toMatchObject({ code: 'usage' });
  await box.expectReady();
});
