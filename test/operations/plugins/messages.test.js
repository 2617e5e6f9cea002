import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.js';
import { folderOf, generationsOf, install, installWords, release, storePath } from './support.js';

test('rm changes nothing while a process is in the plugin', async () => {
  const box = sandbox();
  await install(box, release(1));
  const { path } = await install(box, release(2));
  const user = box.spawn('sleep', ['600'], { cwd: path });
  const refused = await box.run(['plugin', 'rm', 'guards']);
  expect(refused.stderr).toContain(`pid ${user.pid} (sleep)`);
  expect(generationsOf(box)).toHaveLength(2);
  expect(await box.sh(storePath(box, 'guards/current/hook'))).toBe('release 2\n');
  await user.stop();
  await box.ok(['plugin', 'rm', 'guards']);
});

test('a folder that is no proven generation is not promised to go, and rm says what to do', async () => {
  const box = sandbox();
  const old = await install(box, release(1));
  await install(box, release(2));
  fs.rmSync(`${old.path}/.tenure-manifest.json`);
  const listed = await box.run(['plugin', 'ls', '--grace', '0s']);
  expect(listed.stdout).not.toMatch(/\bnow\b/);
  expect(listed.stderr).toContain(old.path);
  const { code, stdout, stderr } = await box.run(['plugin', 'rm', 'guards']);
  expect([code, stdout]).toEqual([1, 'uninstalled guards, but removed only 1 of its 2 generations\n']);
  expect(stderr).toContain(`remove ${old.path} by hand`);
});

test('a lost current link does not cost the generation that a spec still needs', async () => {
  const box = sandbox();
  const old = await install(box, release(1));
  const last = await install(box, release(2));
  box.declare('pine', 'plugin "guards"', 'command "true"');
  fs.unlinkSync(storePath(box, 'guards/current'));
  await box.json(['up', '--once', '--plugin-grace', '0s']);
  const { skipped } = await box.ok(['gc', 'apply', '--kind', 'plugin-generation', '--grace', '0s']);
  expect(generationsOf(box)).toEqual([last.generation]);
  expect(skipped).toMatchObject([
    { reason: expect.stringContaining(`plugin use guards ${last.generation}`) },
  ]);
  expect(fs.existsSync(old.path)).toBe(false);
  await box.ok(['plugin', 'use', 'guards', last.generation]);
});

test('installing the same bytes under another label says that the label moved', async () => {
  const box = sandbox();
  const words = installWords(folderOf(box, release(1)));
  await box.ok([...words, '--version', '1']);
  expect((await box.run([...words, '--version', '2'])).stdout).toMatch(/^unchanged.*its label is 2\n$/);
});
