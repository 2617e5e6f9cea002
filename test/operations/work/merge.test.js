import { expect, test } from 'vitest';
import { isAlive, until } from '../../support/processes.js';
import { LISTENS } from '../mail/support.js';
import { project, WAITS } from './project.js';

const SOME_OF_EACH =
  'echo staged > a.txt; git add a.txt; echo more >> a.txt; rm b.txt; echo new > "new file"';
const subjects = (box) => box.in('app', 'git log --format=%s main');

/** The merge must be refused, with both checkouts as they were. */
async function refused(box, words, expected) {
  const states = () => Promise.all(['app', 'pine'].map(box.stateOf));
  const before = await states();
  const result = await box.json(['merge', 'pine', ...words]);
  expect(result).toMatchObject({ status: 'failed', exit: 1, ...expected });
  expect(await states()).toEqual(before);
  return result;
}

test("it rebases, checks the result in the agent's own setting, and moves the user's checkout along", async () => {
  const box = await project('git clone -q --bare . ../origin.git; git remote add origin ../origin.git');
  await box.agent('pine', 'port "PORT"', 'check "cat c.txt d.txt .env > check.log && test $PORT -gt 0"');
  await box.commit('pine', 'c.txt');
  await box.commit('app', 'd.txt');
  await box.in('app', 'echo mine > b.txt');
  expect(await box.ok(['merge', 'pine'])).toMatchObject({
    status: 'merged',
    base: 'main',
    commits: 1,
    isChecked: true,
  });

  expect(await subjects(box)).toBe('c.txt\nd.txt\nfirst');
  expect(await box.in('app', 'cat c.txt b.txt; git status --porcelain')).toBe('pine\nmine\n M b.txt');
  expect(await box.in('pine', 'cat check.log; git status --porcelain; git diff main')).toBe(
    'pine\napp\nKEY=1',
  );
  expect(await box.sh('git -C origin.git log --format=%s --all')).toBe('first\n');
  expect(await box.ok(['merge', 'pine'])).toMatchObject({ status: 'unchanged', commits: 0 });
});

test('uncommitted work needs --commit, which takes all of it but what tenure put there', async () => {
  const box = await project();
  await box.agent('pine', 'render { file "NOTES.md" "rendered"; }');
  await box.in('pine', SOME_OF_EACH);
  await refused(box, [], { reason: 'uncommitted', files: ['a.txt', 'b.txt', 'new file'] });
  await box.ok(['merge', 'pine', '--commit=-m $(x) `y`']);
  expect(await box.in('app', 'git show --format=%s --name-status')).toBe(
    '-m $(x) `y`\n\nM\ta.txt\nD\tb.txt\nA\tnew file',
  );
  expect(box.read('app/a.txt')).toBe('staged\nmore\n');
});

test('--squash makes one commit, and the base need not be checked out', async () => {
  const box = await project();
  await box.agent('pine');
  await box.commit('pine', 'c.txt');
  await box.commit('pine', 'd.txt');
  await box.commit('app', 'e.txt');
  await box.in('app', 'git switch -qc elsewhere');
  await box.ok(['merge', 'pine', '--squash']);
  expect(await box.in('app', 'git show --format=%B --name-only main')).toBe(
    'c.txt\n\nd.txt\n\n\nc.txt\nd.txt',
  );
  expect(await box.in('app', 'git branch --show-current; ls')).toBe('elsewhere\na.txt\nb.txt\ne.txt');
});

test('a conflict leaves everything as it was, and so does a merge commit that a rebase would drop', async () => {
  const box = await project();
  await box.agent('pine');
  await box.commit('app', 'a.txt');
  await box.in('pine', SOME_OF_EACH);
  const { message } = await refused(box, ['--commit', 'all'], { reason: 'conflict', files: ['a.txt'] });
  expect(message).toContain('tenure prompt pine');

  await box.in('pine', 'git add -A; git commit -qm mine; git merge -q main || true');
  await refused(box, [], { reason: 'unfinished' });
  await box.in('pine', 'echo both > a.txt; git commit -qam resolved');
  await box.commit('app', 'c.txt');
  await refused(box, [], { reason: 'conflict', message: expect.stringContaining('--squash') });
  await box.ok(['merge', 'pine', '--squash']);
  expect(box.read('app/a.txt')).toBe('both\n');
});

test('a failed check leaves everything as it was, even what the check has changed', async () => {
  const box = await project();
  await box.agent('pine', 'check "echo formatted > c.txt; touch junk; echo 2 tests failed; exit 1"');
  await box.commit('app', 'c.txt');
  await box.in('pine', SOME_OF_EACH);
  const { message } = await refused(box, ['--commit', 'all'], { reason: 'check-failed' });
  expect(message).toContain('2 tests failed');
  expect(await box.in('app', `git show ${/[0-9a-f]{40}/.exec(message)[0]}:c.txt`)).toBe('formatted');
});

test.each([
  ['an edit', 'a.txt', 'echo mine > a.txt'],
  ['an untracked file', 'c.txt', 'echo mine > c.txt'],
  ['an ignored file', '.env', 'true'],
])("%s of the user's in the way is kept", async (_, file, edit) => {
  const box = await project();
  await box.agent('pine');
  await box.in('pine', `echo theirs > ${file}; git add -f ${file}; git commit -qm theirs`);
  await box.in('app', edit);
  await refused(box, [], { reason: 'in-the-way', files: [file] });
});

test('a base that moves during the check stays where it has gone, and an interrupt undoes the merge', async () => {
  const box = await project();
  await box.agent('pine', `check "${WAITS}"`);
  await box.commit('pine', 'c.txt');
  await box.commit('app', 'd.txt');
  const before = await box.stateOf('pine');

  const interrupted = box.start(['merge', 'pine']);
  const check = await box.pid('pine', 'waits');
  expect((await interrupted.stop('SIGINT')).code).toBe(1);
  await until(() => !isAlive(check));
  expect(await box.stateOf('pine')).toEqual(before);

  const merge = box.start(['merge', 'pine']);
  await box.pid('pine', 'waits', 2);
  await box.commit('app', 'e.txt');
  box.write(box.seat('pine', 'go'), '');
  expect(await merge.done).toMatchObject({ code: 3, stderr: expect.stringContaining('main has moved') });
  expect([await subjects(box), await box.stateOf('pine')]).toEqual(['e.txt\nd.txt\nfirst', before]);
});

test('several merges at once all land', async () => {
  const box = await project();
  const names = ['pine', 'oak', 'elm'];
  for (const name of names) await box.agent(name).then(() => box.commit(name, `${name}.txt`));
  await Promise.all(names.map((name) => box.ok(['merge', name])));
  expect(await box.in('app', 'cat elm.txt oak.txt pine.txt; git status --porcelain')).toBe('elm\noak\npine');
});

test('an agent that began at a tag needs --into', async () => {
  const box = await project('git tag v1');
  box.declare('pine', box.worktree('from="v1"'), 'exec "main" { command "sleep 600"; }');
  await box.upOnce();
  await box.commit('pine', 'c.txt');
  expect(await box.json(['merge', 'pine'])).toMatchObject({
    code: 'usage',
    message: expect.stringContaining('--into'),
  });
  await box.ok(['merge', 'pine', '--into', 'main']);
  expect(await subjects(box)).toBe('c.txt\nfirst');
});

test('it waits for the turn to end, and a prompt that comes meanwhile waits for it', async () => {
  const box = await project("printf 'heard\\nbusy\\n*.pids\\n' >> .git/info/exclude");
  box.declare('pine', box.worktree(), LISTENS, `check "${WAITS}; cp heard $TENURE_SEAT"`);
  await box.upOnce();
  box.write(box.tree('pine', 'busy'), '');
  await box.ok(['prompt', 'pine', 'first']);
  expect(await box.json(['merge', 'pine', '--timeout', '200ms'])).toMatchObject({ code: 'timeout' });

  const merge = box.start(['merge', 'pine']);
  await until(() => merge.stderr.includes('waiting for dev3.pine'));
  await box.commit('pine', 'c.txt');
  await box.in('pine', 'rm busy');
  await box.pid('pine', 'waits');
  const { promptId } = await box.ok(['prompt', 'pine', 'second', '--queue']);
  expect(await box.json(['wait', 'pine', '--prompt', promptId, '--timeout', '1500ms'])).toMatchObject({
    typed: false,
  });
  box.write(box.seat('pine', 'go'), '');
  expect((await merge.done).code).toBe(0);
  expect([box.read('app/c.txt'), box.read(box.seat('pine', 'heard'))]).toEqual(['pine\n', 'first\n']);
  await box.ok(['wait', 'pine', '--prompt', promptId]);
});

test('a check that passes only because a file changed as it ran proves nothing', async () => {
  const box = await project();
  await box.agent('pine', 'check "echo good > c.txt; grep good c.txt"');
  await box.commit('pine', 'c.txt', 'bad');
  await refused(box, [], { reason: 'check-failed', message: expect.stringContaining('c.txt changed') });
});

test('a turn that the program begins by itself during the check calls the merge off', async () => {
  const box = await project();
  const report = (state) => `printf '\\033]7501;state=${state}\\007'`;
  const script = `${report('idle')}; until [ -e "$TENURE_SEAT/turn" ]; do sleep 0.05; done
    ${report('working')}; echo more > d.txt; ${report('done')}; sleep 600; true`;
  box.declare(
    'pine',
    box.worktree(),
    `argv "sh" "${box.write('self-starter.sh', script)}"`,
    `check "${WAITS}"`,
  );
  await box.upOnce();
  await box.ok(['wait', 'pine', '--until', 'idle']);
  await box.commit('pine', 'c.txt');
  const merge = box.start(['merge', 'pine']);
  await box.pid('pine', 'waits');
  box.write(box.seat('pine', 'turn'), '');
  await box.ok(['wait', 'pine', '--until', 'done']);
  box.write(box.seat('pine', 'go'), '');
  expect(await merge.done).toMatchObject({ code: 1, stderr: expect.stringContaining('gone on working') });
  expect([await subjects(box), await box.in('pine', 'cat c.txt d.txt')]).toEqual(['first', 'pine\nmore']);
});

test("a branch that the agent has made is merged, and one of the user's that it has switched to is not", async () => {
  const box = await project("GIT_COMMITTER_DATE='2020-01-01 00:00' git branch dev");
  await box.agent('pine');
  await box.in('pine', 'git switch -q dev');
  await box.commit('pine', 'theirs.txt');
  await refused(box, [], { reason: 'other-branch', message: expect.stringContaining('did not make') });

  await box.in('pine', 'git switch -q pine');
  await box.commit('pine', 'c.txt');
  await box.in('pine', 'git switch -qc topic main');
  await refused(box, [], {
    reason: 'other-branch',
    message: expect.stringContaining('lacks commits of pine'),
  });
  await box.in('pine', 'git merge -q pine');
  await box.ok(['merge', 'pine']);
  expect(await subjects(box)).toBe('c.txt\nfirst');
  expect((await box.ok(['rm', 'pine'])).agents).toMatchObject([{ otherBranch: 'topic' }]);
});

test("a submodule's commit must be pushed before the base may point at it", async () => {
  const box = await project(`git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib
    git submodule -q add ../lib; git commit -qm lib`);
  await box.agent('pine');
  await box.in('pine', 'git -C lib commit -q --allow-empty -m inner');
  await refused(box, ['--commit', 'bump'], { reason: 'unpushed-submodule', files: ['lib'] });
  await box.in('pine', 'git -C lib push -q origin HEAD:refs/heads/inner');
  await box.ok(['merge', 'pine', '--commit', 'bump']);
  expect(await box.in('app', 'git submodule -q update; git -C lib log -1 --format=%s')).toBe('inner');
});

test("a check's daemon ends with it, and its report does not keep rm from going on", async () => {
  const box = await project();
  await box.agent(
    'pine',
    'check "setsid sleep 600 >/dev/null 2>&1 & echo $! > $TENURE_SEAT/daemon.pids; echo ok > report.xml"',
  );
  await box.commit('pine', 'c.txt');
  await box.ok(['merge', 'pine']);
  expect(box.pids('pine', 'daemon').map(isAlive)).toEqual([false]);
  await box.sh((await box.ok(['rm', 'pine'])).agents[0].restore[0]);
  expect(box.read(box.tree('pine-restored', 'report.xml'))).toBe('ok\n');
});

test("--commit runs the repository's hooks, and no setting of the user's makes the merge drop the work", async () => {
  const box = await project("git config branch.main.mergeOptions '-s ours'; git config core.splitIndex true");
  box.write('app/.git/hooks/pre-commit', '#!/bin/sh\n! git diff --cached | grep SECRET\n', 0o755);
  await box.agent('pine');
  await box.in('pine', 'echo SECRET > c.txt');
  await refused(box, ['--commit', 'leak'], { status: 'error', message: expect.stringContaining('+SECRET') });
  await box.in('pine', 'echo fine > c.txt');
  await box.ok(['merge', 'pine', '--commit', 'fine']);
  expect([await subjects(box), box.read('app/c.txt')]).toEqual(['fine\nfirst', 'fine\n']);
});

test('commits from before its start come along if only its branch has them, unless the base has dropped them', async () => {
  const box = await project();
  await box.agent('oak');
  await box.commit('oak', 'oak.txt');
  await box.commit('app', 'dropped.txt');
  await box.agent('elm');
  box.declare('pine', box.worktree('from="oak"'), 'exec "main" { command "sleep 600"; }');
  await box.upOnce();
  await box.ok(['rm', 'oak']);
  await box.in('app', 'git reset -q --hard HEAD~');
  for (const name of ['pine', 'elm']) {
    await box.commit(name, `${name}.txt`);
    await box.ok(['merge', name, '--into', 'main']);
  }
  expect(await subjects(box)).toBe('elm.txt\npine.txt\noak.txt\nfirst');
});
