import { expect, test } from 'vitest';
import {
  APPLY,
  arrange,
  audit,
  eachInOwn,
  pathsOf,
  runAndRetire,
  withWorktrees,
} from '../operations/gc/support.js';
import { serve, withOwners } from './support.js';

test('in a reftable repository, an unfinished operation keeps a worktree, though no file shows it', async () => {
  const cases = {
    // It changes nothing, so git stops with a clean tree.
    picking: ['git cherry-pick main || true', /^retain: a cherry-pick is in progress$/],
    reverting: ['git update-ref REVERT_HEAD HEAD', /^retain: a revert is in progress$/],
    private: ['git update-ref refs/bisect/bad HEAD', /^retain: it has refs of its own/],
    aborted: ['git cherry-pick main || git cherry-pick --abort', /^safe_now/],
  };
  const box = withOwners(await withWorktrees());
  await box.sh(`cd repo; git refs migrate --ref-format=reftable; git config worktree.useRelativePaths true
    for name in ${Object.keys(cases).join(' ')} gone; do git worktree add -q ../$name; done; rm -r ../gone`);
  await runAndRetire(box, eachInOwn(Object.keys(cases)));
  (await arrange(box, cases))(await audit(box, '--repo', 'repo', '--accept-unproven'));
  expect(pathsOf(box, (await box.ok([...APPLY, '--accept-unproven'])).removed)).toEqual(['aborted', 'gone']);
});

test('a repository with SHA-256 ids is compared by those', async () => {
  const box = withOwners(await withWorktrees());
  await box.sh(`cd repo; rm -rf .git; git init -q --object-format=sha256; ln -s code link; git add .; git commit -qm first
    git worktree add -q ../tree`);
  expect((await audit(box, '--repo', 'repo')).at('tree')).toMatch(/^safe_now/);
});

test('a partial clone fetches nothing for gc', async () => {
  const box = withOwners(await withWorktrees());
  box.write('upload', '#!/bin/sh\necho >> "$0.log"\nexec git upload-pack "$@"\n', 0o755);
  await box.sh(`cd repo; git config uploadpack.allowFilter true; git checkout -qb side; echo side > code; git commit -qam side
    git checkout -q main; for text in two three; do echo $text > code; git commit -qam $text; done; cd ..
    git clone -q --filter=blob:none file://$PWD/repo partial; cd partial; git worktree add -q ../side side; git worktree add -q ../merged
    git config remote.origin.uploadpack '${box.path('upload')}'`);
  const { at } = await audit(box, '--repo', 'partial');
  expect(at('side')).toMatch(/^unknown/);
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['merged']);
  expect(box.read('upload.log')).toBeUndefined();
  await box.sh('git -C partial log -p main');
  expect(box.read('upload.log')).toBeDefined();
  expect((await audit(box, '--repo', 'partial')).at('side')).toMatch(/^retain.*not proven/);
});

test('LFS downloads nothing for gc, and a file that it has no copy of keeps its worktree', async () => {
  const box = withOwners(await withWorktrees());
  const requests = [];
  const address = await serve(({ url }) => (requests.push(url), [404]));
  await box.sh(`cd repo; git lfs install; git remote add origin http://${address}/repo; git lfs track '*.bin'
    echo large > a.bin; git add .; git commit -qm large; git worktree add -q ../tree
    cd ../tree; touch -d '1 hour ago' a.bin; git status`);
  await runAndRetire(box, eachInOwn(['tree']));
  expect((await audit(box)).at('tree')).toMatch(/^safe_now/);
  await box.sh('rm -r repo/.git/lfs/objects');
  expect((await audit(box)).at('tree')).toMatch(/^(unknown|retain)/);
  expect(requests).toEqual([]);
  await box.sh('git -C tree cat-file --filters HEAD:a.bin || true');
  expect(requests).not.toEqual([]);
});
