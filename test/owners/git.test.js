import { expect, test } from 'vitest';
import {
  APPLY,
  arrange,
  audit,
  eachInOwn,
  pathsOf,
  runAndRetire,
  withWorktrees,
} from '../reclaim/support.js';
import { withOwners } from './support.js';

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
  (await arrange(box, cases))(await audit(box, '--repo', 'repo'));
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['aborted', 'gone']);
});

test('a repository with SHA-256 ids is compared by those', async () => {
  const box = withOwners(await withWorktrees());
  await box.sh(`cd repo; rm -rf .git; git init -q --object-format=sha256; ln -s code link; git add .; git commit -qm first
    git worktree add -q ../tree`);
  expect((await audit(box, '--repo', 'repo')).at('tree')).toMatch(/^safe_now/);
});
