import { expect, test } from 'vitest';
import { running } from '../agents/support/rig.js';
import { until } from '../support/processes.js';
import { testWith } from '../support/programs.js';
import { sandbox, spec, task } from '../support/sandbox.js';
import { blocksOf } from './pages.js';

const commandsOf = (guide, text) => blocksOf(`docs/${guide}.md`, 'sh').find((code) => code.includes(text));

test('a piped prompt gets its own answer, after the one before it', async () => {
  const box = await running('claude');
  box.write('repo/package.json', '{ "name": "changed" }\n');
  const printed = await box.sh(commandsOf('talk-to-agents', 'run the tests'), { cwd: box.path('repo') });
  expect(printed).toMatch(/^echo diff --git [^]*"changed"/m);
  expect(box.prompts()).toEqual(['run the tests', expect.stringContaining('"changed"')]);
});

testWith('jq')('queued prompts go in order, and the wait gives the answer to the second', async () => {
  const box = await running('claude');
  expect(await box.sh(commandsOf('talk-to-agents', '--queue'))).toMatch(/^echo update the docs$/m);
  expect(box.prompts()).toEqual(['fix the parser', 'update the docs']);
});

testWith('jq')('a script reads a request, and allows it by its id', async () => {
  const box = await running('claude');
  await box.ok(['prompt', 'pine', 'ASK touch allowed', '--queue']);
  expect(await box.sh(commandsOf('talk-to-agents', '--dialog'))).toContain('touch allowed');
  expect(box.read('repo/allowed')).toBe('');
});

test('a roll-out restarts the agent whose spec has changed, and no other', async () => {
  const box = sandbox();
  for (const name of ['oak', 'pine']) box.write(`fleet/${name}.kdl`, spec(name, task('exec')));
  await box.ok(['apply', 'fleet', '--set', 'work']);
  await box.upOnce();
  await Promise.all([box.pid('oak'), box.pid('pine')]);
  box.write('fleet/pine.kdl', spec('pine', task('exec'), 'env { MODEL "large" }'));
  await box.sh(commandsOf('keep-a-fleet-running', 'tenure apply'));
  await box.pid('pine', 'main', 2);
  expect(box.pids('oak')).toHaveLength(1);
});

testWith('jq')('a message that is answered from a shell ends the wait of its sender', async () => {
  const guide = 'let-agents-write-to-each-other';
  const box = sandbox({ env: { USER: 'ada' } });
  box.declare('oak', task('exec'));
  const asOak = { env: { ST_AGENT: 'dev3.oak' } };
  const unread = async () => (await box.ok(['message', 'ls'], asOak)).messages.length;

  const sent = box.sh(commandsOf(guide, 'message send'));
  await until(unread, 'the message to arrive');
  expect(await box.sh(commandsOf(guide, 'message reply'), asOak)).toContain('review the parser');
  expect([(await sent).trim(), await unread()]).toEqual(['two bugs; see my branch', 0]);
  expect(await box.sh(commandsOf(guide, 'context write'), asOak)).toContain('the lexer is done');
});
