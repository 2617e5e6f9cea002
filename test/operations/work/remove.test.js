import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive } from '../../support/processes.js';
import { project, sleeper } from './project.js';

const rowOf = async (box, ...words) => (await box.json(['rm', ...words])).agents[0];

test('what is merged goes whole, with its copies and what its setup made, and a repeat changes nothing', async () => {
  const box = await project('echo {} > package.json; git add .; git commit -qm package');
  const before = await box.listed();
  await box.agent(
    'pine',
    'setup "mkdir -p node_modules/x; echo x > node_modules/x/x.js; echo built > build.log"',
    'render { file "NOTES.md" "rendered"; }',
  );
  const pid = await box.pid('pine');
  await box.commit('pine', 'c.txt');
  await box.in('pine', 'git commit -q --amend -m better');
  await box.commit('app', 'd.txt');
  await box.in('app', 'echo KEY=2 > .env');
  await box.ok(['merge', 'pine']);
  expect(await rowOf(box, 'pine')).toMatchObject({
    status: 'removed',
    isUnpublished: true,
    worktree: { path: box.tree('pine'), isKept: false },
    branch: { name: 'pine', isKept: false },
    restore: [expect.stringContaining('restore.sh')],
  });
  expect([isAlive(pid), await box.listed(), fs.readdirSync(box.hostPath('worktrees'))]).toEqual([
    false,
    before,
    [],
  ]);
  // A person may have written it while the setup ran.
  expect(await box.sh(`tar -tf ${box.hostPath('discarded')}/*/files.tar`)).toBe('./build.log\n');
  expect(await box.ok(['rm', 'pine'])).toMatchObject({ status: 'unchanged' });
});

test('work that exists only there is a refusal before anything is stopped', async () => {
  const box = await project();
  await box.agent('oak');
  await box.agent('pine');
  const pids = [await box.pid('oak'), await box.pid('pine')];
  for (const [work, named, undo] of [
    ['echo x > a.txt', 'a.txt', 'git checkout -q a.txt'],
    ['echo x > new', 'new', 'rm new'],
    ['echo x > notes.log', 'notes.log', 'rm notes.log'],
    [
      'git update-index --assume-unchanged b.txt; echo x > b.txt',
      'b.txt',
      'git update-index --no-assume-unchanged b.txt; git checkout -q b.txt',
    ],
    ['echo x > c; git add c; git commit -qm c', '1 commit', 'git reset -q --hard main'],
    [
      'git switch -q --detach; echo y > d; git add d; git commit -qm d; git switch -q pine',
      'left a commit behind',
      'git branch kept HEAD@{1}',
    ],
    ['echo KEY=2 > .env', '.env', 'true'],
  ]) {
    await box.in('pine', work);
    expect(await box.json(['rm', 'oak', 'pine'])).toMatchObject({
      exit: 1,
      agents: [
        { status: 'skipped' },
        { status: 'failed', code: 'unmerged-work', message: expect.stringContaining(named) },
      ],
    });
    await box.in('pine', undo);
  }
  expect([pids.map(isAlive), box.read(box.seat('pine', 'agent.kdl')).includes('retired')]).toEqual([
    [true, true],
    false,
  ]);

  expect(await rowOf(box, 'pine', '--keep-work')).toMatchObject({
    status: 'removed',
    worktree: { isKept: true },
  });
  expect([isAlive(pids[1]), box.read(box.tree('pine', '.env'))]).toEqual([false, 'KEY=2\n']);
  expect(await rowOf(box, 'pine')).toMatchObject({ code: 'unmerged-work' });
});

test('work that the agent writes as it is stopped is kept too', async () => {
  const box = await project();
  const saves = `exec "main" { command "trap 'echo late > late.txt; exit' TERM; echo $$ >> $TENURE_SEAT/main.pids; sleep 600 & wait"; }`;
  box.declare('pine', box.worktree(), saves);
  await box.upOnce();
  await box.pid('pine');
  expect(await rowOf(box, 'pine')).toMatchObject({ code: 'unmerged-work', isUnpublished: true });
  await box.ok(['merge', 'pine', '--commit', 'late']);
  expect([box.read('app/late.txt'), (await rowOf(box, 'pine')).status]).toEqual(['late\n', 'removed']);
});

test('a branch that was squashed elsewhere may go, and one that tenure did not make stays', async () => {
  const box = await project('git branch theirs');
  await box.agent('pine');
  box.declare('oak', box.worktree('branch="theirs"'), sleeper);
  await box.upOnce();
  await box.commit('pine', 'c.txt');
  await box.commit('oak', 'd.txt');
  await box.in('app', 'git merge -q --squash pine; git commit -qm squashed');
  await box.ok(['rm', 'pine', 'oak']);
  expect(await box.in('app', 'git branch --format="%(refname:short) %(subject)"')).toBe(
    'main squashed\ntheirs d.txt',
  );
});

test('--discard saves all of it, its command brings all of it back, and gc reclaims it after the grace', async () => {
  const box = await project(`git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib
    git submodule -q add ../lib; echo {} > package.json; git add .; git commit -qm lib`);
  const before = await box.listed();
  await box.agent('pine', 'setup "mkdir -p node_modules/x; echo x > node_modules/x/x.js"');
  await box.commit('pine', 'c.txt');
  await box.in(
    'pine',
    `echo staged > a.txt; git add a.txt; echo more >> a.txt; rm b.txt; echo KEY=2 > .env; echo x > ./-odd.log
    mkdir empty; ln -s nowhere link; cd lib; echo x > x; git add x; git commit -qm inner`,
  );
  const [git, files] = await box.stateOf('pine');
  const { restore } = await rowOf(box, 'pine', '--discard');
  expect((await box.listed())[1]).toEqual(before[1]);

  await box.in('app', `git reflog expire --expire=now --all; git gc -q --prune=now; ${restore[0]}`);
  const kept = Object.fromEntries(Object.entries(files).filter(([path]) => !path.startsWith('node_modules')));
  expect(await box.stateOf('pine')).toEqual([git, kept]);
  expect(await box.in('pine', 'git -C lib log -1 --format=%s')).toBe('inner');

  const gc = (...words) => box.json(['gc', 'apply', '--kind', 'discarded-work', ...words]);
  await gc();
  expect(fs.readdirSync(box.hostPath('discarded'))).toHaveLength(1);
  await gc('--grace', '0s');
  expect([
    fs.readdirSync(box.hostPath('discarded')),
    await box.in('app', 'git for-each-ref refs/tenure'),
  ]).toEqual([[], '']);
});

test('teardown runs before the worktree goes, with its port, and its failure keeps it from rm and from gc', async () => {
  const box = await project('rm .env');
  await box.agent(
    'pine',
    'port "PORT"',
    'teardown "cat a.txt; echo $PORT >> $TENURE_SEAT/torn; test -e $TENURE_SEAT/fixed"',
  );
  expect(await rowOf(box, 'pine')).toMatchObject({
    code: 'teardown-failed',
    message: expect.stringContaining('exited with 1: one'),
  });
  await box.json(['gc', 'apply', '--kind', 'worktree', '--grace', '0s']);
  expect(box.read(box.tree('pine', 'a.txt'))).toBe('one\n');

  box.write(box.seat('pine', 'fixed'), '');
  expect(await rowOf(box, 'pine')).toMatchObject({ status: 'removed' });
  expect(box.read(box.seat('pine', 'torn'))).toMatch(/^(2\d{4}\n)\1$/);
  expect(fs.existsSync(box.tree('pine'))).toBe(false);
});

test('a worktree that is locked, or that another agent works in, stays even with --discard', async () => {
  const box = await project();
  await box.agent('pine');
  box.declare('oak', `workspace "${box.tree('pine')}"`, sleeper);
  await box.in('app', `git worktree lock ${box.tree('pine')}`);
  const { code, message } = await rowOf(box, 'pine', '--discard');
  expect([code, message]).toEqual([
    'in-use',
    expect.stringMatching(/dev3.oak works in it too; it is locked/),
  ]);
  expect(await rowOf(box, 'oak')).toMatchObject({ status: 'removed', worktree: { isKept: true } });
  expect(fs.existsSync(box.tree('pine', 'a.txt'))).toBe(true);
});

test('a folder that was deleted by hand does not take its commits with it', async () => {
  const box = await project();
  const before = await box.listed();
  await box.agent('pine');
  await box.commit('pine', 'c.txt');
  fs.rmSync(box.tree('pine'), { recursive: true });
  expect(await rowOf(box, 'pine')).toMatchObject({ code: 'unmerged-work' });
  const { restore } = await rowOf(box, 'pine', '--discard');
  expect(await box.listed()).toEqual(before);
  await box.sh(restore[0]);
  expect(box.read(box.tree('pine', 'c.txt'))).toBe('pine\n');
});
