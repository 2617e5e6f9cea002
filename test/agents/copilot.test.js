// What only Copilot CLI does. The suite has what all programs share.
import fs from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../support/processes.js';
import { flagsOf } from './support/rig.js';
import script from './support/script.cjs';
import { blocked, done, failed, launched, LONG_COMMAND, NEVER, saying, tool } from './support/turns.js';

const inBackground = (prompt) =>
  tool('task', {
    name: 'kid',
    description: 'Help',
    prompt,
    agent_type: 'general-purpose',
    mode: 'background',
  });

function addHooks(box) {
  const block = (reason) => `echo '${JSON.stringify({ decision: 'block', reason })}'`;
  const hooks = {
    agentStop: [{ type: 'command', bash: `if rm again 2>/dev/null; then ${block('SAY at last')}; fi` }],
    userPromptSubmitted: [{ type: 'command', bash: `if grep -q forbidden; then ${block('not that')}; fi` }],
  };
  box.write('home/.copilot/hooks/own.json', JSON.stringify({ version: 1, hooks }));
}

test('its commands, hooks, forms and work in the background', async () => {
  const box = await launched('copilot', { setUp: addHooks });
  for (const text of ['& deploy', '$', 'Exit'])
    expect(await box.ask(text)).toMatchObject(done(expect.stringMatching(/^echo /)));
  for (const text of ['/nothing', '/nothing again'])
    expect(await box.ask(text)).toMatchObject(failed('failed', 'Unknown command'));
  expect(await box.ask('forbidden')).toMatchObject(failed('failed', 'not that'));
  box.write('repo/again', '');
  expect(await box.ask('SAY at first')).toMatchObject(done(saying('at last')));

  const long = await box.ask(`ASK ${LONG_COMMAND}`);
  expect(long.activity.dialog.request).toContain(LONG_COMMAND);
  await box.respond(long, 'deny');

  const properties = {
    sizes: { type: 'array', items: { type: 'string', enum: ['S', 'M', 'L'] } },
    name: { type: 'string' },
  };
  const sizes = await box.ask(
    `QUOTE ${tool('ask_user', { message: 'Order?', requestedSchema: { properties } })}`,
  );
  const name = await box.respond(sizes, '--option', '1', '--option', '3', '--wait');
  expect(name).toMatchObject(blocked('question'));
  expect(await box.respond(name, '--text', 'Bob', '--wait')).toMatchObject(
    done(expect.stringMatching(/S, ?L.*Bob/)),
  );

  const command = 'sh -c "sleep 900"';
  const started = await box.ask(tool('bash', { command, description: 'Serve', mode: 'async' }));
  expect(started).toMatchObject({ ...done(script.AFTER_COMMAND), activity: { background: [command] } });
  await box.begin(NEVER);
  expect(await box.interrupt()).toMatchObject({ status: 'interrupted', background: [command] });

  const asked = await box.ask(inBackground('ASK touch by-kid'));
  expect(asked).toMatchObject(blocked('permission'));
  expect(await box.respond(asked, 'allow', '--wait')).toMatchObject({ status: 'done' });
  expect(box.read('repo/by-kid')).toBe('');
  const promptId = await box.begin(inBackground(NEVER));
  await box.expectReady('meanwhile');
  expect(await box.interrupt()).toMatchObject({ status: 'interrupted' });
  expect(await box.outcome(promptId)).toMatchObject(failed('interrupted'));
  await box.expectReady();
});

test('a resume follows its arguments, and gc deletes its whole folder', async () => {
  const box = await launched('copilot');
  const restartWith = async (...args) => {
    box.runWith('pine', [...flagsOf('copilot'), ...args]);
    await box.ok(['restart', '--drifted']);
  };
  await box.ask('MARK-one');
  await box.ask('/add-dir /usr/share');
  expect(await box.json(['sleep', 'pine'])).toMatchObject({ code: 'in-use', message: saying('/usr/share') });

  await restartWith('--name', 'tree', '--plan', '--model', 'gpt-4o', '-i', 'MARK-first');
  // In plan mode it puts words of its own before a prompt.
  const firstPrompts = () => box.prompts().filter((text) => text.endsWith('MARK-first'));
  await until(() => firstPrompts().length > 0, 'the model to get the first prompt');
  await box.reach('pine', 'idle,done');
  await box.shows(/Plan · .*gpt-4o/);
  await restartWith('-i', 'MARK-first');
  expect(await box.ask('RECALL')).toMatchObject(done(saying('MARK-one MARK-first')));
  await box.shows(/Interactive · .*gpt-4\.1/);
  expect(firstPrompts()).toHaveLength(1);

  const { path, conversationId } = await box.ok(['transcript', 'pine']);
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  await box.ok(['gc', 'apply', '--grace', '0s', '--kind', 'conversation', '--only', conversationId]);
  expect(fs.existsSync(dirname(path))).toBe(false);
  expect(box.keptTranscripts('pine')).toEqual([]);
});
