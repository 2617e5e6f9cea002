import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isAlive, until } from '../../support/processes.js';
import { sandbox, task } from '../../support/sandbox.js';
import {
  declareUser,
  folderOf,
  generationsOf,
  install,
  installWords,
  release,
  seenBy,
  storePath,
  tamper,
} from './support.js';

const needs = (field = 'dependencies') => ({ 'package.json': { [field]: { dep: '^1' } } });
const locked = {
  'package-lock.json': { lockfileVersion: 3, packages: { 'node_modules/dep': { version: '1.0.0' } } },
};
const emptyLock = { 'package-lock.json': { lockfileVersion: 3, packages: {} } };
const oldLock = { 'package-lock.json': { lockfileVersion: 1, dependencies: { dep: { version: '1.0.0' } } } };
const installed = (version) => ({ 'node_modules/dep/package.json': { version } });
const deep = (version) => ({ 'node_modules/dep/node_modules/deep/package.json': { version } });
const deepLock = (marks) => ({
  'package-lock.json': {
    packages: {
      'node_modules/dep': { version: '1.0.0' },
      'node_modules/dep/node_modules/deep': { version: '2.0.0', ...marks },
    },
  },
});

const GATE = {
  same: [null, { ...needs(), ...locked, ...installed('1.0.0') }],
  peer: [null, { ...needs('peerDependencies'), ...emptyLock, ...installed('1.0.0') }],
  other: ['torn', { ...needs(), ...locked, ...installed('1.1.0') }],
  oldlock: ['torn', { ...needs(), ...oldLock, ...installed('1.1.0') }],
  edited: ['torn', { ...needs(), ...locked, ...installed('1.0.0'), file: 'good' }],
  absent: ['not-installed', { ...needs(), ...locked }],
  empty: ['not-installed', { ...needs(), ...emptyLock }],
  optional: [null, { ...needs('optionalDependencies'), ...locked }],
  undeclared: ['torn', { 'package.json': {}, ...locked, ...installed('1.1.0') }],
  nomanifest: ['torn', { ...locked, ...installed('1.1.0') }],
  pruned: ['torn', { 'package.json': {}, ...locked }],
  nested: ['torn', { ...needs(), ...deepLock({}), ...installed('1.0.0'), ...deep('2.1.0') }],
  partial: ['torn', { ...needs(), ...deepLock({}), ...installed('1.0.0') }],
  omitted: [null, { ...needs(), ...deepLock({ dev: true }), ...installed('1.0.0') }],
  spelled: [null, { ...needs(), ...deepLock({}), ...installed('v1.0.0'), ...deep('2.0.0+7') }],
  plain: [null, release(1)],
  never: ['not-installed'],
};

test('the gate holds each agent by its own plugin, and lets go once the store is whole', async () => {
  const box = sandbox();
  const names = Object.keys(GATE);
  await Promise.all(names.map((name) => GATE[name][1] && install(box, GATE[name][1], name)));
  for (const name of names) declareUser(box, name, name);
  const edited = storePath(box, 'edited/current/file');
  const { atime, mtime } = fs.statSync(edited);
  tamper(edited, 'evil');
  fs.utimesSync(edited, atime, mtime);

  await box.supervise();
  for (const name of names) if (GATE[name][0] === null) await box.pid(name);
  const { tasks } = await box.ok(['tasks']);
  for (const name of names) {
    const { hold } = tasks.find(({ agent }) => agent === `dev3.${name}`);
    expect(hold?.code ?? null, name).toBe(GATE[name][0]);
    expect(box.pids(name), name).toHaveLength(hold ? 0 : 1);
    if (hold) expect(hold.message).toContain('tenure plugin install');
  }
  const faultOf = (name) => tasks.find(({ agent }) => agent === `dev3.${name}`).hold.plugin;
  const FIELDS = ['package', 'lockedVersion', 'installedVersion', 'lockState', 'installedState'];
  const factsOf = (name) => FIELDS.map((field) => faultOf(name)[field]);
  expect(['other', 'nested', 'absent', 'empty', 'edited'].map(factsOf)).toEqual([
    ['dep', '1.0.0', '1.1.0', 'locked', 'installed'],
    ['deep', '2.0.0', '2.1.0', 'locked', 'installed'],
    ['dep', '1.0.0', null, 'locked', 'missing'],
    ['dep', null, null, 'not-locked', 'missing'],
    [null, null, null, null, null],
  ]);
  for (const [words, list] of [
    [['doctor'], 'findings'],
    [['up', '--dry-run'], 'plan'],
  ])
    expect((await box.json(words))[list].find(({ agent }) => agent === 'dev3.other').plugin).toEqual(
      faultOf('other'),
    );
  expect((await box.json(['plugin', 'verify', 'other'])).checks[0].problem.plugin).toEqual(faultOf('other'));

  tamper(edited, 'good');
  await Promise.all(['other', 'absent', 'never'].map((name) => install(box, GATE.same[1], name)));
  for (const name of ['edited', 'other', 'absent', 'never']) await box.pid(name);
});

test('tasks shows a hold with no supervisor, and drops it once it is fixed', async () => {
  const box = sandbox();
  await box.upOnce();
  declareUser(box, 'pine');
  expect((await box.row('dev3.pine.main')).hold.code).toBe('not-installed');
  expect((await box.json(['up', '--once'])).exit).toBe(1);
  await install(box, release(1));
  expect((await box.row('dev3.pine.main')).hold).toBe(null);
});

test('a folder of the user only has to exist', async () => {
  const box = sandbox();
  box.declare(
    'pine',
    `plugin "own" path="~/own"`,
    task('exec', 'main', 'echo $TENURE_PLUGIN_OWN > seen; echo $$ >> main.pids; exec sleep 600'),
  );
  await box.json(['up', '--once']);
  expect((await box.row('dev3.pine.main')).hold.code).toBe('not-installed');
  box.write('home/own/package.json', JSON.stringify(needs()['package.json']));
  await box.upOnce();
  expect(await seenBy(box, 'pine')).toBe(box.path('home/own'));
});

test('a running task keeps its generation when the next one renames the entry script', async () => {
  const box = sandbox();
  const first = await install(box, { 'one.sh': '1' });
  declareUser(box, 'pine');
  await box.upOnce();
  const second = await install(box, { 'two.sh': '2' });
  declareUser(box, 'oak');
  await box.upOnce('--plugin-grace', '0s');
  const scriptsOf = async (identity) =>
    fs.readdirSync(await seenBy(box, identity)).filter((name) => name.endsWith('.sh'));
  expect([await scriptsOf('pine'), await scriptsOf('oak')]).toEqual([['one.sh'], ['two.sh']]);
  expect(await box.row('dev3.pine.main')).toMatchObject({
    drift: true,
    driftReason: expect.stringContaining(second.generation),
  });
  expect((await box.row('dev3.oak.main')).drift).toBe(false);
  expect((await box.ok(['plugin', 'ls'])).plugins[0].generations[1]).toMatchObject({
    generation: first.generation,
    leases: [{ agent: 'dev3.pine' }],
  });

  tamper(join(second.path, 'two.sh'), 'torn');
  await box.upOnce();
  expect(isAlive(await box.pid('oak'))).toBe(true);
});

test('a rendered hook still runs after two upgrades and a reclaim', async () => {
  const box = sandbox();
  const first = await install(box, release(1), 'hooks');
  const render = 'render { file "run.sh" "$TENURE_PLUGIN_HOOKS/hook; $ST_HOOKS/hook; $MINE"; }';
  const command = 'echo $ST_HOOKS $MINE > seen; echo $$ >> main.pids; exec sleep 600';
  box.declare(
    'pine',
    'plugin "hooks"',
    'env { MINE "$ST_HOOKS/hook"; }',
    render,
    task('exec', 'main', command),
  );
  await box.supervise(['--plugin-grace', '0s']).then(async (supervisor) => {
    expect(await seenBy(box, 'pine')).toBe(`${first.path} ${first.path}/hook`);
    await supervisor.stop();
  });
  await install(box, release(2), 'hooks');
  const third = await install(box, release(3), 'hooks');
  box.start(['up', '--interval', '100ms', '--plugin-grace', '0s']);
  await until(() => generationsOf(box, 'hooks').length === 2);
  await box.ok(['agent', 'retire', 'pine', '--wait']);
  await until(() => generationsOf(box, 'hooks').join() === third.generation);
  expect(await box.sh(`sh '${box.seat('pine', 'run.sh')}'`)).toBe('release 3\n'.repeat(3));
});

test('a launch reads no file of an untouched plugin, while verify reads them all', async () => {
  const box = sandbox();
  await box.ok(installWords(folderOf(box, { 'large.bin': 'x'.repeat(100_000) })));
  declareUser(box, 'pine');
  const trap = { at: '^open .*/large.bin', action: 'EIO' };
  await box.ok(['up', '--once'], { trap });
  expect(await box.json(['plugin', 'verify'], { trap })).toMatchObject({
    exit: 1,
    checks: [{ problem: { code: 'io' } }],
  });
});
