import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.js';
import {
  APPLY,
  audit,
  declareIn,
  eachInOwn,
  pathsOf,
  project,
  runAndRetire,
  withProjects,
  withWorktrees,
} from './support.js';

test('packages stay while an agent reaches them by a symlink, from below, or through its plugin', async () => {
  const names = ['linked', 'hoisted', 'plugged', 'beside', 'above'];
  const box = await withProjects(...names);
  await runAndRetire(box, eachInOwn(names));
  box.write('hoisted/packages/app/package.json', '{}');
  box.write('plugged/guards/hook.js', '');
  box.write('beside/docs/page.md', '');
  project(box, 'above/own');
  await box.sh('mkdir link plain; ln -s ../linked/node_modules link/; git init -q above/own');
  declareIn(box, 'by-link', 'link');
  declareIn(box, 'by-parent', 'hoisted/packages/app');
  declareIn(box, 'by-plugin', 'plain', `plugin "guards" path="${box.path('plugged/guards')}"`);
  declareIn(box, 'writer', 'beside/docs');
  declareIn(box, 'apart', 'above/own');

  const { at } = await audit(box, '--kind', 'generated-artifact');
  expect(at('linked/node_modules')).toMatch(/^safe_after_closeout.*dev3\.by-link/);
  expect(at('hoisted/node_modules')).toMatch(/^safe_after_closeout.*dev3\.by-parent/);
  expect(at('plugged/node_modules')).toMatch(/^safe_after_closeout.*dev3\.by-plugin/);
  expect(at('beside/node_modules')).toMatch(/^safe_after_closeout.*dev3\.writer/);
  expect(at('above/node_modules')).toMatch(/^safe_after_closeout.*dev3\.apart/);
  declareIn(box, 'apart', 'plain');
  expect(
    pathsOf(
      box,
      (await audit(box, '--kind', 'generated-artifact')).candidates.filter((one) => one.class === 'safe_now'),
    ),
  ).toEqual(['above/node_modules']);
});

test('the seat of an agent that works elsewhere is held, though a retired agent worked around it', async () => {
  const box = sandbox({ catalogName: 'project/catalog' });
  project(box, 'project');
  project(box, box.seat('live', 'tools'));
  await runAndRetire(box, { old: ['project'] });
  declareIn(box, 'live', 'elsewhere');
  project(box, 'other');
  const { at } = await audit(box, '--kind', 'generated-artifact', '--root', '.');
  expect(at(box.seat('live', 'tools/node_modules'))).toMatch(/^safe_after_closeout.*dev3\.live/);
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['other/node_modules']);
});

test('a worktree waits for the grace of an agent that worked in a folder of it', async () => {
  const box = await withWorktrees('tree');
  fs.mkdirSync(box.path('tree/part'));
  await runAndRetire(box, { outer: ['tree'], inner: ['tree/part'] });
  await box.unpublish('outer');
  const path = box.hostPath('footprints/outer.json');
  box.write(path, JSON.stringify({ ...JSON.parse(box.read(path)), unpublished: { retiredAtMs: 0 } }));
  expect(await box.ok(['gc', 'apply', '--kind', 'worktree'])).toMatchObject({
    removed: [],
    skipped: [{ reason: expect.stringMatching(/^dev3\.inner is retired, but its grace/) }],
  });
  expect((await audit(box)).at('tree')).toMatch(/^safe_now: clean worktree of dev3\.outer/);
});

test('a seat is not removed as a worktree', async () => {
  const seat = 'catalog/agents/dev3/pine';
  const box = await withWorktrees(seat);
  box.write(`${seat}/resources/notes`, 'history');
  await runAndRetire(box, { pine: [seat] });
  await box.sh('git add .; git commit -qm seat', { cwd: box.path(seat) });
  expect((await audit(box)).at(seat)).toMatch(/^retain: it is an agent's seat/);
});

test('a worktree is described by its own branch, and its render output is known through a symlink', async () => {
  const box = await withWorktrees('tree');
  await box.sh('git -C repo branch aaa; ln -s tree way');
  await runAndRetire(box, { pine: ['way', 'render { file "AGENTS.md" "rules"; }'] });
  expect((await audit(box)).at('tree')).toMatch(/^safe_now.*stay on refs\/heads\/tree$/);
});

test('the text says why nothing can go, and why the exit code is 1', async () => {
  const box = await withProjects('work');
  await runAndRetire(box, eachInOwn(['work']));
  expect((await box.run(['gc'])).stdout).toMatch(/Nothing can be reclaimed now.*--grace/);
  await box.sh('mv work/node_modules store; ln -s ../store work/node_modules');
  for (const words of [['gc'], ['gc', 'apply', '--kind', 'generated-artifact']])
    expect(await box.run(words)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('1 candidate could not be judged'),
    });
});
