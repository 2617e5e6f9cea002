import fs from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { rig } from '../../agents/support/rig.js';
import { until } from '../../support/processes.js';
import { task } from '../../support/sandbox.js';
import { failure } from '../../support/scenes.js';
import { openTerminal } from '../../support/terminal.js';

async function project(file) {
  const box = await rig('claude');
  if (file !== undefined) box.write('repo/.tenure.kdl', file);
  return Object.assign(box, {
    create: (words, options) => box.json(['new', ...words], { cwd: box.path('repo'), ...options }),
    async expectNothingMade() {
      expect(await box.sh('git -C repo branch')).toBe('* main\n');
      expect([box.path('repo.worktrees'), box.seat('')].filter(fs.existsSync)).toEqual([]);
    },
  });
}

const refusal = (code, text) => ({
  ...failure(code, code === 'usage' ? 2 : 1),
  message: expect.stringContaining(text),
});

test('a task goes once to a new agent, all text stays text, and the supervisor is on its own', async () => {
  const box = await project();
  const [folder, name, text] = ['~a "$HOME"\nb', '$USER', '- fix $HOME\n"now"'];
  fs.renameSync(box.path('repo'), box.path(folder));
  box.write(`${folder}/draft`, '');
  const create = (...words) =>
    box.create([name, ...words, '--trust', '--', 'claude'], { cwd: box.path(folder) });
  const first = await create(text, '--wait');
  expect(first).toMatchObject({
    ...{
      status: 'done',
      exit: 0,
      workspace: box.path(`${folder}.worktrees`, name),
      branch: name,
      base: 'main',
    },
    notes: [expect.stringContaining('does not see: draft')],
  });
  expect(box.read(first.path)).toContain('description "- fix $HOME \\"now\\""');
  const { pid, log } = first.supervisor;
  expect(['cwd', 'fd/0', 'fd/1', 'fd/2'].map((link) => fs.readlinkSync(`/proc/${pid}/${link}`))).toEqual([
    '/',
    '/dev/null',
    log,
    log,
  ]);
  expect(box.read(`/proc/${pid}/stat`).split(') ')[1].split(' ')[3]).toBe(String(pid));

  expect(await create(text)).toMatchObject({
    status: 'unchanged',
    promptId: first.promptId,
    supervisor: { pid, log: null },
  });
  expect(await create(`${text} `)).toMatchObject(refusal('already-exists', 'tenure prompt'));
  await box.answer(name, 'next');
  expect(box.prompts()).toEqual([text, 'next']);

  fs.appendFileSync(log, Buffer.alloc(2 ** 20));
  await box.ok(['rm', name]);
  expect(await create(text, '--wait')).toMatchObject({ status: 'done' });
  expect(box.prompts()).toEqual([text, 'next', text]);
  await until(() => fs.statSync(log).size < 2 ** 20, 'the log to be cut');
});

test.each(['^rename .*/agent\\.kdl$', '^rename .*\\.queued$', '^spawn .* up '])(
  'a repeat finishes what was killed at %s',
  async (at) => {
    const box = await project();
    const words = ['pine', 'hello', '--trust', '--wait', '--', 'claude'];
    const killed = box.start(['new', ...words], { cwd: box.path('repo'), trap: { at, action: 'SIGKILL' } });
    expect((await killed.done).signal).toBe('SIGKILL');
    expect(await box.create(words)).toMatchObject({ status: 'done' });
    await box.answer('pine', 'next');
    expect(box.prompts()).toEqual(['hello', 'next']);
  },
);

test('what can be refused is refused before anything is made', async () => {
  const box = await project();
  for (const [words, expected, env] of [
    [['a/b'], refusal('usage', 'may not contain')],
    [['pine', ' '], refusal('usage', 'empty')],
    [['pine', 'fix', 'it'], refusal('usage', 'in quotes')],
    [['pine'], refusal('ambiguous', 'claude and codex')],
    [['pine', '--', 'no-such-program'], refusal('not-found', 'not on your PATH')],
    [['pine', '--template', 'x'], refusal('not-found', 'no .tenure.kdl')],
    [['pine', '--from', 'nowhere', '--', 'claude'], refusal('not-found', 'nowhere')],
    [['pine', '--trust', '--', 'claude'], refusal('denied', 'An agent'), { ST_AGENT: 'dev3.oak' }],
  ])
    expect(await box.create(words, { env })).toMatchObject(expected);
  await box.expectNothingMade();
});

test('it claims no success without a supervisor that will launch the agent', async () => {
  const box = await project();
  const words = ['pine', '--', 'sleep', '600'];
  box.declare(
    'oak',
    task('exec', 'main', `cd ../../../../repo; tenure new ${words.join(' ')} 2> ../said; exec sleep 600`),
  );
  await box.upOnce();
  await until(() => box.read('said')?.includes('self-target'));

  const narrow = await box.supervise(['--agent', 'oak']);
  expect(await box.create(words)).toMatchObject(refusal('supervisor-running', `kill ${narrow.pid}`));
  await narrow.stop();
  expect(await box.sh('git -C repo branch')).toBe('* main\n');

  expect(await box.create(words, { env: { TENURE_SCOPES: 'bad' } })).toMatchObject(
    refusal('not-running', 'TENURE_SCOPES'),
  );
  expect(await box.create([words[0], '--wait', ...words.slice(1)])).toMatchObject({ status: 'unchanged' });
  await box.untilRow('dev3.pine', 'running');

  // The supervisor runs by now, with a PATH that lacks this.
  box.write('later/tool', '#!/bin/sh\ntouch "$TENURE_SEAT/ran"; exec sleep 600\n', 0o755);
  const env = { PATH: `${box.path('later')}:${box.env.PATH}` };
  expect(await box.create(['elm', '--', 'tool'], { env })).toMatchObject({ status: 'published' });
  await until(() => box.read(box.seat('elm', 'ran')) === '');
});

test('--wait ends with 5 at a dialog, and with 1 and the last lines if the setup fails', async () => {
  const box = await project();
  expect(await box.create(['pine', 'hello', '--wait', '--', 'claude'])).toMatchObject({
    status: 'blocked',
    exit: 5,
  });
  box.write('repo/.tenure.kdl', 'argv "claude"\nsetup "echo no $((6 * 7)); exit 3"\n');
  expect(await box.create(['oak', 'hello', '--wait', '--trust'])).toMatchObject(
    refusal('not-running', 'no 42'),
  );
});

test('a template is laid over the defaults, and relative paths mean the project', async () => {
  const box = await project(`
    argv "wrapper"; adapter "claude"
    check "one"; port "A"
    env { KEPT "1"; CHANGED 1.10 }
    env-file ".env"
    render { copy "notes.md" "NOTES.md" }
    exec "dev" { command "sleep 600"; cwd "." }
    template "other" {
      command "echo $KEPT $CHANGED $SECRET $(cat NOTES.md) > seen; exec sleep 600"
      check "two"; port "A" "B"
      env { CHANGED 2.10 }
    }`);
  box.write('repo/.env', 'SECRET=s\n');
  box.write('repo/notes.md', 'notes\n');
  const { path, workspace } = await box.create(['pine', '--template', 'other', '--trust']);
  await until(() => box.read(`${workspace}/seen`) === '1 2.10 s notes\n');
  expect(box.read(path).match(/(adapter|check|port|cwd|trust) .*/g)).toEqual([
    'trust #true',
    'port "A"',
    `cwd "${workspace}"`,
    'check "two"',
    'port "B"',
  ]);
  expect(box.read((await box.create(['oak', '--', 'sleep', '$1'])).path).match(/(argv|adapter) .*/g)).toEqual(
    ['argv "sleep" "$$1"'],
  );
});

test('a mistake in .tenure.kdl is reported at its line', async () => {
  const box = await project();
  for (const line of [
    'setup 3',
    'host "x"',
    'workspace "/"',
    'agent "x" {}',
    'templat "x" {}',
    'template "x" { retired #true }',
    'setup "',
  ]) {
    box.write('repo/.tenure.kdl', `argv "sleep"\n${line}\n`);
    expect(await box.create(['pine', '--trust'])).toMatchObject(
      refusal('invalid-spec', 'repo/.tenure.kdl:2:'),
    );
  }
  await box.expectNothingMade();
});

test('only a person approves .tenure.kdl, for one repository and until it changes', async () => {
  const file = 'argv "sleep" "600" // \u200b\n';
  const box = await project(file);
  const asAgent = { env: { ST_AGENT: 'dev3.oak' } };
  expect(await box.create(['pine'])).toMatchObject(refusal('denied', '--trust'));
  expect(await box.create(['pine', '--trust'], asAgent)).toMatchObject(refusal('denied', 'An agent'));
  const terminal = openTerminal(
    box,
    'cd repo; tenure new pine; echo "first $?"; read go; tenure new pine; echo "second $?"; read go',
    { cols: 200 },
  );
  await terminal.shows('[y/N]');
  await terminal.shows('// \\u{200b}');
  terminal.type('\r');
  await terminal.shows('first 1');
  await box.expectNothingMade();

  terminal.type('\r');
  await until(() => terminal.lines().filter((line) => line.includes('[y/N]')).length === 2);
  box.write('repo/.tenure.kdl', 'argv "sleep" "601"\n');
  terminal.type('y\r');
  await terminal.shows('second 0');
  expect(box.read(box.seat('pine', 'agent.kdl'))).toContain('"600"');
  expect(await box.create(['oak'])).toMatchObject(failure('denied'));
  box.write('repo/.tenure.kdl', file);
  expect(await box.create(['oak'], asAgent)).toMatchObject({ exit: 0 });
  await box.sh('git clone -q repo clone; cp repo/.tenure.kdl clone');
  expect(await box.create(['elm'], { cwd: box.path('clone') })).toMatchObject(failure('denied'));
});

test('with no program named, it takes the only coding agent, or asks', async () => {
  const box = await project();
  const terminal = openTerminal(box, 'cd repo; tenure new pine; echo "ended $?"; read go');
  await terminal.shows('Which coding agent?');
  terminal.type('2\r');
  await terminal.shows('ended 0');
  expect(box.read(box.seat('pine', 'agent.kdl'))).toContain('argv "codex"');

  await box.sh('mkdir only; ln -s "$(command -v git)" ../bin/claude only');
  const { path } = await box.create(['oak'], { env: { PATH: box.path('only') } });
  expect(box.read(path)).toContain('argv "claude"');
});

test('trust #true is recorded where each launch looks for it, by many at once, and not in a dry run', async () => {
  const box = await rig('claude');
  const names = ['a', 'b', 'c', 'd', 'e'];
  const settings = box.path('other/.claude.json');
  for (const name of names)
    box.declare(
      name,
      'argv "claude"',
      `trust #${name !== 'e'}`,
      `env { CLAUDE_CONFIG_DIR "${dirname(settings)}" }`,
    );
  await box.ok(['up', '--dry-run']);
  expect(box.read(settings)).toBeUndefined();
  await box.upOnce();
  expect(Object.keys(JSON.parse(box.read(settings)).projects).sort()).toEqual(
    names.slice(0, 4).map((name) => box.seat(name)),
  );
  expect(box.read('home/.claude.json')).toBeUndefined();
});
