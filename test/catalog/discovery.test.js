import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox, spec, task } from '../support/sandbox.js';

const BARE = 'agent { command "true" }\n';
const busIds = async (box) => (await box.json(['ls'])).agents.map(({ identity }) => identity);
const codes = async (box, ...flags) =>
  (await box.json(['validate', ...flags])).issues.map(({ severity, code }) => `${severity} ${code}`);

test('specs are found where they may be, and nowhere else', async () => {
  const box = sandbox();
  const found = {
    'agents/dev3/pine/agent.kdl': 'dev3.pine',
    'agents/dev3/archive/agent.kdl': 'dev3.archive',
    'agents/dev4/oak.kdl': 'dev4.oak',
    'agents/elm/agent.kdl': 'dev3.elm',
    'team/deep/dev5/ash/agent.kdl': 'dev5.ash',
    'team/logs/fir.kdl': 'logs.fir',
    'yew.kdl': 'dev3.yew',
  };
  const ignored = [
    'agents/dev3/pine/notes.kdl',
    'agents/dev3/pine/work/x/agent.kdl',
    'agents/dev3/unpublished/old.kdl',
    'agents/archive/old/agent.kdl',
    'team/deep/dev5/ash/work/x.kdl',
    'checkout/x.kdl',
    'team/.#x.kdl',
    ...['.st2', 'node_modules', 'resources', 'inbox', 'archive'].map((name) => `team/${name}/x.kdl`),
    ...['.git', 'logs', 'pty', '_templates'].map((name) => `${name}/x.kdl`),
  ];
  for (const path of [...Object.keys(found), ...ignored]) box.write(`catalog/${path}`, BARE);
  box.write('catalog/checkout/.git', 'gitdir: elsewhere');
  box.write('catalog/layout.kdl', 'layout { pane }');
  box.write('catalog/agents/inbox/real/agent.kdl', 'agent { host "inbox"; command "true" }');
  fs.symlinkSync(box.catalog, box.path('catalog/team/loop'));
  expect(await busIds(box)).toEqual([...Object.values(found), 'inbox.real'].sort());
});

test('a folder, a FIFO, a dead link and another format each get a message that names the cause', async () => {
  const box = sandbox();
  await box.sh(
    'cd catalog; mkdir -p agents/dev3; cd agents/dev3; mkdir -p a/agent.kdl b c d; mkfifo b/agent.kdl; ln -s gone c/agent.kdl; touch d/agent.toml',
  );
  const { issues, exit } = await box.json(['validate']);
  expect([exit, ...issues.map(({ message }) => message)]).toEqual([
    1,
    ...[/a folder/, /a FIFO/, /symlink/, /KDL/].map((pattern) => expect.stringMatching(pattern)),
  ]);
  expect(issues[3].code).toBe('unsupported-format');
  expect((await box.json(['agent', 'retire', 'b'])).code).toBe('invalid-spec');
});

test('a file in place of agents/ is an error, not an empty catalog', async () => {
  const box = sandbox();
  box.write('catalog/agents', '');
  expect(await codes(box)).toEqual(['error unreadable']);
  for (const command of ['tasks', 'ls']) expect((await box.json([command])).exit).toBe(1);
});

test('validate reports each clash once, and counts the duplicates', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  for (const name of ['one', 'two']) box.write(`catalog/${name}.kdl`, spec('pine', task('exec')));
  box.declare('oak', task('exec', 'x', 'true', 'id "shared"'));
  box.declare('elm', task('exec', 'x', 'true', 'id "shared"'));
  expect(await box.json(['validate'])).toMatchObject({ agents: 5, errors: 2, warnings: 0, exit: 1 });
  expect(await codes(box)).toEqual(['error dup-id', 'error dup-id']);
});

test('a missing path is an error inside the catalog, and outside it a warning on its own host', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'), 'workspace "/nonexistent/pine"', 'supervisor "nobody"', 'ding');
  expect(await codes(box)).toEqual(['warn bad-path', 'warn dangling-supervisor']);
  expect((await box.json(['validate'])).exit).toBe(0);
  expect((await box.json(['validate', '--strict'])).exit).toBe(1);
  box.declare('nobody', task('exec', 'main', 'true', 'cwd "missing"'));
  expect(await codes(box, '--host', 'dev4')).toEqual(['error bad-path']);
});

test("all of a file's problems come at once, each with its line and a caret", async () => {
  const box = sandbox();
  const path = box.write(
    box.seat('pine', 'agent.kdl'),
    'agent "oak" {\n\ttype "cron"\n\tschedule\n\texec { command "x" }\n\tname "松"; retired "true"\n}',
  );
  box.write('catalog/agent.kdl', BARE);
  box.write('catalog/agents/dev3/idle/agent.kdl', 'agent { host "dev4" }');
  expect(await codes(box)).toEqual([
    'error no-identity',
    'error not-runnable',
    'warn host-path-mismatch',
    'warn id-path-mismatch',
    'error unknown-type',
    'error parse-error',
    'error unknown-task-kind',
    'error parse-error',
  ]);
  const { stdout } = await box.run(['validate']);
  expect(stdout).toContain(`${path}:5:20: error [parse-error]`);
  expect(stdout).toContain(`  5 |  name "松"; retired "true"\n    | ${' '.repeat(20)}^\n`);
});

test('a link that loops is reported, and hides no other seat', async () => {
  const box = sandbox();
  for (const name of ['ash', 'yew']) box.declare(name, task('exec'));
  fs.symlinkSync('loop', box.seat('loop'));
  expect([await busIds(box), await codes(box)]).toEqual([['dev3.ash', 'dev3.yew'], ['error unreadable']]);
});
