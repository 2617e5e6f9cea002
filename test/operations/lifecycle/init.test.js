import fs from 'node:fs';
import { expect, test } from 'vitest';
import { rig } from '../../agents/support/rig.js';
import { snapshot } from '../../support/sandbox.js';
import { failure } from '../../support/scenes.js';

const initIn = (box, folder, ...words) => box.json(['init', ...words], { cwd: box.path(folder) });

test('--worktree makes a branch or takes one, can be repeated, and leaves nothing when it is refused', async () => {
  const box = await rig('claude');
  await box.sh('cd repo; git branch feature/old; mkdir deep');
  const pine = { workspace: box.path('repo.worktrees/pine'), branch: 'pine', trustedIn: null };
  expect(await box.init('pine', '--worktree')).toMatchObject({ status: 'published', ...pine });
  expect(await box.init('pine', '--worktree')).toMatchObject({ status: 'unchanged', ...pine });
  expect(await initIn(box, 'repo/deep', '--name', 'oak', '--worktree', 'feature/old')).toMatchObject({
    exit: 0,
    branch: 'feature/old',
  });
  expect(await initIn(box, 'repo.worktrees/oak', '--name', 'ash', '--worktree')).toMatchObject({
    workspace: box.path('repo.worktrees/ash'),
  });

  await box.init('elm');
  expect(await initIn(box, 'repo', '--name', 'elm', '--worktree', '--trust', '--', 'codex')).toMatchObject({
    exit: 3,
  });
  expect(await initIn(box, 'repo', '--name', 'fir', '--worktree', 'main')).toMatchObject(
    failure('already-exists'),
  );
  expect(await initIn(box, 'repo', '--name', 'fir', '--worktree', 'a..b')).toMatchObject(failure('usage', 2));
  expect(await initIn(box, 'home', '--worktree')).toMatchObject(failure('usage', 2));
  expect(fs.readdirSync(box.path('repo.worktrees'))).toEqual(['ash', 'oak', 'pine']);
  expect([fs.readdirSync(box.seat('')), box.read('home/.codex/config.toml')]).toEqual([
    ['ash', 'elm', 'oak', 'pine'],
    undefined,
  ]);

  // Never launched, and still gc's to reclaim.
  await box.ok(['up', '--once', '--agent', 'elm']);
  await box.ok(['agent', 'retire', 'ash', '--unpublish']);
  expect((await box.ok(['gc', 'apply', '--grace', '0s', '--kind', 'worktree'])).removed).toMatchObject([
    { path: box.path('repo.worktrees/ash') },
  ]);
});

test("--trust keeps the rest of claude's settings, their mode and their symlink", async () => {
  const box = await rig('claude');
  const settings = {
    theme: 'dark',
    projects: { '/other': { allowedTools: ['x'] }, [box.path('repo')]: { history: [1] } },
  };
  fs.symlinkSync(
    box.write('dotfiles/claude.json', JSON.stringify(settings), 0o640),
    box.path('home/.claude.json'),
  );
  expect(await box.init('pine', '--trust')).toMatchObject({ trustedIn: box.path('home/.claude.json') });
  settings.projects[box.path('repo')].hasTrustDialogAccepted = true;
  expect([
    JSON.parse(box.read('dotfiles/claude.json')),
    fs.statSync(box.path('dotfiles/claude.json')).mode & 0o777,
  ]).toEqual([settings, 0o640]);
});

test("--trust adds one table to codex's settings, once, whatever the folder is called", async () => {
  const box = await rig('codex');
  const folder = 'a "quoted" \\ ].name';
  fs.mkdirSync(box.path(folder));
  box.write('home/.codex/config.toml', '# mine\r\nmodel = "x"');
  for (const name of ['pine', 'oak'])
    expect(await initIn(box, folder, '--name', name, '--trust', '--', 'codex')).toMatchObject({ exit: 0 });
  expect(box.read('home/.codex/config.toml')).toBe(
    `# mine\r\nmodel = "x"\n[projects.${JSON.stringify(box.path(folder))}]\ntrust_level = "trusted"\n`,
  );
});

test.each([
  ['claude', '.claude.json', () => '{"torn":'],
  ['claude', '.claude.json', () => '{"projects": []}'],
  ['codex', '.codex/config.toml', () => 'model = '],
  ['codex', '.codex/config.toml', () => 'projects = { "/other" = { trust_level = "trusted" } }'],
  ['codex', '.codex/config.toml', (folder) => `[projects."${folder}"]\ntrust_level = "untrusted"`],
])(
  '--trust leaves settings of %s that it cannot safely add to, and publishes nothing (%#)',
  async (program, file, textFor) => {
    const box = await rig(program);
    const text = textFor(box.path('repo'));
    box.write(`home/${file}`, text);
    expect(await initIn(box, 'repo', '--trust', '--', program)).toMatchObject({
      ...failure('io'),
      message: expect.stringContaining(file),
    });
    expect([box.read(`home/${file}`), fs.existsSync(box.seat(''))]).toEqual([text, false]);
  },
);

test('init writes conversation "resume" and an adapter only where they mean something', async () => {
  const box = await rig('claude');
  const nodesOf = async (name, ...argv) =>
    box
      .read((await initIn(box, 'repo', '--name', name, '--', ...argv)).path)
      .match(/(adapter|conversation) .*/g);
  expect(await nodesOf('a', 'claude')).toEqual(['conversation "resume"']);
  expect(await nodesOf('b', 'npx', '@openai/codex')).toEqual(['adapter "codex"', 'conversation "resume"']);
  expect(await nodesOf('c', 'sleep', '1')).toBeNull();
  expect(await initIn(box, 'repo', '--trust', '--', 'sleep', '1')).toMatchObject(failure('usage', 2));
});

test.each([
  ['--worktree claude', '--worktree -- claude', 'b', 'claude'],
  ['--worktree codex --', '--worktree=codex -- codex', 'codex', 'codex'],
  ['--worktree sleep 600', '--worktree topic sleep 600', 'topic', 'sleep'],
  ['claude --worktree', '--worktree claude -- claude', 'claude', 'claude'],
])('init %s is a usage error that makes nothing, unlike init %s', async (unclear, clear, branch, program) => {
  const box = await rig('claude');
  const initWith = (words) => initIn(box, 'repo', '--name', 'b', ...words.split(' '));
  expect(await initWith(unclear)).toMatchObject(failure('usage', 2));
  expect([await box.sh('git -C repo branch'), fs.existsSync(box.seat(''))]).toEqual(['* main\n', false]);
  const result = await initWith(clear);
  expect(result).toMatchObject({ exit: 0, branch });
  expect(box.read(result.path)).toContain(`argv "${program}"`);
});

test("detach takes none of its command's flags for its own", async () => {
  const box = await rig('claude');
  expect(await box.run(['detach', 'echo', '--background'])).toMatchObject({ code: 2, stdout: '' });
  expect(await box.run(['detach', '--', 'echo', '--background'])).toMatchObject({
    code: 0,
    stdout: '--background\n',
  });
});

test.each(['claude', 'codex'])('what init writes for %s is private, whatever the umask', async (program) => {
  const box = await rig(program);
  const init = `tenure init --catalog ../new/catalog --name pine --worktree --trust -- ${program}`;
  const before = snapshot(box.root);
  await box.sh(`umask 000; cd repo; ${init}`);
  // The checkout's modes are git's own, as in any other worktree.
  const made = Object.entries(snapshot(box.root)).filter(
    ([path]) => !(path in before) && !/^repo(\/|\.worktrees\/)/.test(path),
  );
  expect(made.map(([path]) => path)).toContain('new/catalog/agents/dev3/pine/agent.kdl');
  expect(made.filter(([, entry]) => !/^(40700|100600) /.test(entry))).toEqual([]);
});

test("init on an unpublished agent's name starts it empty, and a repeat on a published one keeps its mail", async () => {
  const box = await rig('claude');
  const subjects = async () =>
    (await box.ok(['message', 'ls', 'pine'])).messages.map(({ subject }) => subject);
  await box.init('pine');
  await box.ok(['message', 'send', 'pine', '--as', 'me', '--subject', 'drop it', '-m', 'the old database']);
  await box.init('pine');
  expect(await subjects()).toEqual(['drop it']);
  await box.ok(['agent', 'retire', 'pine']);
  await box.upOnce();
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  await box.init('pine');
  expect(await subjects()).toEqual([]);
  expect(await box.sh(`grep -rl 'the old database' ${box.seat('pine')}`)).not.toBe('');
});
