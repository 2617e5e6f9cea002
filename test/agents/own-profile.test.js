import fs from 'node:fs';
import { expect, test } from 'vitest';
import { laterNode } from '../run/real-agents.js';
import { profileInGuide } from '../support/profiles.js';
import { CLI } from '../support/sandbox.js';
import { flagsOf, rig } from './support/rig.js';
import { blocked, failed, withTurns } from './support/turns.js';

const DONE = { status: 'done', exit: 0, outcome: 'done', answer: null };

test("Qwen Code works by the guide's profile alone", async () => {
  const box = withTurns(await rig('qwen'));
  const prompt = (text) => box.prompt('pine', text, '--wait', '--timeout', '120s');
  const answer = async (...words) => {
    const { dialog } = await box.reach('pine', 'blocked');
    return box.json(['answer', 'pine', ...words, '--dialog', dialog.id]);
  };
  fs.mkdirSync(`${box.catalog}/profiles`, { recursive: true });
  fs.writeFileSync(`${box.catalog}/profiles/qwen.kdl`, profileInGuide('qwen'));
  box.runWith('pine', flagsOf('qwen'));
  await box.ok(['validate', '--strict']);
  // V8 treats the engine that runs a profile's patterns differently from Node 22 on.
  await box.sh(`${laterNode()} ${CLI} up --once`);

  for (const text of ['forgotten', '/clear', 'one MARK-kept\n  two', '!touch ran'])
    expect(await prompt(text), text).toMatchObject(DONE);
  expect(box.prompts()).toEqual(['forgotten', 'one MARK-kept\n  two', '!touch ran']);
  expect(await prompt('/nonsense')).toMatchObject(failed('failed', 'Unknown command'));

  const asked = await prompt('ASK touch allowed');
  expect(asked).toMatchObject(blocked('permission'));
  expect(asked.activity.dialog.request).toContain('touch allowed');
  expect(await answer('allow')).toMatchObject({ status: 'answered', label: 'Yes, allow once' });
  expect(await box.json(['wait', 'pine', '--prompt', asked.promptId])).toMatchObject(DONE);
  expect(await prompt('QUESTION')).toMatchObject(blocked('question'));
  expect(await answer('--option', '2')).toMatchObject({ status: 'answered', label: 'Green' });
  await box.reach('pine', 'done');

  await box.ok(['restart', 'pine']);
  expect(await prompt('RECALL')).toMatchObject(DONE);
  await box.shows(/recalled \[MARK-kept\]/);

  expect(await prompt('ASK touch denied')).toMatchObject(blocked('permission'));
  expect(await answer('deny')).toMatchObject({ status: 'answered' });
  expect(['ran', 'allowed', 'denied'].filter((name) => box.read(`repo/${name}`) !== undefined)).toEqual([
    'allowed',
  ]);

  // It sends a prompt that had no answer again with the next one, so each of these ends a conversation.
  expect(await prompt('/clear')).toMatchObject(DONE);
  expect(await prompt('FAIL oops')).toMatchObject(failed('failed', 'API Error: 400 oops'));
  expect(await prompt('/clear')).toMatchObject(DONE);
  const held = await box.prompt('pine', 'HOLD /nowhere');
  await box.untilPrompted('HOLD /nowhere');
  expect(await box.json(['interrupt', 'pine'])).toMatchObject({ status: 'interrupted' });
  expect(await box.json(['wait', 'pine', '--prompt', held.promptId])).toMatchObject(failed('interrupted'));
});
