import fs from 'node:fs';
import { expect, test } from 'vitest';
import { resultOf, snapshot } from '../../support/sandbox.js';
import {
  APPLY,
  applyKinds,
  arrange,
  audit,
  declareIn,
  eachInOwn,
  pathsOf,
  runAndRetire,
  withWorktrees,
  testWithMounts,
} from './support.js';

const REPO = ['--repo', 'repo'];
const ACCEPT = '--accept-unproven';
const add = (name) => `echo ${name} > ${name}; git add ${name}; git commit -qm ${name}`;
const inMain = (script) => `(cd ../repo; ${script})`;
const registered = (box) => fs.readdirSync(box.path('repo/.git/worktrees')).sort();

test('another worktree goes if its head is proven to be in the default branch, and its row says how', async () => {
  const unproven = /^retain: its head is not proven to be in refs.heads.main$/;
  const cases = {
    squashed: [
      `${add('a')}; ${add('b')}; ${inMain(`git merge -q --squash squashed; git commit -qm ab; ${add('later')}`)}`,
      /^safe_now.*same tree as a commit of refs.heads.main/,
    ],
    merged: [`${add('c')}; ${inMain('git merge -q --no-edit merged')}`, /^safe_now.*an ancestor of/],
    unmerged: [add('d'), unproven],
    picked: [
      `${add('e')}; ${add('f')}; ${inMain('git cherry-pick picked~ picked')}`,
      /^safe_now.*every patch/,
    ],
    half: [`${add('g')}; ${add('h')}; ${inMain('git cherry-pick half~')}`, unproven],
    resolved: [
      `${add('i')}; ${inMain('git cherry-pick resolved')}; git merge -q --no-commit merged; ${add('extra')}`,
      unproven,
    ],
    reindented: [
      `echo ' x' > j; git add j; git commit -qm j; ${inMain('echo x > j; git add j; git commit -qm j')}`,
      unproven,
    ],
    binary: [
      `printf '\\0a' > k; git add k; git commit -qm k; ${inMain(`printf '\\0b' > k; git add k; git commit -qm k`)}`,
      unproven,
    ],
    dirty: ['touch notes', /^retain.*untracked files/],
    taken: ['true', /^safe_after_closeout.*dev3.pine/],
  };
  const box = await withWorktrees(...Object.keys(cases));
  const check = await arrange(box, cases);
  declareIn(box, 'pine', 'taken');
  expect((await audit(box)).candidates).toEqual([]);

  const before = snapshot(box.root, (name) => name === 'manifest.json');
  const manifest = await audit(box, ...REPO);
  expect(snapshot(box.root, (name) => name === 'manifest.json')).toEqual(before);
  check(manifest);
  expect(manifest.scope.repos).toEqual([box.path('repo')]);
  expect(manifest.find('picked')).toMatchObject({
    proof: { by: 'patch-equivalent', ref: 'refs/heads/main' },
    action: expect.stringMatching(/^git .* worktree remove /),
  });
  const refs = await box.sh('git -C repo for-each-ref');
  await box.sh('git -C repo reset -q --hard merged');
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['merged']);
  await box.sh('git -C repo reset -q --hard ORIG_HEAD');
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['picked', 'squashed']);
  expect(await box.sh('git -C repo for-each-ref')).toBe(refs);
});

test("the default branch is the remote's, and neither its checkout nor the named one goes", async () => {
  const box = await withWorktrees('trunk', 'done', 'open', 'named');
  await box.sh(`cd done; ${add('a')}; cd ../open; ${add('b')}; cd ../repo; git merge -q open
    git update-ref refs/remotes/origin/trunk done; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/trunk`);
  const { at } = await audit(box, '--repo', 'named');
  expect(at('done')).toMatch(/^safe_now.*ancestor of refs.remotes.origin.trunk/);
  expect(at('open')).toMatch(/^retain.*not proven/);
  expect(at('trunk')).toMatch(/^retain.*checkout of the default branch/);
  expect(at('named')).toMatch(/^retain.*--repo names/);
});

test('its grace runs from the last write to its files, or from git', async () => {
  const box = await withWorktrees('old', 'built', 'switched');
  await box.sh(`mkdir built/node_modules; touch built/node_modules/a
    find old built switched repo/.git -exec touch -d '2 days ago' {} +
    touch built/node_modules/a; git -C switched checkout -qb other`);
  const receipt = await box.ok(['gc', 'apply', '--kind', 'worktree', ...REPO]);
  expect(pathsOf(box, receipt.removed)).toEqual(['old']);
  expect(receipt.skipped.map(({ reason }) => reason)).toEqual(
    Array(2).fill(expect.stringContaining('grace')),
  );
});

test('with --repo, a symlinked node_modules is no reason to keep a worktree', async () => {
  const link = 'echo node_modules/ > .gitignore; git commit -qam slash; ln -s ../shared';
  const cases = {
    ignored: ['ln -s ../shared node_modules', /^safe_now/],
    linked: [`${link} node_modules`, /^safe_now/],
    misnamed: [`${link} data`, /^retain.*untracked files: data/],
  };
  const box = await withWorktrees(...Object.keys(cases));
  box.write('shared/file', 'kept');
  await runAndRetire(box, eachInOwn(Object.keys(cases)));
  const check = await arrange(box, cases);
  expect((await audit(box, '--kind', 'worktree')).totals.safe_now.count).toBe(0);
  check(await audit(box, '--kind', 'worktree', ...REPO));
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['ignored', 'linked']);
  expect(box.read('shared/file')).toBe('kept');
});

test('with --repo, a submodule goes with its worktree if it holds only what it fetched', async () => {
  const init = 'git submodule -q update --init --recursive; cd lib';
  const cases = {
    clean: [init, /^safe_now/],
    edited: [`${init}; touch inner/notes`, /^retain.*in the submodule lib.inner, it has untracked/],
    secret: [`${init}; touch .env`, /^retain: in the submodule lib, it has ignored/],
    branched: [
      `${init}; git checkout -qb mine; ${add('a')}; git checkout -q @~`,
      /^retain.*no remote-tracking/,
    ],
    stashed: [`${init}; echo 2 >> code; git stash -q`, /^retain.*no remote-tracking/],
    tagged: [`${init}; git tag -m mine v2`, /^retain.*v2 may exist nowhere else/],
    emptied: [`${init}; cd ..; git submodule -q deinit lib`, /^retain.*not checked out/],
    loose: ['touch lib/notes', /^retain.*not a checkout/],
  };
  const box = await withWorktrees();
  await box.sh(`git config --global protocol.file.allow always; git clone -q repo lib; git clone -q repo inner
    cd lib; git submodule -q add ${box.path('inner')}; git commit -qm inner; git tag v1
    cd ../repo; git submodule -q add ${box.path('lib')}; git commit -qm lib
    for name in ${Object.keys(cases).join(' ')}; do git worktree add -q ../$name; done`);
  await runAndRetire(box, eachInOwn(['clean']));
  const check = await arrange(box, cases);
  expect((await audit(box)).at('clean')).toMatch(/^retain/);
  check(await audit(box, ...REPO));
  const config = box.read('repo/.git/config');
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['clean']);
  expect([box.read('repo/.git/config'), box.read('repo/lib/code')]).toEqual([config, 'one\n']);
});

test('registrations whose folders are gone are pruned, unless the prune would take anything else', async () => {
  const box = await withWorktrees('one', 'two', 'detached', 'staged', 'locked');
  await box.sh(`cd detached; git checkout -q --detach; ${add('a')}; cd ../staged; echo 2 >> code; git add .; cd ..
    git -C repo worktree lock ../locked; rm -r one two detached staged locked; mkdir repo/.git/worktrees/junk`);
  const first = await audit(box, ...REPO, ACCEPT);
  expect(first.at('detached')).toMatch(/^retain: no branch or tag/);
  expect(first.at('staged')).toMatch(/^retain.*never committed/);
  expect(first.at('locked')).toMatch(/^retain.*locked/);
  for (const other of ['detached', 'staged', 'junk'])
    expect(first.at('one')).toMatch(new RegExp(`^retain.*also take [^;]*${other}`));
  expect((await box.ok([...APPLY, ACCEPT])).removed).toEqual([]);

  await box.sh(first.at('detached').split('to keep it: ')[1]);
  await box.sh('cd repo; rmdir .git/worktrees/junk; git worktree lock ../staged');
  const { find } = await audit(box, ...REPO, ACCEPT);
  expect(await box.ok([...APPLY, ACCEPT, '--only', find('one').id])).toMatchObject({
    skipped: [{ code: 'changed' }],
  });
  expect(registered(box)).toHaveLength(5);
  expect(pathsOf(box, (await box.ok([...APPLY, ACCEPT])).removed)).toEqual(['detached', 'one', 'two']);
  expect(registered(box)).toEqual(['locked', 'staged']);
});

test('a commit that only the reflog of a worktree leads to keeps it, or its registration', async () => {
  const box = await withWorktrees('left', 'gone', 'looked');
  for (const name of ['left', 'gone', 'looked'])
    await box.sh(
      `cd ${name}; git checkout -q --detach; ${name === 'looked' ? 'true' : add(name)}; git checkout -q ${name}`,
    );
  await box.sh('rm -r gone');
  const { at } = await audit(box, ...REPO, ACCEPT);
  expect(pathsOf(box, (await box.ok([...APPLY, ACCEPT])).removed)).toEqual(['looked']);
  for (const name of ['left', 'gone']) {
    expect(at(name)).toMatch(/^retain: it left a commit behind/);
    await box.sh(at(name).split('to keep it: ')[1].replace('NAME', `saved-${name}`));
  }
  expect((await audit(box, ...REPO, ACCEPT)).totals.safe_now.count).toBe(2);
});

test('the registration of a worktree that was only renamed stays', async () => {
  const box = await withWorktrees('tree');
  await box.sh('mv tree renamed');
  const verdict = (await audit(box, ...REPO)).at('tree');
  expect(verdict).toMatch(/^retain: its folder is now .*renamed/);
  await box.sh(verdict.split('to tell git: ')[1]);
  expect(pathsOf(box, (await audit(box, ...REPO)).candidates)).toEqual(['renamed']);
});

test('a worktree that was moved to another folder keeps its registration, unless the doubt is accepted', async () => {
  const box = await withWorktrees('tree');
  await box.sh('mkdir far; mv tree far/');
  expect((await audit(box, ...REPO)).at('tree')).toMatch(/^retain.*may only have been moved/);
  expect((await audit(box, ...REPO, ACCEPT)).at('tree')).toMatch(/^safe_now/);
  expect((await box.ok(APPLY)).removed).toEqual([]);
  await box.sh('git -C far/tree status');
  expect(pathsOf(box, (await box.ok([...APPLY, ACCEPT])).removed)).toEqual(['tree']);
});

test('an agent above a registration does not hold it, but one that is declared in it does', async () => {
  const box = await withWorktrees('repo/trees/below');
  await box.sh('rm -r repo/trees/below');
  declareIn(box, 'pine', 'repo/trees/below');
  expect((await audit(box, ...REPO, ACCEPT)).at('repo/trees/below')).toMatch(
    /^safe_after_closeout.*dev3.pine/,
  );
  declareIn(box, 'pine', 'repo');
  expect((await audit(box, ...REPO, ACCEPT)).at('repo/trees/below')).toMatch(/^safe_now/);
});

test('a process holds the worktree and the packages that its own project links to', async () => {
  const box = await withWorktrees('lender', 'borrower');
  await box.sh('mkdir lender/node_modules borrower/part; ln -s ../lender/node_modules borrower/');
  const shell = box.spawn('sleep', ['600'], { cwd: box.path('borrower/part') });
  const { at } = await audit(box, ...REPO, '--root', 'lender');
  for (const path of ['lender', 'lender/node_modules'])
    expect(at(path)).toMatch(`safe_after_closeout: pid ${shell.pid} works in`);
  await shell.stop();
  expect((await audit(box, ...REPO, '--root', 'lender')).totals.safe_now.count).toBe(3);
});

test('a worktree that was deleted after the audit is not pruned in its place', async () => {
  const box = await withWorktrees('tree');
  await audit(box, ...REPO);
  await box.sh('rm -r tree');
  expect(await box.ok(APPLY)).toMatchObject({ removed: [], skipped: [{ code: 'gone' }] });
  expect(registered(box)).toEqual(['tree']);
});

testWithMounts.each([
  ['mount -t tmpfs none disk', 'umount disk; touch disk', 'another device'],
  ['mount --bind store disk', 'umount disk; rmdir disk', 'is gone too'],
  ['mount -t tmpfs none disk', 'rm -r disk/tree', undefined],
])('a folder on a missing mount is unknown: %s; %s', async (before, after, sign) => {
  const box = await withWorktrees();
  await box.sh('mkdir disk store');
  const script = `tenure --version >&2; ${before}; git -C repo worktree add -q ../disk/tree; ${after}
    tenure --json ${[...applyKinds('worktree'), ...REPO, ACCEPT].join(' ')}`;
  expect(resultOf(await box.spawn('unshare', ['-m', 'sh', '-ec', script]).done)).toMatchObject(
    sign
      ? { exit: 1, removed: [], skipped: [{ code: 'unknown', reason: expect.stringContaining(sign) }] }
      : { exit: 0, removed: [{}] },
  );
});
