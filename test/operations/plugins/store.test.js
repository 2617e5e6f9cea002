import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { signal, until } from '../../support/processes.js';
import { resultOf, sandbox, snapshot, task } from '../../support/sandbox.js';
import {
  currentOf,
  declareUser,
  expireLock,
  folderOf,
  generationsOf,
  install,
  installWords,
  release,
  seenBy,
  storePath,
  tamper,
} from './support.js';

const SWEEP = ['up', '--once', '--plugin-grace', '0s'];

test('install makes a read-only copy named by its content, and deletes nothing', async () => {
  const box = sandbox();
  const folder = folderOf(box, { ...release(1), 'lib/é x.txt': 'text', '.git/HEAD': 'a' });
  fs.symlinkSync('../hook', join(folder, 'lib/link'));
  const first = await box.ok([...installWords(folder), '--version', '1.0']);
  expect(first).toMatchObject({
    status: 'installed',
    name: 'guards',
    path: storePath(box, 'guards', first.generation),
  });
  expect(await box.sh(`'${first.path}/lib/link'`)).toBe('release 1\n');
  expect(fs.statSync(join(first.path, 'hook')).mode & 0o777).toBe(0o500);

  box.write(join(folder, '.git/HEAD'), 'b');
  const before = snapshot(box.catalog);
  expect(await box.ok(installWords(folder))).toMatchObject({
    status: 'unchanged',
    generation: first.generation,
  });
  expect(snapshot(box.catalog)).toEqual(before);

  fs.chmodSync(join(folder, 'hook'), 0o644);
  const second = await box.ok(installWords(folder));
  expect(second).toMatchObject({ status: 'installed', previousGeneration: first.generation });
  const [current, old] = (await box.ok(['plugin', 'ls'])).plugins[0].generations;
  expect(current).toMatchObject({ generation: second.generation, current: true, reclaimableAt: null });
  expect(old).toMatchObject({ generation: first.generation, version: '1.0' });
  expect(Date.parse(old.reclaimableAt) - Date.parse(old.supersededAt)).toBe(24 * 3_600_000);

  expect(await box.ok(['plugin', 'use', 'guards', '1.0'])).toMatchObject({ status: 'switched' });
  expect(currentOf(box)).toBe(first.generation);
  expect(await box.json(['plugin', 'use', 'guards', '../.staging'])).toMatchObject({
    code: 'not-found',
    exit: 1,
  });
});

test('install refuses what cannot be kept immutable, and stores nothing', async () => {
  const box = sandbox();
  const folder = folderOf(box, release(1));
  expect(await box.json(installWords(folder, '../up'))).toMatchObject({ code: 'usage', exit: 2 });
  expect(await box.json(installWords(box.path('nowhere')))).toMatchObject({ code: 'not-found' });
  expect(await box.json(installWords(box.root))).toMatchObject({ code: 'invalid-plugin' });
  for (const make of ['ln -s ../home odd', 'mkfifo odd']) {
    await box.sh(make, { cwd: folder });
    expect(await box.json(installWords(folder))).toMatchObject({
      code: 'invalid-plugin',
      message: expect.stringContaining(`${folder}/odd`),
    });
    fs.unlinkSync(join(folder, 'odd'));
  }
  expect(fs.readdirSync(box.catalog)).toEqual([]);
  await box.ok(installWords(folder));
});

test('verify finds damage, use refuses it, and installing the same bytes repairs it in place', async () => {
  const box = sandbox();
  const folder = folderOf(box, { ...release(1), 'lib/a': 'a', 'lib/deep/b': 'b' });
  const { path, generation } = await box.ok(installWords(folder));
  const whole = snapshot(path, (name) => name.startsWith('.tenure'));
  const { ino } = fs.statSync(path);
  tamper(join(path, 'lib/a'), 'x');
  fs.rmSync(join(path, 'lib/deep'), { recursive: true });
  box.write(join(path, 'extra/file'), '');
  expect(await box.json(['plugin', 'verify'])).toMatchObject({
    exit: 1,
    checks: [{ generation, problem: { code: 'torn' } }],
  });
  expect(await box.json(['plugin', 'use', 'guards', generation])).toMatchObject({ code: 'invalid-plugin' });

  expect(await box.ok(installWords(folder))).toMatchObject({ status: 'repaired', generation });
  expect(snapshot(path, (name) => name.startsWith('.tenure'))).toEqual(whole);
  expect(fs.statSync(path).ino).toBe(ino);
  await box.ok(['plugin', 'verify']);
});

test('rm is refused while a spec names the plugin, may name it, or a task leases it', async () => {
  const box = sandbox();
  await install(box, release(1));
  declareUser(box, 'pine');
  await box.upOnce();
  const refusal = async () => {
    const result = await box.json(['plugin', 'rm', 'guards']);
    expect(result).toMatchObject({ code: 'in-use', exit: 1 });
    return result.message;
  };
  expect(await refusal()).toContain(box.seat('pine', 'agent.kdl'));
  box.declare('pine', 'plugin "guards" {');
  expect(await refusal()).toContain('has errors');
  box.declare('pine', task('exec'));
  expect(await refusal()).toContain('leased by dev3.pine.main');
  await box.ok(['agent', 'retire', 'pine', '--wait']);
  expect(await box.ok(['plugin', 'rm', 'guards'])).toMatchObject({ status: 'removed', kept: [] });
  expect(fs.existsSync(storePath(box, 'guards'))).toBe(false);
});

test('rm leaves a generation that holds a file of someone else', async () => {
  const box = sandbox();
  const { path, generation } = await install(box, release(1));
  const last = await install(box, release(2));
  box.write(`${path}/notes`, 'mine');
  expect(await box.json(['plugin', 'rm', 'guards'])).toMatchObject({
    status: 'incomplete',
    removed: [last.generation],
    kept: [{ generation, reason: expect.stringContaining('notes') }],
  });
  fs.rmSync(`${path}/notes`);
  expect(await box.ok(['plugin', 'rm', 'guards'])).toMatchObject({ removed: [generation] });
});

test('a generation stays while a path= leads to it', async () => {
  const box = sandbox();
  const [named, linked, free] = [
    await install(box, release(1)),
    await install(box, release(2)),
    await install(box, release(3)),
  ];
  const last = await install(box, release(4));
  fs.symlinkSync(linked.path, box.path('home/pinned'));
  box.declare('pine', `plugin "guards" path="$STORE/guards/${named.generation}"`, task('exec'));
  box.declare('oak', 'plugin "guards" path="~/pinned"', task('exec'));
  const { removed } = await box.ok(['gc', 'apply', '--kind', 'plugin-generation', '--grace', '0s']);
  expect(removed).toMatchObject([{ path: free.path }]);
  expect(await box.json(['plugin', 'rm', 'guards'])).toMatchObject({ code: 'in-use' });
  expect(currentOf(box)).toBe(last.generation);
});

test('the sweep keeps to its grace and its flag, and trusts no label', async () => {
  const box = sandbox();
  const old = await install(box, release(1));
  const { generation } = await install(box, release(2));
  await box.upOnce();
  await box.upOnce('--no-plugin-sweep');
  expect(fs.existsSync(old.path)).toBe(true);

  const impostor = box.write(storePath(box, 'guards', 'a'.repeat(16), 'work'), 'mine');
  const outside = box.write('outside/file', 'mine');
  fs.symlinkSync(box.path('outside'), storePath(box, 'guards', 'b'.repeat(16)));
  const names = [
    '../../writer.lock',
    '../.staging',
    '..',
    'current',
    'a'.repeat(16),
    'b'.repeat(16),
    generation,
    old.generation,
  ];
  const generations = Object.fromEntries(
    names.map((name) => [name, { supersededAt: '2001-01-01T00:00:00Z' }]),
  );
  box.write(storePath(box, 'guards/.queue.json'), JSON.stringify({ version: 1, generations }));
  await box.upOnce('--no-plugin-sweep');
  expect(fs.existsSync(old.path)).toBe(true);
  await box.upOnce();
  expect(generationsOf(box)).toEqual([generation, 'a'.repeat(16), 'b'.repeat(16)].sort());
  expect([box.read(impostor), box.read(outside), fs.readdirSync(storePath(box, '.staging'))]).toEqual([
    'mine',
    'mine',
    [],
  ]);
});

test('a damaged record or a stray may hold any lease', async () => {
  const box = sandbox();
  const old = await install(box, release(1));
  declareUser(box, 'pine');
  await box.upOnce();
  await box.pid('pine');
  await install(box, release(2));
  const record = box.record('dev3.pine.main');
  for (const spoil of [() => fs.writeFileSync(record, 'junk'), () => fs.unlinkSync(record)]) {
    spoil();
    await box.json(SWEEP);
    expect(fs.existsSync(old.path)).toBe(true);
    expect(await box.json(['plugin', 'ls'])).toMatchObject({ status: 'incomplete', exit: 1 });
  }
  await box.ok(['agent', 'retire', 'pine', '--wait']);
  await box.ok(SWEEP);
  expect(fs.existsSync(old.path)).toBe(false);
});

test('a remover that is paused before its commit loses to a rollback', async () => {
  const box = sandbox();
  const old = await install(box, release(1));
  await install(box, release(2));
  const remover = box.start(SWEEP, { trap: { at: `^rename ${old.path} `, action: 'SIGSTOP' } });
  await until(remover.trapped);
  expireLock(box);
  await box.ok(['plugin', 'use', 'guards', old.generation]);
  signal(remover.pid, 'SIGCONT');
  await remover.done;
  expect(currentOf(box)).toBe(old.generation);
  await box.ok(['plugin', 'verify']);
});

test('an install whose generation is swept before it is current copies it again', async () => {
  const box = sandbox();
  await install(box, release(1));
  const installer = box.start(['--json', ...installWords(folderOf(box, release(2)))], {
    trap: { at: '^symlink|^rename .*/current$', action: 'SIGSTOP' },
  });
  await until(installer.trapped);
  expect(generationsOf(box)).toHaveLength(2);
  expireLock(box);
  await box.ok(SWEEP);
  expect(generationsOf(box)).toHaveLength(1);
  signal(installer.pid, 'SIGCONT');
  expect(resultOf(await installer.done)).toMatchObject({ status: 'installed', exit: 0 });
  expect(await box.sh(storePath(box, 'guards/current/hook'))).toBe('release 2\n');
});

test('a launch that was planned on a generation since reclaimed starts on the new one', async () => {
  const box = sandbox();
  const old = await install(box, release(1));
  declareUser(box, 'pine');
  const up = box.start(['up', '--once'], {
    trap: { at: '^rename .*/tasks/', action: 'SIGSTOP', inKeeper: true },
  });
  const keeper = await until(up.trapped);
  const fresh = await install(box, release(2));
  await box.ok([...SWEEP, '--host', 'dev4']);
  expect(fs.existsSync(old.path)).toBe(false);
  signal(keeper.pid, 'SIGCONT');
  await up.done;
  expect(await seenBy(box, 'pine')).toBe(fresh.path);
});

test('an install that is killed at any rename leaves current whole, and can be repeated', async () => {
  const box = sandbox();
  await install(box, release(0));
  let nth = 1;
  for (; ; nth += 1) {
    const words = installWords(folderOf(box, release(nth)));
    const { signal: killedBy } = await box.run(words, { trap: { at: '^rename', nth, action: 'SIGKILL' } });
    if (killedBy === null) break;
    expect(await box.sh(storePath(box, 'guards/current/hook'))).toBe(`release ${nth - 1}\n`);
    expireLock(box);
    expect(await box.ok(words)).toMatchObject({ status: 'installed', warnings: [] });
  }
  expect(nth).toBeGreaterThan(3);
});
