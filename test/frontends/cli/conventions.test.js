import fs from 'node:fs';
import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { schemaOf } from '../../../src/operations/table/operation.js';
import { COMMANDS, loadCommand } from '../../support/commands.js';
import { testWith } from '../../support/programs.js';
import { REPOSITORY, sandbox, task } from '../../support/sandbox.js';
import { failure } from '../../support/scenes.js';
import { readSchema } from '../../support/schemas.js';
import { openTerminal } from '../../support/terminal.js';

test('every command has a schema, and help lists it', async () => {
  const { stdout, code } = await sandbox().run(['--help']);
  expect(code).toBe(0);
  for (const name of COMMANDS.keys()) {
    expect(readSchema(schemaOf(name)).title).toBe(schemaOf(name));
    expect(stdout).toContain(`\n  ${name} `);
  }
});

test.each([
  [''],
  ['nonsense'],
  ['agent'],
  ['agent nonsense'],
  ['tasks extra'],
  ['tasks --nonsense'],
  ['tasks --host'],
  ['tasks --host a --host b'],
  ['tasks --host ../x'],
  ['tasks --catalog='],
  ['agent show'],
  ['up --once --dry-run'],
  ['up --interval soon'],
  ['logs x -n many'],
])('"tenure %s" is a usage error, for programs and for people', async (line) => {
  const box = sandbox();
  const args = line.split(' ').filter(Boolean);
  expect(await box.json(args)).toMatchObject(failure('usage', 2));
  expect(await box.run(args)).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/tenure: usage: .*\n$/),
  });
});

test('the catalog and host come from flags anywhere, then the environment, then the defaults', async () => {
  const box = sandbox();
  const site = async (args, env) => {
    const { catalog, host } = await box.json(args, { env });
    return [catalog, host];
  };
  for (const folder of ['other', 'state/tenure/default/catalog', 'home/.local/state/tenure/default/catalog'])
    fs.mkdirSync(box.path(folder), { recursive: true });
  expect(await site(['--catalog', 'other', 'tasks', '--host=h'])).toEqual([box.path('other'), 'h']);
  expect(await site(['tasks'])).toEqual([box.catalog, 'dev3']);
  const unset = { CATALOG: '', TENURE_HOST: '' };
  expect(await site(['tasks'], { ...unset, XDG_STATE_HOME: box.path('state') })).toEqual([
    box.path('state/tenure/default/catalog'),
    hostname().split('.')[0],
  ]);
  expect((await site(['tasks'], unset))[0]).toBe(box.path('home/.local/state/tenure/default/catalog'));
  box.declare('1e3', task('exec'));
  expect(await box.ok(['agent', '--host', 'h', 'show', '1e3'])).toMatchObject({ busId: 'dev3.1e3' });
});

test('a missing catalog is an error that creates nothing', async () => {
  const box = sandbox();
  for (const command of ['tasks', 'ls', 'validate', 'up', 'down', 'doctor'])
    expect(await box.json([command, '--catalog', 'missing'])).toMatchObject(failure('not-found'));
  expect(fs.existsSync(box.path('missing'))).toBe(false);
  const { stderr } = await box.run(['tasks', '--catalog', 'a\x1b[2J\nb']);
  expect(stderr).toMatch(/^tenure: not-found: [^\x1b\n]*a\\u\{1b\}\[2J\\nb[^\x1b\n]*\n$/);
});

test('output that cannot be written is a failure, but a reader that leaves is not', async () => {
  const box = sandbox();
  expect((await box.spawn('sh', ['-c', 'tenure validate --json > /dev/full']).done).code).toBe(1);
  box.write('catalog/logs/x.log', 'line\n'.repeat(100_000));
  expect(await box.sh('(tenure logs x -n 100000 -f; echo "exit $?" > status) | head -1; cat status')).toBe(
    'line\nexit 0\n',
  );
});

function withOddAgent() {
  const box = sandbox();
  box.declare('pine', task('exec'));
  box.declare('o $(touch hit)', 'command "true"');
  return box;
}

test('bash completes commands, flags, values and ids, as text', async () => {
  const box = withOddAgent();
  const complete = async (...words) => {
    const script =
      'eval "$(tenure completions bash)"; COMP_WORDS=(tenure "$@"); COMP_CWORD=$#; _tenure; printf "%s\\n" "${COMPREPLY[@]}"';
    return (await box.spawn('bash', ['-c', script, '-', ...words]).done).stdout.trimEnd().split('\n');
  };
  expect(await complete('agent', 're')).toEqual(['resume', 'retire']);
  expect(await complete('agent', 'retire', '--w')).toEqual(['--wait']);
  expect(await complete('status', '--set', 'a')).toEqual(['available', 'away']);
  expect(await complete('agent', 'retire', '')).toEqual(['dev3.o\\ \\$\\(touch\\ hit\\)', 'dev3.pine']);
  expect(await complete('logs', 'dev3.p')).toEqual(['dev3.pine', 'dev3.pine.main']);
  expect(await complete('queue', 'r')).toEqual(['resume', 'rm']);
  expect(await complete('answer', 'pine', '')).toEqual(['allow', 'deny']);
  expect(await complete('interrupt', 'dev3.pine.')).toEqual(['dev3.pine.main']);
  box.declare('oak', task('pty'));
  const { promptId } = await box.ok(['prompt', 'oak', 'later', '--queue']);
  expect(await complete('queue', 'rm', 'oak', '')).toEqual([promptId]);
  expect(await complete('--catalog', 'home', 'logs', 'dev3.p')).toEqual(['']);
  expect(box.read('hit')).toBeUndefined();
});

testWith('zsh')('zsh completes commands and ids', async () => {
  const box = withOddAgent();
  box.write(
    'home/.zshrc',
    'autoload -U compinit; compinit -u; eval "$(tenure completions zsh)"; PS1="ready> "\n',
  );
  const terminal = openTerminal(box, 'exec zsh -i');
  await terminal.shows('ready>');
  terminal.type('tenure agent unpub\tdev3.o\t');
  await terminal.shows('tenure agent unpublish dev3.o\\ \\$\\(touch\\ hit\\)');
  expect(box.read('hit')).toBeUndefined();
});

test("every command's text is that of its line in the table, and no text lacks a line", async () => {
  for (const [name, load] of COMMANDS) expect((await loadCommand(name)).operation, name).toBe(await load());
  const files = [...COMMANDS.keys()].map((name) => `${name.replaceAll(' ', '-')}.ts`);
  expect(fs.readdirSync(`${REPOSITORY}src/frontends/cli/text`).sort()).toEqual(files.sort());
});
