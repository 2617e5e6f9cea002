import fs from 'node:fs';
import { expect, test } from 'vitest';
import { signal, until } from '../../support/processes.js';
import { resultOf, snapshot } from '../../support/sandbox.js';
import {
  APPLY,
  applyKinds,
  audit,
  declareIn,
  eachInOwn,
  pathsOf,
  runAndRetire,
  withWorktrees,
} from './support.js';

const COMMIT = 'echo two >> code; git commit -qam two';

test('only a worktree that loses nothing goes, and every branch stays', async () => {
  const cases = {
    clean: ['true', /^safe_now/],
    squashed: [`${COMMIT}; cd ../repo; git merge -q --squash squashed; git commit -qm squash`, /^safe_now/],
    built: ['mkdir -p node_modules/a; echo x > node_modules/a/x', /^safe_now/],
    edited: ['echo more >> code; mkdir node_modules', /^retain.*uncommitted changes: code/],
    untracked: ['git config status.showUntrackedFiles no; touch notes', /^retain.*untracked files: notes/],
    secret: ['touch .env', /^retain.*ignored files: .env/],
    hidden: ['git update-index --assume-unchanged code; echo more >> code', /^retain.*changes in code/],
    detached: [
      `git checkout -q --detach; echo 3 >> code; git commit -qam three`,
      /^retain.*no branch or tag/,
    ],
    bisecting: ['git bisect start', /^retain.*a bisect/],
    locked: ['git worktree lock --reason "on loan" .', /^retain.*on loan/],
    nested: ['git init -q node_modules/fork', /^retain.*another git checkout/],
  };
  const names = Object.keys(cases);
  const box = await withWorktrees(...names);
  await runAndRetire(box, { ...eachInOwn(names), main: ['repo'] });
  for (const name of names) await box.sh(cases[name][0], { cwd: box.path(name) });
  const refs = await box.sh('git -C repo for-each-ref');
  await box.untilNoKeeper();

  const before = snapshot(box.root, (name) => name === 'manifest.json');
  const { at, find } = await audit(box);
  expect(snapshot(box.root, (name) => name === 'manifest.json')).toEqual(before);
  for (const name of names) expect(at(name), name).toMatch(cases[name][1]);
  expect(at('repo')).toBeUndefined();

  const receipt = await box.ok(APPLY);
  expect(pathsOf(box, receipt.removed)).toEqual([
    'built/node_modules',
    'edited/node_modules',
    'built',
    'clean',
    'squashed',
  ]);
  expect(names.filter((name) => !fs.existsSync(box.path(name)))).toEqual(['clean', 'squashed', 'built']);
  expect(await box.sh('git -C repo for-each-ref')).toBe(refs);
  await box.sh(find('squashed').recovery);
  expect(box.read('squashed/code')).toBe('one\ntwo\n');
});

test('an old manifest skips what was committed in, edited or resumed, and takes nothing new', async () => {
  const names = ['committed', 'edited', 'resumed', 'same', 'late'];
  const box = await withWorktrees(...names);
  await runAndRetire(box, eachInOwn(names));
  box.write('late/notes', '');
  await audit(box, '--kind', 'worktree');
  await box.sh(`rm late/notes; echo more >> edited/code; cd committed; ${COMMIT}`);
  declareIn(box, 'resumed', 'resumed');

  const { removed, skipped } = await box.ok(APPLY);
  expect(pathsOf(box, removed)).toEqual(['same']);
  expect(Object.fromEntries(skipped.map(({ path, code }) => [path.split('/').at(-1), code]))).toEqual({
    committed: 'changed',
    edited: 'changed',
    resumed: 'changed',
    late: 'not-safe',
  });
  expect((await box.sh('git -C repo branch')).trim().split('\n')).toHaveLength(6);
});

test('an agent or a shell in a worktree holds it, but not one beside or above it', async () => {
  const box = await withWorktrees('named', 'shell', 'shell2', 'repo/trees/below');
  await runAndRetire(box, { ...eachInOwn(['named', 'shell', 'shell2']), below: ['repo/trees/below'] });
  declareIn(box, 'heir', 'named', 'desired-state "suspended"');
  declareIn(box, 'above', 'repo');
  await box.upOnce();
  const shell = box.spawn('sleep', ['600'], { cwd: box.path('shell2') });
  const { at } = await audit(box);
  expect(at('named')).toMatch(/^safe_after_closeout.*dev3\.heir/);
  expect(at('shell2')).toMatch(new RegExp(`^safe_after_closeout: pid ${shell.pid} `));

  const late = box.spawn('sleep', ['600'], { cwd: box.path('shell') });
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['repo/trees/below']);
  await late.stop();
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['shell']);
});

test('what render wrote is no dirt, unless it was edited or merged into a file of the user', async () => {
  const names = ['plain', 'edited', 'merged'];
  const box = await withWorktrees(...names);
  const render = 'render { file "AGENTS.md" "rules"; json-upsert ".claude/settings.json" "{\\"a\\":1}"; }';
  box.write('merged/.claude/settings.json', '{"mine":true}');
  const scratch = box.write('plain/.tenure-4194305-ab.tmp', 'left by a killed render');
  await runAndRetire(box, Object.fromEntries(names.map((name) => [name, [name, render]])));
  expect(fs.existsSync(scratch)).toBe(false);
  box.write('edited/AGENTS.md', 'my rules');
  const { at } = await audit(box);
  expect(at('edited')).toMatch(/^retain.*AGENTS.md/);
  expect(at('merged')).toMatch(/^retain.*settings.json/);
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['plain']);
});

test('when git refuses one of two, nothing stronger is tried, and a rerun is safe', async () => {
  const box = await withWorktrees('first', 'second');
  await runAndRetire(box, { first: ['first', 'render { file "AGENTS.md" "rules"; }'], second: ['second'] });
  await audit(box);
  // Paused after its last look, so that only git can notice the lock.
  const apply = box.start(['--json', ...APPLY], { trap: { at: '^unlink .*/AGENTS.md', action: 'SIGSTOP' } });
  await until(apply.trapped);
  await box.sh('git -C repo worktree lock ../first');
  signal(apply.pid, 'SIGCONT');
  const receipt = resultOf(await apply.done);
  expect(receipt).toMatchObject({
    exit: 1,
    status: 'failed',
    failed: [{ reason: expect.stringContaining('locked') }],
  });
  expect(pathsOf(box, receipt.removed)).toEqual(['second']);
  expect(box.read('first/AGENTS.md')).toBe('rules');

  await box.sh('git -C repo worktree unlock ../first');
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['first']);
});

test('without git everything in a checkout is unknown', async () => {
  const box = await withWorktrees('tree');
  await runAndRetire(box, eachInOwn(['tree']));
  box.write('tree/node_modules/a', '');
  const words = applyKinds('worktree', 'generated-artifact');
  expect(await box.json(words, { env: { PATH: box.path('bin') } })).toMatchObject({
    exit: 1,
    removed: [],
    skipped: [{ code: 'unknown' }, { code: 'unknown' }],
  });
  expect((await box.ok(words)).removed).toHaveLength(2);
});

test('a broken spec that may name the worktree makes it unknown', async () => {
  const box = await withWorktrees('tree');
  await runAndRetire(box, eachInOwn(['tree']));
  declareIn(box, 'heir', 'tree', 'retired true');
  expect((await audit(box)).at('tree')).toMatch(/^unknown.*heir.agent.kdl has errors/);
  declareIn(box, 'heir', 'elsewhere', 'retired true');
  expect((await audit(box)).at('tree')).toMatch(/^safe_now/);
});
