// What came after the first release: mail, context, links, sets, conversations, env files and receipts.
import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { PROGRAMS, rig } from '../agents/support/rig.js';
import { LISTENS } from '../operations/mail/support.js';
import { until } from '../support/processes.js';
import { sandbox, spec, task } from '../support/sandbox.js';
import { buildRelease } from './releases.js';

let cli;
beforeAll(() => void (cli = `${buildRelease('4ce1cd2')}/tenure.cjs`), 600_000);

/** Runs a command of the release that must succeed, and gives its document. */
async function old(box, words, options) {
  const { code, stdout, stderr } = await box.run(['--json', ...words], { cli, ...options });
  expect(code, stdout + stderr).toBe(0);
  return JSON.parse(stdout);
}

async function expectSameReading(box, ...commands) {
  for (const words of commands.map((command) => command.split(' ')))
    expect(await box.ok(words), words.join(' ')).toMatchObject(await old(box, words));
}

test('mail, context and links read as they did, and are added to', async () => {
  const box = sandbox();
  for (const name of ['pine', 'oak']) box.declare(name, LISTENS, 'ding');
  const send = async (...words) => (await old(box, ['message', ...words, '-m', 'café\n---\nbody'])).filename;
  const first = await send('send', 'oak', '--as', 'pine', '--subject', 'the parser');
  await send('reply', first, '--as', 'oak');
  await old(box, ['message', 'archive', first, '--as', 'oak']);
  const fromGuest = await send('send', 'oak', '--as', 'guest');
  await send('reply', fromGuest, '--as', 'oak');
  for (const input of ['before', 'now']) await old(box, ['context', 'write', 'oak'], { input });
  await old(box, ['context', 'append', 'oak', '--decision', 'tabs', '--why', 'taste']);
  await old(box, ['resource', 'add', 'https://example.com/a', '--as', 'oak']);

  await box.supervise();
  await until(() => box.read(box.seat('oak', 'heard'))?.includes('[DING]'));
  await expectSameReading(
    box,
    'message ls pine',
    'message ls oak',
    'message ls oak --archive',
    'message ls --as guest',
    `message read oak ${first}`,
    `message thread ${first}`,
    'context read oak --full',
    'resource ls --as oak',
  );
  for (const owner of ['pine', 'oak', 'guest'])
    expect((await box.ok(['message', 'ls', '--as', owner])).messages).toHaveLength(1);
  await box.ok(['message', 'reply', first, '--as', 'oak', '-m', 'today']);
  await box.ok(['context', 'write', 'oak'], { input: 'today' });
  expect(box.read(box.seat('oak', 'resources/context/now.previous.md'))).toContain('now');
  expect((await box.ok(['message', 'ls', 'pine'])).messages).toHaveLength(2);
});

test("an unpublished agent's receipt and mail stay readable, and its successor starts empty", async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  await old(box, ['up', '--once']);
  const { filename } = await old(box, ['message', 'send', 'pine', '--as', 'guest', '-m', 'an old order']);
  await old(box, ['agent', 'retire', 'pine', '--unpublish']);
  await old(box, ['gc', 'apply', '--kind', 'log', '--grace', '0s']);
  // The receipts are what is left once the journal has been rotated.
  fs.rmSync(box.hostPath('journal.jsonl'));

  await expectSameReading(box, 'events', 'message ls dev3.pine');
  expect((await box.ok(['events'])).events.map(({ type }) => type)).toEqual(
    expect.arrayContaining(['unpublish', 'gc']),
  );
  await box.ok(['agent', 'publish', '--spec', '-', '--expect-absent'], { input: spec('pine', task('exec')) });
  expect((await box.ok(['message', 'ls', 'pine'])).messages).toEqual([]);
  expect(await box.sh(`find '${box.seat('pine')}' -name ${filename} -exec cat {} +`)).toContain(
    'an old order',
  );
});

test('a set is still its own, with its secrets, and is updated and pruned', async () => {
  const box = sandbox();
  const apply = ['apply', 'fleet', '--set', 'home', '--prune'];
  const statuses = async () => (await box.ok(apply)).agents.map(({ status }) => status);
  box.write('fleet/oak/agent.kdl', spec('oak', task('exec')));
  box.write('fleet/pine/agent.kdl', spec('pine', task('exec'), 'env-file "keys.env"'));
  box.write('fleet/pine/keys.env', 'B="two\\nlines" # why\nA=1\nA=\'pa$#word\'\n');
  box.write('fleet/pine/persona.md', 'one');
  await old(box, apply);
  await old(box, ['up', '--once']);
  expect((await box.ok(['tasks'])).tasks.map(({ drift }) => drift)).toEqual([false, false]);

  box.write('fleet/pine/keys.env', 'A=2');
  for (const path of ['oak', 'pine/persona.md']) fs.rmSync(box.path('fleet', path), { recursive: true });
  expect(await statuses()).toEqual(['removed', 'published']);
  expect(['keys.env', 'persona.md'].map((name) => box.read(box.seat('pine', name)))).toEqual([
    'A=2',
    undefined,
  ]);
  expect(await statuses()).toEqual(['unchanged']);
});

test('what a render put in an array is still known as its own', async () => {
  const box = sandbox();
  const declare = (rule) =>
    box.declare('pine', task('exec'), `render { json-upsert "s.json" #"{"deny": ["${rule}"]}"# }`);
  declare('old');
  await old(box, ['up', '--materialize-only']);
  box.write(box.seat('pine', 's.json'), '{"deny": ["old", "mine"]}');
  declare('new');
  await box.ok(['up', '--materialize-only']);
  expect(JSON.parse(box.read(box.seat('pine', 's.json')))).toEqual({ deny: ['mine', 'new'] });
});

test.each(PROGRAMS)('a conversation of %s is read, and goes on after a restart', async (program) => {
  const box = await rig(program);
  await old(box, ['init', '--name', 'pine', '--trust', '--', program], { cwd: box.path('repo') });
  await old(box, ['up', '--once']);
  await old(box, ['prompt', 'pine', 'MARK-old', '--wait']);

  await expectSameReading(box, 'transcript pine');
  expect(await box.row('dev3.pine')).toMatchObject({ drift: false, runtime: { state: 'running' } });
  await box.ok(['restart', 'pine']);
  expect(await box.answer('pine', 'RECALL')).toBe('recalled [MARK-old]');
  expect(await box.ok(['agent', 'retire', 'pine', '--unpublish'])).toMatchObject({ status: 'removed' });
});
