import fs from 'node:fs';
import { expect, test } from 'vitest';
import { resultOf, task } from '../../support/sandbox.js';
import {
  APPLY,
  applyKinds,
  audit,
  declareIn,
  eachInOwn,
  pathsOf,
  project,
  runAndRetire,
  withProjects,
  withWorktrees,
  testWithMounts,
} from './support.js';

test('build output goes only beside its marker and untracked, and no symlink is followed', async () => {
  const box = await withWorktrees('tree');
  for (const name of ['tree/free', 'tree/tracked', 'outside']) project(box, name);
  box.write('tree/unmarked/target/mine', '');
  box.write('tree/linked/package.json', '{}');
  await box.sh(`cd tree; git add -f tracked; ln -s ../../outside/node_modules linked/; ln -s ../outside away
    ln -s ../../../outside free/node_modules/link; touch "$(printf 'free/node_modules/\\377')"; chmod 555 free/node_modules/dep`);
  await runAndRetire(box, { pine: ['tree'] });

  const { at, candidates, exit } = await audit(box, '--kind', 'generated-artifact');
  expect([candidates.length, exit]).toEqual([3, 1]);
  expect(at('tree/tracked/node_modules')).toMatch(/^retain: git tracks/);
  expect(at('tree/linked/node_modules')).toMatch(/^unknown.*symlink/);
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['tree/free/node_modules']);
  expect(box.read('outside/node_modules/dep/file')).toHaveLength(10);
});

test('only recorded workspaces are searched: no home, no history, no folder made anew', async () => {
  const box = await withProjects('anew', 'never', 'kept');
  for (const folder of ['home', box.seat('seated'), box.seat('seated', 'resources')]) project(box, folder);
  await runAndRetire(box, { ...eachInOwn(['home', 'anew', 'kept']), seated: [box.seat('seated')] });
  declareIn(box, 'never', 'never', 'retired #true');
  await box.sh('rm -r anew; git -C repo worktree add -qf ../anew anew');
  project(box, 'anew');
  const { candidates, notes } = await audit(box, '--kind', 'generated-artifact');
  expect(pathsOf(box, candidates)).toEqual(['catalog/agents/dev3/seated/node_modules', 'kept/node_modules']);
  expect(notes.join()).toMatch(/made anew.*home folder/);
  expect((await box.ok(['gc'])).totals.safe_now.count).toBe(0);
});

test('logs go with unpublish, not with retirement or a deleted spec, and the footprint goes last', async () => {
  const names = ['gone', 'retired', 'deleted', 'reused'];
  const box = await withProjects(...names, 'alive');
  await runAndRetire(box, eachInOwn(names));
  declareIn(box, 'alive', 'alive');
  await box.upOnce();
  await box.ok(['agent', 'retire', 'alive']);
  for (const name of ['gone', 'reused']) await box.unpublish(name);
  box.declare('heir', task('exec', 'main', 'true', 'id "dev3.reused.main"'));
  fs.rmSync(box.seat('deleted'), { recursive: true });

  const { at, find } = await audit(box);
  const log = (name) => `catalog/logs/dev3.${name}.main.log`;
  expect(at(log('retired'))).toMatch(/^retain.*still published/);
  expect(at(log('reused'))).toMatch(/^safe_after_closeout.*dev3\.heir/);
  expect(at('deleted/node_modules')).toMatch(/^retain.*never unpublished/);
  expect(at('alive/node_modules')).toMatch(/^safe_after_closeout: dev3.alive has not ended/);
  const footprints = () => fs.readdirSync(box.hostPath('footprints'));
  await box.ok([...APPLY, '--only', find(log('gone')).id]);
  expect(footprints()).toContain('gone.json');
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual([
    'gone/node_modules',
    'retired/node_modules',
    'reused/node_modules',
    'gone',
    'retired',
    'reused',
  ]);
  expect(footprints()).not.toContain('gone.json');

  await box.sh(at(log('deleted')).split('to do that: ')[1]);
  expect(pathsOf(box, (await box.ok(applyKinds('log'))).removed)).toEqual([log('deleted')]);
});

test('a restart does not write the footprint, and a newer one reads as unknown', async () => {
  const box = await withProjects('work');
  declareIn(box, 'pine', 'work', 'render { file "a" "b"; }');
  await box.upOnce();
  await box.pid('pine');
  const path = box.hostPath('footprints/pine.json');
  const { ctimeMs } = fs.statSync(path);
  await box.ok(['restart', 'pine']);
  await box.pid('pine', 'main', 2);
  expect(fs.statSync(path).ctimeMs).toBe(ctimeMs);
  await box.ok(['agent', 'retire', 'pine', '--wait']);
  expect((await audit(box)).totals.safe_now.count).toBe(2);
  box.write(path, box.read(path).replace('"version":1', '"version":2'));
  expect(await audit(box)).toMatchObject({
    exit: 1,
    candidates: [],
    errors: [expect.stringContaining('newer')],
  });
});

test('bytes are allocated bytes, with hard links and nested candidates counted once', async () => {
  const box = await withWorktrees('tree');
  await runAndRetire(box, eachInOwn(['tree']));
  box.write('tree/node_modules/large', 'x'.repeat(300_000));
  await box.sh('cd tree/node_modules; ln large twin; truncate -s 1G sparse');
  const allocated = parseInt(await box.sh('du -sB1 tree'));
  expect((await audit(box)).totals.safe_now).toEqual({ count: 2, bytes: allocated });
  expect((await box.ok(APPLY)).reclaimedBytes).toBe(allocated);
});

test('a file that a hard link elsewhere keeps counts for nothing, also towards a target', async () => {
  const box = await withWorktrees('work');
  for (const name of ['a', 'b', 'c', 'd']) project(box, `work/${name}`, 100_000);
  await box.sh('ln work/a/node_modules/dep/file store; ln -f store work/b/node_modules/dep/file');
  await runAndRetire(box, { pine: ['work'] });
  const isLarge = ({ bytes }) => bytes >= 100_000;
  const { candidates } = await audit(box, '--kind', 'generated-artifact');
  expect(candidates.map(isLarge)).toEqual([false, false, true, true]);
  expect((await box.ok([...APPLY, '--target', '90KB'])).removed.map(isLarge)).toEqual([false, false, true]);
});

test('apply refuses an edited or foreign manifest, stops at its target, and journals', async () => {
  const box = await withWorktrees('work');
  for (const name of ['a', 'b', 'c']) project(box, `work/${name}`, 100_000);
  await runAndRetire(box, { pine: ['work'] });
  await audit(box);
  box.write('edited.json', box.read('manifest.json').replace('"retain"', '"safe_now"'));
  const refused = { code: 'invalid-manifest', exit: 1 };
  expect(await box.json(['gc', 'apply', '--manifest', 'edited.json'])).toMatchObject(refused);
  expect(await box.json([...APPLY, '--catalog', box.path('home')])).toMatchObject(refused);
  expect(await box.json([...APPLY, '--only', 'nothing'])).toMatchObject({ code: 'not-found' });
  for (const words of [['gc', 'apply'], ['gc', 'aply'], applyKinds('everything')])
    expect((await box.json(words)).exit).toBe(2);

  const receipt = await box.ok([...applyKinds('generated-artifact'), '--target', '150KB']);
  expect(receipt).toMatchObject({ removed: [{}, {}], skipped: [{ code: 'target-reached' }] });
  expect((await box.run(['events'])).stdout).toContain(
    `removed generated-artifact ${receipt.removed[0].path}`,
  );
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['work/c/node_modules']);
});

test('an apply that is killed midway can be run again', async () => {
  const box = await withWorktrees('tree');
  await runAndRetire(box, eachInOwn(['tree']));
  for (const name of 'abcdef') box.write(`tree/node_modules/${name}/file`, '');
  await audit(box);
  expect((await box.run(APPLY, { trap: { at: '^unlink', nth: 3, action: 'SIGKILL' } })).signal).toBe(
    'SIGKILL',
  );
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['tree/node_modules', 'tree']);
});

testWithMounts('a mount inside a candidate makes it unknown', async () => {
  const box = await withProjects('work');
  box.write('shared/file', 'kept');
  await runAndRetire(box, { pine: ['work'] });
  const script = `mount --bind shared work/node_modules/dep; tenure --json ${applyKinds('generated-artifact').join(' ')}`;
  expect(resultOf(await box.spawn('unshare', ['-m', 'sh', '-ec', script]).done)).toMatchObject({
    exit: 1,
    skipped: [{ code: 'unknown', reason: expect.stringContaining('mount point') }],
  });
  expect(box.read('shared/file')).toBe('kept');
  expect((await box.ok(applyKinds('generated-artifact'))).removed).toHaveLength(1);
});
