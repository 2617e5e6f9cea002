import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isDeclared, ownedBy } from '../operations/teams/support.js';
import { project, sleeper } from '../operations/work/project.js';
import { isAlive } from '../support/processes.js';
import { atEveryStep, caught, expireLock } from '../support/steps.js';

test('an rm of a tree that is killed at any step can be repeated, and no owner goes before its helper', async () => {
  const box = await project();
  await atEveryStep(10, async (nth) => {
    const [root, leaf] = [`root${nth}`, `leaf${nth}`];
    box.declare(root, sleeper);
    await box.agent(leaf, ownedBy(root));
    const pids = [await box.pid(root), await box.pid(leaf)];
    const at = '^(rename|unlink|rm) .*(agent\\.kdl|/owners/|worktree\\.json|\\.worktrees/)|^kill ';
    const step = await caught(box.start(['rm', root], { trap: { at, nth, action: 'SIGKILL' } }));
    expect(isDeclared(box, leaf) && !isDeclared(box, root), step?.label).toBe(false);
    expireLock(box);
    await box.ok(['rm', root]);
    expect([pids.filter(isAlive), fs.existsSync(box.tree(leaf)), isDeclared(box, root)], step?.label).toEqual(
      [[], false, false],
    );
    return step;
  });
});
