import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive, until } from '../../support/processes.js';
import { sandbox, task } from '../../support/sandbox.js';

const reporter = (box) => task('exec', 'main', `cat which > ${box.path('saw')}; exec sleep 600`);

async function withOrigin() {
  const box = sandbox();
  await box.sh(`git init -q -b main origin; cd origin; git config user.name t; git config user.email t@example.com
    echo main > which; git add .; git commit -qm one
    git switch -qc 'topic/$x'; echo topic > which; git commit -qam two; git switch -q main`);
  return box;
}

test('a missing workspace is cloned on its branch before render and launch, and never again', async () => {
  const box = await withOrigin();
  const nodes = [`workspace "~/code/pine" git="${box.path('origin')}" branch="topic/$x"`, reporter(box)];
  box.declare('pine', ...nodes, 'render { file "notes" "rendered" }');
  expect((await box.ok(['validate', '--strict'])).issues).toEqual([]);
  await box.json(['up', '--dry-run']);
  expect(fs.existsSync(box.path('home/code'))).toBe(false);

  await box.upOnce();
  expect(await until(() => box.read('saw'))).toBe('topic\n');
  expect(box.read('home/code/pine/notes')).toBe('rendered');
  box.write('home/code/pine/which', 'edited\n');
  await box.ok(['restart', 'pine']);
  await until(() => box.read('saw') === 'edited\n');
  expect(fs.readdirSync(box.path('home/code'))).toEqual(['pine']);
});

test('without a path it lies in the seat, which an unpublish keeps', async () => {
  const box = await withOrigin();
  box.declare('pine', `workspace git="${box.path('origin')}"`, reporter(box));
  await box.upOnce();
  expect(await until(() => box.read('saw'))).toBe('main\n');
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  expect(box.read(box.seat('pine', 'workspace/which'))).toBe('main\n');
});

test.each([
  ['a missing branch', (box) => `git="${box.path('origin')}" branch="nope"`, /nope not found/],
  ['a URL like a flag', () => 'git="--upload-pack=touch ran"', /does not exist/],
])('%s holds the launch and leaves no folder', async (_, properties, cause) => {
  const box = await withOrigin();
  box.declare('pine', `workspace ${properties(box)}`, reporter(box));
  expect((await box.json(['up', '--once'])).exit).toBe(1);
  const { hold } = await box.row('dev3.pine.main');
  expect(hold).toMatchObject({ code: 'not-cloned', message: expect.stringMatching(cause) });
  expect(fs.readdirSync(box.seat('pine'))).toEqual(['agent.kdl']);
});

test.each(['other', 'origin'])('a name that is used again with the repository %s', async (name) => {
  const box = await withOrigin();
  await box.sh('git clone -q origin other');
  box.declare('pine', `workspace git="${box.path('origin')}"`, task('exec'));
  await box.upOnce();
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  box.declare('pine', `workspace git="../../../../${name}/"`, reporter(box));
  expect((await box.json(['up', '--once'])).exit).toBe(name === 'other' ? 1 : 0);
  if (name === 'other') {
    const { hold } = await box.row('dev3.pine.main');
    expect([hold.code, box.read('saw')]).toEqual(['not-cloned', undefined]);
    expect(hold.message).toContain(`a clone of ${box.path('origin')}, not of ../../../../other/`);
    fs.renameSync(box.seat('pine', 'workspace'), box.path('old'));
    await box.ok(['restart', 'pine']);
  }
  expect(await until(() => box.read('saw'))).toBe('main\n');
});

test('a restart stops nothing for a changed URL, until the clone has that remote', async () => {
  const box = await withOrigin();
  const declare = (name) => box.declare('pine', `workspace git="${box.path(name)}"`, task('exec'));
  declare('origin');
  await box.upOnce();
  const { pid } = (await box.untilRow('dev3.pine.main', 'running')).runtime;
  declare('moved');
  const { exit, message } = await box.json(['restart', 'pine']);
  expect([exit, isAlive(pid)]).toEqual([1, true]);
  await box.sh(/all the same: (.*)/.exec(message)[1]);
  await box.ok(['restart', 'pine']);
});

test.each([
  ['https://me:hunter2@git.invalid/team/pine', 0],
  ['ssh://git@git.invalid:2222/team/pine.git/', 0],
  ['https://me:hunter2@git.invalid/team/oak', 1],
  ['git@other.invalid:team/pine.git', 1],
])("a user's clone of %s for git@git.invalid:team/pine.git gives the exit code %i", async (url, code) => {
  const box = sandbox();
  await box.sh(`git init -q work; git -C work remote add origin ${url}`);
  box.declare('pine', `workspace "${box.path('work')}" git="git@git.invalid:team/pine.git"`, task('exec'));
  expect(await box.run(['up', '--once'])).toMatchObject({
    code,
    stdout: expect.not.stringContaining('hunter2'),
  });
});

test('a password in the URL is not shown', async () => {
  const box = sandbox();
  box.write('bin/git', '#!/bin/sh\necho "fatal: $4 refused" >&2; exit 128\n', 0o755);
  box.declare('pine', 'workspace git="https://me:hunter2@git.invalid/x"', reporter(box));
  const { stdout } = await box.run(['up', '--once']);
  expect(stdout).toContain('fatal: https://git.invalid/x refused');
  expect(stdout).not.toContain('hunter2');
});

test('a retirement ends a clone that hangs, and nothing of it stays', async () => {
  const box = sandbox();
  box.write('bin/git', `#!/bin/sh\nmkdir "$5"; echo $$ > ${box.path('git.pid')}; exec sleep 600\n`, 0o755);
  box.declare('pine', 'workspace git="slow"', reporter(box));
  await box.supervise();
  const pid = Number(await until(() => box.read('git.pid')));
  await box.ok(['agent', 'retire', 'pine', '--unpublish']);
  await until(() => !isAlive(pid) && !fs.readdirSync(box.seat('pine')).some((name) => name.endsWith('.tmp')));
  expect(fs.existsSync(box.seat('pine', 'workspace'))).toBe(false);
});

test('a branch without a repository is an error', async () => {
  const box = sandbox();
  box.declare('pine', 'workspace "x" branch="main"', reporter(box));
  expect((await box.json(['validate'])).issues[0].message).toBe(
    'A branch needs a repository; add git="URL" or worktree-of="repository".',
  );
});
