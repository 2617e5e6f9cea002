// What the suite for all programs does not ask of Pi.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { applyKinds, audit } from '../operations/gc/support.js';
import { until } from '../support/processes.js';
import { rig } from './support/rig.js';
import script from './support/script.cjs';
import { blocked, done, failed, saying, withTurns } from './support/turns.js';

const KIND = ['--kind', 'conversation'];

const staysAwake = async (box, why) =>
  expect(await box.json(['sleep', 'pine'])).toMatchObject({ code: 'in-use', message: saying(why) });
const transcriptOf = (box) => box.ok(['transcript', 'pine']);
const promptsOf = async (box) =>
  (await transcriptOf(box)).entries.flatMap(({ role, text }) => (role === 'user' ? text : []));

test('Pi takes any text as text, and is followed through its menus, a rewind and changed arguments', async () => {
  const box = withTurns(await rig('pi'));
  box.write('home/.pi/agent/prompts/greet.md', 'Greet $1');
  box.write(
    'home/.pi/agent/settings.json',
    JSON.stringify({ ...JSON.parse(box.read('home/.pi/agent/settings.json')), editorPaddingX: 2 }),
  );
  const sessions = ['--session-dir', box.path('sessions')];
  box.runWith('pine', [...sessions, '-xt', 'bash', '--model', 'pretend/other', 'MARK-first'], 'mcp #true');
  await box.supervise();

  // The first of these is sent while Pi starts, and must wait for the turn of the prompt in its arguments.
  const texts = [' \n!!touch ran', 'exit', '\n> a quote\nends in \\', `a rule\n${'─'.repeat(30)}`];
  for (const text of texts) expect(await box.ask(text)).toMatchObject(done(`echo ${text.trim()}`));
  expect(await box.ask(' /new')).toMatchObject({ code: 'usage', typed: false });
  expect(await box.ask('/greet Ada')).toMatchObject(done('echo Greet Ada'));
  expect(await box.ask('/thinking none')).toMatchObject(failed('failed', 'Unknown thinking level'));
  const said = ['MARK-first', ...texts.map((text) => text.trim()), '/greet Ada'];

  await box.expectReady('MARK-undone');
  expect(await box.ask('/tree')).toMatchObject(blocked('question'));
  expect(await box.ask('not for the menu')).toMatchObject({ ...blocked('question'), typed: false });
  await box.press('up', 'up', 'enter');
  const { activity } = await box.untilAgent(({ activity }) => activity.dialog?.options.length > 0);
  expect(await box.respond({ activity }, '--option', '1')).toMatchObject({ label: 'No summary' });
  await until(async () => (await promptsOf(box)).length === said.length, 'the rewind');
  expect(await promptsOf(box)).toEqual(said);

  box.runWith('pine', [...sessions, 'MARK-first'], 'mcp #true');
  await box.ok(['restart', 'pine']);
  expect(await box.ask('RECALL')).toMatchObject(done('recalled [MARK-first]'));
  expect(await box.ask('RUN sh -c "touch ran"')).toMatchObject(done(script.AFTER_COMMAND));
  expect(box.read('repo/ran')).toBe('');
  expect(box.prompts().filter((text) => text === 'MARK-first')).toHaveLength(1);
  const lines = box
    .read((await transcriptOf(box)).path)
    .trim()
    .split('\n')
    .map(JSON.parse);
  const models = lines.flatMap(({ message }) => message?.model ?? []);
  expect([models[0], models.at(-1)]).toEqual(['other', 'model']);
  const [{ outputTokens }] = (await box.ok(['usage', 'pine'])).usage;
  expect(outputTokens).toBe(lines.reduce((sum, { message }) => sum + (message?.usage?.output ?? 0), 0));
});

test("a person's words join Pi's turn, it keeps awake for what a resume would lose, and gc deletes all its copies", async () => {
  const box = withTurns(await rig('pi'));
  box.write('repo/.pi/settings.json', '{}');
  box.runWith('pine', ['--name', 'given']);
  await box.supervise();
  const trust = { activity: await box.reach('pine', 'blocked') };
  expect(await box.respond(trust, 'deny')).toMatchObject({ label: 'Do not trust (this session only)' });

  const promptId = await box.begin(`RUN sh -c "until test -e go; do sleep 0.05; done"`);
  await box.shows(/Elapsed/);
  await box.ok(['send', 'pine', '--paste', 'and this', '--key', 'enter']);
  await box.shows(/Steering: and this/);
  box.write('repo/go', '');
  expect(await box.outcome(promptId)).toMatchObject(done('echo and this'));
  await staysAwake(box, 'trust that is for this session only');
  expect(await box.ask('/name mine')).toMatchObject(done(null));
  await staysAwake(box, 'a name that its arguments would undo');

  const { path: first } = await transcriptOf(box);
  fs.mkdirSync(box.path('moved'));
  box.declare('pine', `workspace "${box.path('moved')}"`, 'argv "pi"');
  const cutId = await box.begin('HOLD /for-ever');
  await box.ok(['restart', 'pine']);
  expect(await box.outcome(cutId)).toMatchObject(failed('interrupted', 'cut short'));
  await box.expectReady();
  const { path, conversationId } = await transcriptOf(box);
  expect(path).not.toBe(first);
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);

  // Its own folder's sessions are all that tenure knows of a Pi that someone else has started.
  const stranger = box.spawn('pi', ['-c', '-p', 'HOLD /nowhere'], { cwd: box.path('moved') });
  await box.untilPrompted('HOLD /nowhere');
  expect((await audit(box, ...KIND)).at(path)).toMatch(/^safe_after_closeout.*the Pi conversation of pid/);
  await stranger.stop();
  await box.ok([...applyKinds('conversation'), '--only', conversationId]);
  expect([first, path].filter(fs.existsSync)).toEqual([]);
});

test('a turn that `interrupt` has stopped at a dialog is not done, though the model still answers', async () => {
  const box = withTurns(await rig('pi'));
  // This key only closes the dialog.
  box.write('catalog/profiles/pi.kdl', 'profile "pi" { keys { interrupt-dialog "escape"; interrupt "f1" } }');
  box.runWith('pine', []);
  await box.upOnce();
  const { promptId } = await box.ask('ASK touch refused');
  expect(await box.interrupt()).toMatchObject({ status: 'interrupted' });
  expect(await box.outcome(promptId)).toMatchObject(failed('interrupted'));
  expect((await transcriptOf(box)).entries.at(-1).text).toBe(script.AFTER_COMMAND);
});
