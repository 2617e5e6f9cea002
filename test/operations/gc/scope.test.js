import { expect, test } from 'vitest';
import * as plugins from '../plugins/support.js';
import { resultOf, sandbox } from '../../support/sandbox.js';
import {
  APPLY,
  applyKinds,
  audit,
  declareIn,
  pathsOf,
  project,
  runAndRetire,
  withWorktrees,
  testWithMounts,
} from './support.js';

test('below a root, build output goes unless a process or an agent is anywhere in its project', async () => {
  const box = await withWorktrees('side');
  for (const name of ['idle', 'shell', 'shell/packages/app', 'agent', 'late', 'clone/web'])
    project(box, `src/${name}`);
  project(box, 'repo');
  await box.sh('cd src; mkdir shell/docs agent/docs clone/docs; git init -q clone');
  const shells = ['src/shell/docs', 'src/clone/docs', 'side'].map((cwd) =>
    box.spawn('sleep', ['600'], { cwd: box.path(cwd) }),
  );
  declareIn(box, 'pine', 'src/agent/docs');
  expect((await audit(box)).candidates).toEqual([]);

  const roots = ['--root', 'src', '--root', 'repo'];
  const { totals } = await audit(box, ...roots);
  expect([totals.safe_now.count, totals.safe_after_closeout.count]).toEqual([2, 5]);
  box.spawn('sleep', ['600'], { cwd: box.path('src/late') });
  expect(pathsOf(box, (await box.ok(APPLY)).removed)).toEqual(['src/idle/node_modules']);
  for (const shell of shells) await shell.stop();
  expect((await box.ok([...applyKinds('generated-artifact'), ...roots])).removed).toHaveLength(4);
});

test("a root keeps today's conditions, its depth, and installed programs", async () => {
  const box = await withWorktrees();
  for (const name of [
    'a',
    'a/b/c',
    '.editor/extension',
    'lib/node_modules/tool',
    'repo/tracked',
    'repo/.hidden',
    'recent',
  ])
    project(box, name);
  await box.sh('git -C repo add -f tracked');
  await runAndRetire(box, { pine: ['recent'] });
  await plugins.install(box, { ...plugins.release(1), 'package.json': '{}', 'node_modules/dep/file': '' });
  await box.sh('rm -r source-1');
  const found = async (...words) =>
    (await box.ok(['gc', '--kind', 'generated-artifact', ...words])).candidates.map(
      (one) => `${one.class} ${pathsOf(box, [one])}`,
    );
  expect(await found('--root', '.')).toEqual([
    'safe_now a/b/c/node_modules',
    'safe_now a/node_modules',
    'retain recent/node_modules',
    'safe_now repo/.hidden/node_modules',
    'retain repo/tracked/node_modules',
  ]);
  expect(await found('--root', 'a', '--max-depth', '3')).toHaveLength(2);
  expect(await found('--root', 'a', '--max-depth', '2')).toEqual(['safe_now a/node_modules']);
  expect(await found('--root', 'lib/node_modules/tool')).toEqual([]);
});

testWithMounts('a root stays on one file system', async () => {
  const box = sandbox();
  project(box, 'src/here');
  const script = `mkdir src/disk; mount -t tmpfs none src/disk; cp -r src/here src/disk; tenure --json gc --root src`;
  const { candidates } = resultOf(await box.spawn('unshare', ['-m', 'sh', '-ec', script]).done);
  expect(pathsOf(box, candidates)).toEqual(['src/here/node_modules']);
});

test('a scope that makes no sense is refused', async () => {
  const box = sandbox();
  await box.sh('ln -s / top');
  for (const [line, code] of [
    ['--root /', 'usage'],
    ['--root top', 'usage'],
    ['--root=', 'usage'],
    ['--max-depth 2', 'usage'],
    ['--root home --max-depth 0', 'usage'],
    ['--root home --kind log', 'usage'],
    ['apply --manifest m.json --root home', 'usage'],
    ['apply --kind log --only abc', 'usage'],
    ['--root missing', 'not-found'],
    ['--repo home', 'not-found'],
  ])
    expect((await box.json(['gc', ...line.split(' ')])).code, line).toBe(code);
});

test('an audit with a target stops measuring, and the manifest and receipt say what was done', async () => {
  const box = sandbox();
  for (const name of 'abcde') project(box, `my src/${name}`, 100_000);
  const words = ['--root', 'my src', '--target', '150KB'];
  const manifest = await audit(box, ...words);
  const { volume } = manifest.candidates[0];
  expect(manifest).toMatchObject({
    scope: { roots: [box.path('my src')], repos: [], maxDepth: null },
    targetBytes: 150_000,
    candidates: [{ action: 'delete' }, { action: 'delete' }],
    leftOut: [{ kind: 'generated-artifact', count: 3 }],
    volumes: [{ path: volume, safeBytes: manifest.totals.safe_now.bytes }],
  });
  expect(volume).toBe((await box.sh('stat -c %m .')).trim());
  const { removed, timings, targetBytes } = await box.ok(APPLY);
  expect([removed.length, targetBytes]).toEqual([2, 150_000]);
  expect(timings.checkMs).toBeGreaterThan(0);
  expect(timings.totalMs + 2).toBeGreaterThanOrEqual(timings.auditMs + timings.checkMs + timings.removeMs);

  const { stdout } = await box.run(['gc', ...words]);
  expect(stdout).toContain('not measured: 1 generated-artifact');
  expect(stdout).toMatch(/KEEPS GROWING.*\ngenerated-artifact .*--root '.*my src'" on a timer\n$/);
  await box.sh(/To reclaim .*?: (.*)/.exec(stdout)[1]);
  expect(pathsOf(box, (await audit(box, ...words)).candidates)).toEqual(['my src/e/node_modules']);
});

test('without its owner a cache is unknown and an engine cannot be listed; unless named, neither is looked at', async () => {
  const box = sandbox();
  box.write('home/.npm/_cacache/file', 'x');
  const env = { PATH: box.path('bin'), DOCKER_HOST: `unix://${box.path('none.sock')}` };
  expect((await box.ok(['gc'], { env })).candidates).toEqual([]);
  expect(await box.json(applyKinds('cache', 'docker-image'), { env })).toMatchObject({
    exit: 1,
    removed: [],
    skipped: [{ code: 'unknown', reason: expect.stringContaining('npm is not on PATH') }],
    errors: [expect.stringContaining('docker is needed')],
  });
});
