// What only OpenCode has. The suite tries what all programs share.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { applyKinds, audit } from '../operations/gc/support.js';
import { until } from '../support/processes.js';
import { expectExactUsage } from './suite/checks/conversations.js';
import { FREE } from './support/apis/parts.js';
import { rig } from './support/rig.js';
import script from './support/script.cjs';
import { blocked, done, failed, LONG_COMMAND, saying, tool, withTurns } from './support/turns.js';

const OWN_CONTENT = `{ /* the user's own */ "provider": { "pretend": { "models": { "other": { "tool_call": true } } } } }`;
const subagent = (prompt) => tool('task', { description: 'Help', prompt, subagent_type: 'general' });
const question = (text, labels, multiple) => ({
  question: text,
  header: text,
  multiple,
  options: labels.map((label) => ({ label, description: '' })),
});

async function checkDialogs(box) {
  const long = await box.ask(`ASK ${LONG_COMMAND}`);
  expect(long.activity.dialog.request).toBe(`Shell command\n${LONG_COMMAND}`);
  // A person has moved the selection, which only a colour shows.
  await box.press('right');
  expect(await box.respond(await box.outcome(long.promptId), 'allow', '--wait')).toMatchObject(
    done(script.AFTER_COMMAND),
  );
  expect(box.read('repo/f599')).toBe('');

  const questions = [question('Colour?', ['Red', 'Blue'], false), question('Sizes?', ['S', 'M', 'L'], true)];
  const first = await box.ask(`QUOTE ${tool('question', { questions })}`);
  const second = await box.respond(first, '--option', '2', '--wait');
  const review = await box.respond(second, '--option', '1', '--option', '3', '--wait');
  expect(await box.respond(review, '--option', '1', '--wait')).toMatchObject(
    done(expect.stringMatching(/"Blue".*"S, L"/)),
  );

  const denied = await box.ask(subagent('ASK touch by-subagent'));
  expect(denied.activity.dialog.request).toBe('Shell command\ntouch by-subagent');
  expect(await box.respond(denied, 'deny', '--wait')).toMatchObject(done(script.AFTER_COMMAND));
  await expectExactUsage(box);
  const interrupted = await box.ask(subagent('ASK touch by-subagent'));
  expect(await box.interrupt()).toMatchObject({ status: 'interrupted' });
  expect(await box.outcome(interrupted.promptId)).toMatchObject(failed('interrupted'));
  expect(box.read('repo/by-subagent')).toBeUndefined();
  await box.expectReady();
}

async function checkCommands(box) {
  expect(await box.ask('/models')).toMatchObject(blocked('question'));
  expect(await box.ask('into the menu')).toMatchObject({ ...blocked('question'), typed: false });
  await box.interrupt();
  // Its list of completions would take this for /exit.
  await box.expectReady('/exi');

  await box.ok(['send', 'pine', '!']);
  await box.shows(/exit shell mode/);
  expect(await box.ask('touch by-shell')).toMatchObject({ status: 'blocked', typed: false });
  await box.press('escape');
  await box.reach('pine', 'done');

  await box.expectReady('MARK-undone');
  await box.ok(['send', 'pine', '--paste', '/undo ', '--key', 'enter']);
  await box.shows(/1 message reverted/);
  await box.press('ctrl-c');
  await until(
    async () => !(await box.run(['transcript', 'pine'])).stdout.includes('MARK-undone'),
    'the transcript to drop the prompt',
  );
}

test('OpenCode keeps its own settings, and follows a changed spec in one conversation', async () => {
  const box = withTurns(await rig('opencode', undefined, { choreUsage: FREE }));
  box.write('own/tui.json', '{ "plugin": ["./mine.js"], } // with a relative path');
  box.write(
    'own/mine.js',
    `export default { id: 'mine', tui: () => Bun.write(${JSON.stringify(box.path('own/loaded'))}, 'yes') };`,
  );
  box.env.OPENCODE_CONFIG_CONTENT = OWN_CONTENT;
  const declare = (folder, ...args) => {
    const argv = ['env', `OPENCODE_TUI_CONFIG=${box.path('own/tui.json')}`, 'opencode', ...args];
    const words = argv.map((word) => JSON.stringify(word)).join(' ');
    box.declare('pine', `workspace "${box.path(folder)}"`, `argv ${words}`, 'mcp #true');
  };
  const model = async () => JSON.parse((await box.ask('SETTINGS')).answer).model;

  declare('repo', '--model', 'pretend/other', '--prompt', 'MARK-first');
  await box.supervise();
  await box.reach('pine', 'working,done');
  expect(await model()).toBe('other');
  expect(box.prompts()).toEqual(['MARK-first', 'SETTINGS']);
  expect(box.read('own/loaded')).toBe('yes');
  expect((await box.ask('CALL message_ls {}')).answer).toContain('"messages":[]');

  // From 121 columns on, a sidebar shares the rows of its box and its dialogs.
  await box.resize(150, 30);
  await box.shows(/• OpenCode/);
  await checkDialogs(box);
  await checkCommands(box);
  expect(await box.ask('STATUS 503 0')).toMatchObject(failed('failed', 'status 503'));

  await box.respond(await box.ask('ASK touch always'), '--option', '2', '--wait');
  await box.closeViewer();
  await expect
    .poll(async () => JSON.stringify(await box.json(['sleep', 'pine'])), { timeout: 60_000 })
    .toEqual(saying('always'));

  await box.sh('git init -q other; git -C other commit -q --allow-empty -m another');
  fs.rmSync(box.path('repo'), { recursive: true });
  declare('other', '--prompt', 'MARK-second');
  await box.ok(['restart', 'pine']);
  await box.reach('pine', 'working,done');
  expect(await box.ask('RECALL')).toMatchObject(done('recalled [MARK-first MARK-second]'));
  expect(await model()).toBe('model');
  await box.ask("RUN sh -c 'touch here'");
  expect(box.read('other/here')).toBe('');
  expect(box.prompts().filter((prompt) => /^MARK-(first|second)/.test(prompt))).toHaveLength(2);

  const { path } = await box.ok(['transcript', 'pine']);
  await box.ok(['agent', 'retire', 'pine', '--wait']);
  await box.unpublish('pine');
  const { candidates } = await audit(box, '--kind', 'conversation');
  await box.ok([...applyKinds('conversation'), '--only', candidates[0].id]);
  expect(fs.existsSync(path)).toBe(false);
  expect(await box.sh('cd other; opencode session list --format json')).not.toContain('ses_');
});
