import { expect, test } from 'vitest';
import * as plugins from '../plugins/support.js';
import { isAlive, signal, until } from '../../support/processes.js';
import { resultOf, sandbox } from '../../support/sandbox.js';
import { APPLY, applyKinds, audit, testWithMounts } from './support.js';

const { install, release } = plugins;

test('50 upgrades under a running agent are reclaimed down to current and the lease', async () => {
  const box = sandbox();
  const leased = await install(box, release(0));
  plugins.declareUser(box, 'pine');
  await box.upOnce();
  let current;
  for (let number = 1; number <= 50; number += 1) current = await install(box, release(number));
  expect((await box.ok(['gc', 'apply', '--kind', 'plugin-generation'])).removed).toEqual([]);
  expect((await audit(box)).at(leased.path)).toBe('safe_after_closeout: leased by dev3.pine.main');

  const killed = await box.run(APPLY, { trap: { at: '^unlink .*/hook', nth: 20, action: 'SIGKILL' } });
  expect(killed.signal).toBe('SIGKILL');
  await box.ok(APPLY);
  expect(plugins.generationsOf(box)).toEqual([leased.generation, current.generation].sort());
  expect((await box.ok(applyKinds('staging'))).removed).toHaveLength(1);
  expect(isAlive(await box.pid('pine'))).toBe(true);
  await box.ok(['plugin', 'verify']);
});

test('of two installs, only the staging of the killed one is reclaimable', async () => {
  const box = sandbox();
  await install(box, release(1));
  const start = (number, action) =>
    box.start(plugins.installWords(plugins.folderOf(box, release(number))), {
      trap: { at: '^open .*/.staging/.*manifest', action },
    });
  const living = start(2, 'SIGSTOP');
  await until(living.trapped);
  const dead = start(3, 'SIGKILL');
  await dead.done;
  const hook = plugins.storePath(box, 'guards/current/hook');
  expect(await box.sh(hook)).toBe('release 1\n');

  expect(await box.ok(applyKinds('staging'))).toMatchObject({
    removed: [{ path: expect.stringContaining(`-${dead.pid}-`) }],
    skipped: [{ reason: `pid ${living.pid} is still writing it` }],
  });
  signal(living.pid, 'SIGCONT');
  expect((await living.done).code).toBe(0);
  expect(await box.sh(hook)).toBe('release 2\n');
});

test('a generation that is rolled back to after the audit stays', async () => {
  const box = sandbox();
  const old = await install(box, release(1));
  await install(box, release(2));
  const { find, growth } = await audit(box);
  expect(find(old.path).class).toBe('safe_now');
  expect(growth).toMatchObject([{ kind: 'plugin-generation', bytes: find(old.path).bytes }]);
  await box.ok(['plugin', 'use', 'guards', old.generation]);
  expect((await box.ok(APPLY)).removed).toEqual([]);
  expect(plugins.generationsOf(box)).toHaveLength(2);
});

testWithMounts('apply works on a disk with no block and no inode left', async () => {
  const box = sandbox();
  const installs = [1, 2].map(
    (number) => `tenure plugin install ${plugins.folderOf(box, release(number))} --name guards >&2`,
  );
  const script = `mount -t tmpfs -o size=1m,nr_inodes=64 none catalog; ${installs.join('; ')}
    cat /dev/zero > catalog/filler || n=0; while mkdir catalog/filler$n; do n=$((n+1)); done
    tenure --json ${applyKinds('plugin-generation').join(' ')}`;
  const receipt = resultOf(await box.spawn('unshare', ['-m', 'sh', '-ec', script]).done);
  expect(receipt).toMatchObject({
    exit: 0,
    removed: [{ kind: 'plugin-generation' }],
    freeSpace: [{ path: box.catalog, beforeBytes: 0 }],
  });
});
