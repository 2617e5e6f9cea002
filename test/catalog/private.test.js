// What tenure creates is its user's alone, and no copy or rewrite is more open than its source.
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { rig } from '../agents/support/rig.js';
import { LISTENS } from '../operations/mail/support.js';
import { unlessGone, until } from '../support/processes.js';
import { ROOT, testWith } from '../support/programs.js';
import { sandbox, spec, task } from '../support/sandbox.js';
import { failure } from '../support/scenes.js';

const DEFAULT_CATALOG = 'home/.local/state/tenure/default/catalog';

const modeOf = (path) => (fs.statSync(path).mode & 0o777).toString(8);

/** Lets other users reach the sandbox, under the usual umask. */
function openUp(box) {
  const umask = process.umask(0o022);
  onTestFinished(() => void process.umask(umask));
  for (const folder of [box.root, box.path('home'), box.catalog]) fs.chmodSync(folder, 0o755);
  return box;
}

/** Every entry of the sandbox, and whether anyone but its owner has any access. A symlink has no mode of its own. */
function entriesOf(box, folder = '.') {
  // The supervisor and its keepers make and remove folders meanwhile.
  return (unlessGone(() => fs.readdirSync(box.path(folder))) ?? []).flatMap((name) => {
    const path = folder === '.' ? name : `${folder}/${name}`;
    const stat = fs.lstatSync(box.path(path), { throwIfNoEntry: false });
    if (!stat || stat.isSymbolicLink()) return [];
    // git makes what is in a clone or a worktree. The folder round it is tenure's.
    const isEntered = stat.isDirectory() && !/^(repo|repo\.worktrees|home\/code\/clone)$/.test(path);
    return [{ path, isOpen: (stat.mode & 0o077) !== 0 }, ...(isEntered ? entriesOf(box, path) : [])];
  });
}

test('in a whole life under umask 022, nothing that tenure creates is open to others', async () => {
  const box = openUp(await rig('claude'));
  box.catalog = box.path(DEFAULT_CATALOG);
  delete box.env.CATALOG;
  // What tasks write is their own affair.
  const quiet = (command) => `umask > /dev/stderr; umask 077; ${command}`;
  const listens = `command ${JSON.stringify(quiet(`exec ${LISTENS.slice('argv '.length)}`))}`;
  const pine = spec(
    'pine',
    listens,
    'ding',
    'plugin "guards"',
    'env-file "keys.env"',
    'render { file "notes/a.md" "x"; copy "persona.md" "b.md"; json-upsert "c.json" "{}" }',
  );
  const oak = spec(
    'oak',
    `workspace "~/code/clone" git="${box.path('repo')}"`,
    task('exec', 'main', quiet('exec sleep 600')),
  );
  const given = {
    'pine/agent.kdl': pine,
    'pine/keys.env': 'A=1',
    'pine/persona.md': 'p',
    'oak/agent.kdl': oak,
  };
  for (const [path, text] of Object.entries(given)) box.write(`fleet/${path}`, text, 0o644);
  box.write('guards/bin/hook', '#!/bin/sh\n', 0o755);
  const claude = box.read('bin/claude');
  box.write('bin/claude', claude.replace('\n', '\nprocess.umask(0o077);\n'), 0o755);

  const users = new Set(entriesOf(box).map(({ path }) => path));
  const [made, open] = [new Set(), new Set()];
  const run = async (line, options) => {
    const result = await box.ok(line.split(' '), options);
    for (const { path, isOpen } of entriesOf(box).filter((entry) => !users.has(entry.path))) {
      made.add(path);
      // The lock is an empty folder that a library makes.
      if (isOpen && !path.endsWith('/writer.lock')) open.add(path);
    }
    return result;
  };

  await run('init --name elm --worktree topic --trust -- claude', { cwd: box.path('repo') });
  await run('plugin install guards --name guards');
  await run('apply fleet --set home');
  await run('service install --file-only');
  await box.supervise();
  await box.pid('pine');
  await until(() => box.log('dev3.oak.main'));
  expect(box.log('dev3.oak.main'), 'tasks keep the umask').toBe('0022\n');
  await run('prompt elm hello --wait');
  const { filename } = await run('message send pine --as ada -m hello');
  await until(() => box.read(box.seat('pine', 'heard')));
  for (const line of [
    `message reply ${filename} --as pine -m hi`,
    `message archive pine ${filename}`,
    'message send pine --as oak -m unread',
    'context append pine --decision d --why w',
    'resource add x:1 --as pine',
    'status pine --set busy',
    'restart pine',
    'agent suspend oak',
    'agent resume oak',
    'doctor',
  ])
    await run(line);
  for (const input of ['one', 'two']) await run('context write pine', { input });
  await run('agent retire pine --unpublish');
  await run('agent publish --spec - --expect-absent', { input: spec('pine', 'command "sleep 600"') });
  await run('agent retire oak --unpublish');
  await run('gc --kind log --grace 0s --output manifest.json');
  await run('gc apply --manifest manifest.json');

  expect([...open]).toEqual([]);
  const walked = [...made].join('\n');
  for (const sample of [
    ...['pine/agent.kdl', 'keys.env', 'notes/a.md', 'ada/inbox/', 'now.previous.md', 'resources/previous/'],
    ...['.tenure-sets/', '/keepers/', 'dev3.oak.main.log', 'receipts.jsonl', 'conversation.json', 'bin/hook'],
    ...['tenure.service', 'manifest.json', 'repo.worktrees', 'code/clone', '.claude.json'],
  ])
    expect(walked).toContain(sample);
});

test.each([
  ['600', '644', '600'],
  ['644', '600', '600'],
  ['644', '644', '644'],
])('a spec and an asset of mode %s, applied over %s, get %s', async (source, before, after) => {
  const box = openUp(sandbox());
  const names = ['agent.kdl', 'persona.md'];
  const apply = (version) => {
    for (const name of names)
      box.write(`fleet/pine/${name}`, spec('pine', task('exec'), `name "${version}"`), parseInt(source, 8));
    return box.ok(['apply', 'fleet', '--set', 'home']);
  };
  await apply('one');
  for (const name of names) fs.chmodSync(box.seat('pine', name), parseInt(before, 8));
  await apply('two');
  expect(names.map((name) => modeOf(box.seat('pine', name)))).toEqual([after, after]);
});

test.each(['600', '640'])(
  'a state edit keeps the mode %s, and a context and a presence are private',
  async (mode) => {
    const box = openUp(sandbox());
    box.declare('pine', task('exec'));
    const own = ['resources/context/now.md', 'status'].map((path) =>
      box.write(box.seat('pine', path), 'old'),
    );
    for (const path of [...own, box.seat('pine', 'agent.kdl')]) fs.chmodSync(path, parseInt(mode, 8));
    await box.ok(['agent', 'suspend', 'pine']);
    await box.ok(['context', 'write', 'pine'], { input: 'new' });
    await box.ok(['status', 'pine', '--set', 'busy']);
    expect(modeOf(box.seat('pine', 'agent.kdl'))).toBe(mode);
    expect([...own, box.seat('pine', 'resources/context/now.previous.md')].map(modeOf)).toEqual([
      '600',
      '600',
      '600',
    ]);
  },
);

test.each([
  ['755', '755', 'every user'],
  ['750', '755', 'the members of a group'],
  ['755', '750', 'the members of a group'],
  ['700', '755', null],
  ['755', '700', null],
])('doctor on a catalog of mode %s in a folder of mode %s names %s', async (own, parent, who) => {
  const box = openUp(sandbox());
  fs.chmodSync(box.catalog, parseInt(own, 8));
  fs.chmodSync(box.root, parseInt(parent, 8));
  const findings = async () =>
    (await box.ok(['doctor'])).findings.filter(({ code }) => code === 'open-catalog');
  const found = await findings();
  expect(found).toMatchObject(who ? [{ message: expect.stringContaining(`open to ${who},`) }] : []);
  for (const { fix } of found) await box.sh(fix);
  expect(await findings()).toEqual([]);
});

/** Runs a copy of the program as a user who needs no account. */
function asUser(box, id) {
  if (!fs.existsSync(box.path('dist'))) box.copyBuild();
  const ids = [`--reuid=${id}`, `--regid=${id}`, '--clear-groups'];
  const run = (...words) => box.spawn('setpriv', [...ids, ...words]).done;
  const tenure = async (line) => {
    const { code, stdout, stderr } = await run(
      process.execPath,
      box.path('dist/tenure.cjs'),
      '--json',
      ...line.split(' '),
    );
    expect(stdout, stderr).not.toBe('');
    return { ...JSON.parse(stdout), exit: code };
  };
  return { run, tenure };
}

testWith(ROOT)('another user cannot read mail, and is not told that there is none', async () => {
  const box = openUp(sandbox());
  box.declare('pine', task('exec'));
  const { path } = await box.ok(['message', 'send', 'pine', '--as', 'ada', '-m', 'secret']);
  const other = asUser(box, 1234);
  expect(await other.run('cat', path)).toMatchObject({ code: 1, stdout: '' });
  expect(await other.tenure('message ls pine')).toMatchObject(failure('io'));
  await box.sh('chown -R 1234 catalog');
  expect(await other.tenure('message ls pine')).toMatchObject({ count: 1 });
});

testWith(ROOT).each([
  ['root', [2000, '640']],
  ['a user outside that group', [1234, '600']],
])("a spec that one group may read is not opened to the writer's, who is %s", async (who, expected) => {
  const box = openUp(sandbox());
  box.declare('pine', task('exec'));
  const path = box.seat('pine', 'agent.kdl');
  await box.sh(`chown -R ${who === 'root' ? 0 : 1234}:2000 catalog; chmod 640 ${path}`);
  expect(await asUser(box, who === 'root' ? 0 : 1234).tenure('agent suspend pine')).toMatchObject({
    exit: 0,
  });
  expect([fs.statSync(path).gid, modeOf(path)]).toEqual(expected);
});
