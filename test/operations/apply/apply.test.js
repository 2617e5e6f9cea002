import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import * as tenure from '../../../dist/index.js';
import { isAlive, signal, until } from '../../support/processes.js';
import { resultOf, sandbox, sha256, snapshot, spec, task } from '../../support/sandbox.js';
import { editText, failure, stubborn } from '../../support/scenes.js';
import { atEveryStep, caught, expireLock } from '../../support/steps.js';

const APPLY = ['apply', 'fleet', '--set', 'home'];

/** A sandbox with the folder `fleet`, which holds these agents. */
function withFleet(...names) {
  const box = sandbox();
  Object.assign(box, {
    source: (name, ...parts) => box.path('fleet/agents/dev3', name, ...parts),
    want: (name, ...nodes) =>
      box.write(box.source(name, 'agent.kdl'), spec(name, ...(nodes.length > 0 ? nodes : [task('exec')]))),
    drop: (name, ...parts) => fs.rmSync(box.source(name, ...parts), { recursive: true }),
    apply: (...flags) => box.json([...APPLY, ...flags]),
    specOf: (name) => box.read(box.seat(name, 'agent.kdl')),
    declared: () => snapshot(box.catalog, (path) => path === '.tenure'),
  });
  fs.mkdirSync(box.path('fleet'));
  for (const name of names) box.want(name);
  return box;
}

const outcome = ({ exit, agents, message }) =>
  agents
    ? { exit, ...Object.fromEntries(agents.map(({ busId, status }) => [busId.slice(5), status])) }
    : message;

test('it publishes each difference, assets included, and leaves history and running tasks alone', async () => {
  const box = withFleet('oak', 'pine');
  for (const name of ['persona.md', 'old/notes.md', 'edited.md', 'status', 'resources/seed.md', 'run'])
    box.write(box.source('pine', name), 'one\n');
  expect(outcome(await box.apply())).toEqual({ exit: 0, oak: 'published', pine: 'published' });
  await box.upOnce();
  const pid = await box.pid('pine');
  await box.pid('oak');
  const before = box.declared();
  expect(outcome(await box.apply())).toEqual({ exit: 0, oak: 'unchanged', pine: 'unchanged' });
  expect(box.declared()).toEqual(before);

  box.write(box.seat('pine', 'edited.md'), 'its own\n');
  box.want('pine', task('exec'), 'env { MODEL "large" }');
  for (const name of ['persona.md', 'status']) box.write(box.source('pine', name), 'two\n');
  for (const name of ['old', 'edited.md', 'resources']) box.drop('pine', name);
  fs.chmodSync(box.source('pine', 'run'), 0o755);
  expect((await box.apply()).agents).toMatchObject([
    { status: 'unchanged', files: [] },
    {
      status: 'published',
      afterSha256: box.digest('pine'),
      files: ['agent.kdl', 'persona.md', 'run', 'old/notes.md'],
    },
  ]);
  expect(
    ['persona.md', 'old/notes.md', 'edited.md', 'status', 'resources/seed.md'].map((name) =>
      box.read(box.seat('pine', name)),
    ),
  ).toEqual(['two\n', undefined, 'its own\n', 'one\n', 'one\n']);
  expect(fs.statSync(box.seat('pine', 'run')).mode & 0o100).toBe(0o100);
  expect([isAlive(pid), (await box.row('dev3.pine.main')).drift]).toEqual([true, true]);
});

test('specs are found as in a catalog, and a new catalog is made', async () => {
  const box = withFleet();
  const bare = `agent { ${task('exec')} }\n`;
  box.write('fleet/ash.kdl', bare);
  box.write('fleet/README.md', 'no asset');
  box.write('fleet/agents/far/elm/agent.kdl', bare);
  box.write('fleet/agents/archive/old/agent.kdl', bare);
  box.write('fleet/team/fir/agent.kdl', spec('fir', task('exec')));
  box.write('fleet/team/fir/persona.md', 'an asset');
  fs.mkdirSync(box.source('oak'), { recursive: true });
  fs.symlinkSync(box.write('store/oak.kdl', bare, 0o444), box.source('oak', 'agent.kdl'));
  fs.rmdirSync(box.catalog);
  await box.ok([...APPLY, '--dry-run']);
  expect(fs.existsSync(box.catalog)).toBe(false);
  expect((await box.ok(APPLY)).agents.map(({ busId, files }) => [busId, ...files])).toEqual([
    ['dev3.ash', 'agent.kdl'],
    ['dev3.fir', 'agent.kdl', 'persona.md'],
    ['dev3.oak', 'agent.kdl'],
    ['far.elm', 'agent.kdl'],
  ]);
  expect(await box.ok(['validate', '--strict'])).toMatchObject({ agents: 4 });
  expect(fs.lstatSync(box.seat('oak', 'agent.kdl')).isFile()).toBe(true);
});

test.each([
  ['a spec with an error', 'invalid-spec', (box) => box.want('yew', 'keep 1')],
  ['an emptied spec', 'invalid-spec', (box) => box.write(box.source('pine', 'agent.kdl'), '')],
  [
    'two agents in one file',
    'invalid-spec',
    (box) => box.write('fleet/two.kdl', spec('a', task('exec')) + spec('b', task('exec'))),
  ],
  ['an emptied loose spec', 'invalid-spec', (box) => box.write('fleet/elm.kdl', '')],
  ['a misspelt loose spec', 'invalid-spec', (box) => box.write('fleet/elm.kdl', 'agnet "elm" {}')],
  ['a loose spec of blank lines', 'invalid-spec', (box) => box.write('fleet/elm.kdl', '\n')],
  [
    'a linked folder of specs that is not followed',
    'invalid-spec',
    (box) => {
      box.write('store/elm/agent.kdl', spec('elm', task('exec')));
      fs.symlinkSync('../store', box.path('fleet/team'));
    },
  ],
  [
    'a copy of a folder',
    'invalid-spec',
    (box) => box.want('yew', task('exec'), 'render { copy "agents" "a" }'),
  ],
  ['one agent twice', 'invalid-spec', (box) => box.write('fleet/again.kdl', spec('pine', task('exec')))],
  [
    'an agent that the catalog has outside its seat',
    'invalid-spec',
    (box) => box.write('catalog/loose.kdl', spec('pine', task('exec'))),
  ],
  [
    'a runtime id of another agent',
    'invalid-spec',
    (box) => box.want('yew', task('exec', 'main', 'true', 'id "dev3.pine.main"')),
  ],
  [
    'a copy with no source',
    'invalid-spec',
    (box) => box.want('yew', task('exec'), 'render { copy "gone.md" "a.md" }'),
  ],
  ['a linked asset', 'invalid-bundle', (box) => fs.symlinkSync('agent.kdl', box.source('pine', 'link'))],
  [
    'a folder in the way of an asset',
    'invalid-bundle',
    (box) => (box.write(box.source('pine', 'x'), ''), box.write(box.seat('pine', 'x/y'), '')),
  ],
  ['a seat that is a dangling link', 'io', (box) => fs.symlinkSync('nowhere', box.source('elm'))],
  ['a damaged note of a set', 'io', (box) => box.write('catalog/.tenure-sets/dev3/elm.json', '<<<<<<<')],
])('with %s, nothing is published and nothing is pruned', async (_, code, spoil) => {
  const box = withFleet('elm', 'pine');
  await box.ok(APPLY);
  box.want('ash');
  box.drop('elm');
  spoil(box);
  const before = box.declared();
  for (const flags of [[], ['--dry-run']])
    expect(await box.apply('--prune', ...flags)).toMatchObject(failure(code));
  expect(box.declared()).toEqual(before);
});

test('without --prune, a file that declares no agent is only a warning', async () => {
  const box = withFleet('pine');
  box.write('fleet/layout.kdl', 'layout {}');
  expect(await box.apply()).toMatchObject({ exit: 0, warnings: [{ path: box.path('fleet/layout.kdl') }] });
});

test('beside a linked spec, linked assets are copied, and another agent may use them at once', async () => {
  const box = withFleet();
  box.want('oak', task('exec'), 'render { copy "agents/dev3/pine/persona.md" "a.md" }');
  fs.mkdirSync(box.source('pine'));
  for (const [name, text] of [
    ['agent.kdl', spec('pine', task('exec'))],
    ['persona.md', 'linked'],
  ])
    fs.symlinkSync(box.write(`store/${name}`, text, 0o444), box.source('pine', name));
  expect(outcome(await box.apply('--prune'))).toEqual({ exit: 0, oak: 'published', pine: 'published' });
  fs.rmSync(box.path('store'), { recursive: true });
  expect(box.read(box.seat('pine', 'persona.md'))).toBe('linked');
});

test('agents that would want different content in one file fail it, judged by the assets to come', async () => {
  const box = withFleet();
  fs.mkdirSync(box.path('shared'));
  const nodes = [task('exec'), `workspace "${box.path('shared')}"`, 'render { copy "rules.md" "a.md" }'];
  const want = (name, rules) => (box.want(name, ...nodes), box.write(box.source(name, 'rules.md'), rules));
  const expectRefusal = async (...flags) => {
    const before = box.declared();
    const { exit, issues } = await box.apply(...flags);
    expect([exit, issues?.[0].code, box.declared()]).toEqual([1, 'render-owner-conflict', before]);
  };
  want('oak', 'one');
  want('pine', 'two');
  await expectRefusal();
  want('pine', 'one');
  await box.ok(APPLY);
  want('pine', 'two');
  await expectRefusal('--dry-run');
  box.drop('oak');
  await expectRefusal();
  await box.upOnce();
  expect(outcome(await box.apply('--prune'))).toEqual({ exit: 0, oak: 'removed', pine: 'published' });
});

test('an agent that someone has declared a second time is not retired', async () => {
  const box = withFleet('oak', 'pine');
  await box.ok(APPLY);
  box.drop('pine');
  box.write('catalog/loose.kdl', spec('pine', task('exec')));
  const before = box.declared();
  const { exit, agents } = await box.apply('--prune');
  expect([exit, box.declared()]).toEqual([3, before]);
  expect(agents[1].message).toContain('loose.kdl');
});

test('bad arguments change nothing, and an empty folder prunes only if that is meant', async () => {
  const box = withFleet('pine');
  await box.ok(APPLY);
  await box.upOnce();
  const pid = await box.pid('pine');
  box.drop('pine');
  for (const args of [
    ['fleet'],
    ['fleet', '--set', ''],
    ['', '--set', 'home'],
    ['catalog', '--set', 'home'],
    ['fleet', '--set', 'home'],
  ])
    expect(await box.json(['apply', ...args, '--prune'])).toMatchObject(failure('usage', 2));
  expect(await box.json(['apply', 'gone', '--set', 'home', '--prune', '--allow-empty'])).toMatchObject(
    failure('not-found'),
  );
  expect([outcome(await box.apply()), isAlive(pid)]).toEqual([{ exit: 0, pine: 'kept' }, true]);
  expect(outcome(await box.apply('--prune', '--allow-empty'))).toEqual({ exit: 0, pine: 'removed' });
  expect([isAlive(pid), box.specOf('pine')]).toEqual([false, undefined]);
  expect(outcome(await box.apply('--prune', '--allow-empty'))).toEqual({ exit: 0 });
});

test('it never touches an agent of another set or of none, until it is told to adopt it', async () => {
  const box = withFleet('mine', 'same');
  box.write('other/theirs.kdl', spec('theirs', task('exec')));
  await box.ok(['apply', 'other', '--set', 'work']);
  for (const name of ['same', 'loose']) box.declare(name, task('exec'));
  await box.upOnce();
  const specs = () => ['same', 'loose', 'theirs'].map(box.specOf);
  const before = specs();
  for (const name of ['loose', 'theirs']) box.want(name, task('pty'));
  const conflicts = { loose: 'generation-conflict', theirs: 'generation-conflict' };
  expect(outcome(await box.apply('--prune'))).toEqual({
    exit: 3,
    mine: 'published',
    same: 'unchanged',
    ...conflicts,
  });
  for (const name of ['same', 'loose', 'theirs']) box.drop(name);
  expect(outcome(await box.apply('--prune'))).toEqual({ exit: 0, mine: 'unchanged' });
  expect(specs()).toEqual(before);

  box.want('theirs', task('pty'));
  expect(outcome(await box.apply('--adopt', 'theirs'))).toMatchObject({ exit: 0, theirs: 'published' });
  expect(outcome(await box.json(['apply', 'other', '--set', 'work']))).toEqual({
    exit: 3,
    theirs: 'generation-conflict',
  });
});

test("a name that was unpublished and published again is no longer the set's, but a clean loses no set", async () => {
  const box = withFleet('elm', 'oak', 'pine');
  await box.ok(APPLY);
  await box.upOnce();
  await box.ok(['agent', 'retire', 'elm', '--unpublish']);
  box.declare('elm', task('exec'));
  fs.rmSync(box.seat('oak', 'agent.kdl'));
  await box.ok(['agent', 'publish', '--spec', box.source('oak', 'agent.kdl'), '--expect-absent']);
  await box.ok(['down', '--catalog', box.catalog]);
  await box.untilNoKeeper();
  fs.rmSync(box.path('catalog/.tenure'), { recursive: true });
  await box.upOnce();
  box.drop('.');
  expect(outcome(await box.apply('--prune', '--allow-empty'))).toEqual({ exit: 0, pine: 'removed' });
});

test('what someone changed since is a conflict, and the other agents go ahead', async () => {
  const box = withFleet('ash', 'elm', 'fir', 'oak', 'pine');
  box.write(box.source('fir', 'persona.md'), 'one');
  await box.ok(APPLY);
  await box.upOnce();
  const [pid, firstOak] = [await box.pid('elm'), box.specOf('oak')];
  box.want('oak', task('pty'));
  await box.ok(APPLY);

  await box.ok(['agent', 'suspend', 'ash']);
  editText(box.seat('elm', 'agent.kdl'), 'sleep 600', 'sleep 601');
  box.write(box.seat('fir', 'persona.md'), 'its own');
  box.write(box.seat('oak', 'agent.kdl'), firstOak);
  const changed = ['ash', 'elm', 'fir', 'oak'];
  const seats = () => [...changed.map(box.specOf), box.read(box.seat('fir', 'persona.md'))];
  const before = seats();
  box.drop('elm');
  for (const name of ['fir', 'pine']) box.want(name, task('pty'));
  expect(outcome(await box.apply('--prune'))).toEqual({
    exit: 3,
    ...Object.fromEntries(changed.map((name) => [name, 'generation-conflict'])),
    pine: 'published',
  });
  expect([seats(), isAlive(pid)]).toEqual([before, true]);

  box.write(box.source('ash', 'agent.kdl'), box.specOf('ash'));
  expect(outcome(await box.apply('--adopt', 'fir', '--adopt', 'dev3.oak'))).toMatchObject({
    exit: 0,
    ash: 'unchanged',
    fir: 'published',
  });
  box.want('ash');
  expect(outcome(await box.apply())).toMatchObject({ exit: 0, ash: 'published' });
});

test('a prune needs proof, and the exit code is that of the worst row', async () => {
  const box = withFleet('oak');
  box.want('pine', stubborn('exec', '1h'), 'meta { managed-by "nix" }');
  box.write('fleet/agents/far/elm/agent.kdl', `agent { ${task('exec')} }`);
  await box.ok(APPLY);
  await box.upOnce();
  const pid = await box.pid('pine');
  const prune = () => box.apply('--prune', '--timeout', '200ms');
  box.drop('pine');
  expect(await prune()).toMatchObject({
    exit: 4,
    agents: [
      {},
      { status: 'retirement-pending', afterSha256: box.digest('pine'), tasks: [{ pids: [pid] }] },
      {},
    ],
  });
  await box.ok(['agent', 'suspend', 'oak']);
  expect(await prune()).toMatchObject({ exit: 3 });
  fs.rmSync(box.path('fleet/agents/far'), { recursive: true });
  signal(pid, 'SIGKILL');
  await until(() => !isAlive(pid));
  expect(await box.apply('--prune')).toMatchObject({
    exit: 1,
    status: 'failed',
    agents: [
      { status: 'generation-conflict' },
      { status: 'removed' },
      { status: 'error', code: 'runtime-unknown' },
    ],
  });
  expect(box.read('catalog/agents/far/elm/agent.kdl')).toContain('retired');
});

test('an agent whose spec was deleted by hand stays in the set until its tasks have ended', async () => {
  const box = withFleet('oak', 'pine');
  await box.ok(APPLY);
  await box.upOnce();
  await box.pid('pine');
  fs.rmSync(box.seat('pine'), { recursive: true });
  box.drop('pine');
  expect(outcome(await box.apply('--prune'))).toMatchObject({ exit: 4, pine: 'retirement-pending' });
  await box.ok(['down', '--catalog', box.catalog]);
  expect(outcome(await box.apply('--prune'))).toMatchObject({ exit: 0, pine: 'unchanged' });
  expect(outcome(await box.apply('--prune'))).toEqual({ exit: 0, oak: 'unchanged' });
});

test('a dry run writes nothing, and prints a diff that patches the catalog', async () => {
  const box = withFleet('elm', 'pine');
  await box.ok(APPLY);
  box.want('pine', task('exec'), 'env { MODEL "large" }');
  box.want('oak');
  box.write(box.source('oak', 'persona.md'), 'no last newline');
  box.drop('elm');
  const before = snapshot(box.catalog);
  const flags = ['--prune', '--dry-run'];
  const { stdout } = await box.run([...APPLY, ...flags]);
  const result = await box.apply(...flags);
  expect(snapshot(box.catalog)).toEqual(before);
  expect(outcome(result)).toEqual({ exit: 0, elm: 'removed', oak: 'published', pine: 'published' });
  expect(stdout).toContain('\n+  env { MODEL "large" }\n');
  const options = { catalog: box.catalog, host: 'dev3', dir: box.path('fleet'), set: 'home', prune: true };
  expect({ ...(await tenure.apply({ ...options, dryRun: true })), exit: 0 }).toStrictEqual(result);

  await box.sh('cd catalog; git apply', { input: stdout });
  await box.sh('diff -r catalog/agents fleet/agents');
});

test('the library applies too, and an aborted call changes nothing', async () => {
  const box = withFleet('pine');
  const options = { catalog: box.catalog, host: 'dev3', dir: box.path('fleet'), set: 'home' };
  expect(await tenure.apply({ ...options, signal: AbortSignal.abort() })).toMatchObject({ code: 'aborted' });
  expect(await tenure.apply({ ...options, set: undefined })).toMatchObject({ code: 'usage' });
  expect(await tenure.apply(options)).toMatchObject({ status: 'ok', agents: [{ status: 'published' }] });
});

describe('at any step', () => {
  const WRITES = '^(mkdir|rename|rmdir|kill) ';

  test('a killed apply leaves nothing runnable without its assets, and can be repeated', async () => {
    const box = withFleet('pine');
    await box.upOnce();
    await atEveryStep(15, async (nth) => {
      box.want('pine', task('exec'), 'desired-state "suspended"', `description "${nth}"`);
      box.write(box.source('pine', 'persona.md'), `${nth}`);
      box.write(box.source('pine', `only-${nth}`), '');
      fs.rmSync(box.source('pine', `only-${nth - 1}`), { force: true });
      box.want(`new${nth}`);
      box.write(box.source(`new${nth}`, 'persona.md'), 'new');
      const handle = box.start([...APPLY], { trap: { at: WRITES, nth, action: 'SIGKILL' } });
      await handle.done;
      if (box.specOf(`new${nth}`)) expect(box.read(box.seat(`new${nth}`, 'persona.md'))).toBe('new');
      expireLock(box);
      await box.ok(APPLY);
      await box.sh('diff -r catalog/agents fleet/agents');
      return handle.trapped();
    });
  });

  test('a killed prune can be repeated, and no spec goes before its tasks', async () => {
    const box = withFleet();
    const prune = [...APPLY, '--prune', '--allow-empty'];
    await atEveryStep(15, async (nth) => {
      box.want('pine');
      await box.ok(APPLY);
      await box.upOnce();
      const pid = await box.pid('pine', 'main', nth);
      box.drop('pine');
      const handle = box.start(prune, { trap: { at: WRITES, nth, action: 'SIGKILL' } });
      await handle.done;
      if (box.specOf('pine') === undefined) expect(isAlive(pid)).toBe(false);
      expireLock(box);
      await box.ok(prune);
      expect([
        isAlive(pid),
        box.specOf('pine'),
        fs.readdirSync(box.path('catalog/.tenure-sets/dev3')),
      ]).toEqual([false, undefined, []]);
      return handle.trapped();
    });
  });

  test('an apply that is paused past the expiry of its lock overwrites no publish', async () => {
    const box = withFleet('oak', 'pine');
    await atEveryStep(8, async (nth) => {
      await box.ok([...APPLY, '--adopt', 'pine']);
      const expected = box.digest('pine');
      for (const name of ['oak', 'pine']) box.want(name, task('exec'), `description "${nth}"`);
      const handle = box.start([...APPLY, '--json'], { trap: { at: WRITES, nth, action: 'SIGSTOP' } });
      const step = await caught(handle);
      expireLock(box);
      const input = spec('pine', task('pty'));
      const rival = await box.json(['agent', 'publish', '--spec', '-', '--expect-sha256', expected], {
        input,
      });
      if (step) signal(step.pid, 'SIGCONT');
      const result = outcome(resultOf(await handle.done));
      if (rival.exit === 0)
        expect([result.pine, box.digest('pine')]).toEqual(['generation-conflict', sha256(input)]);
      else expect([rival.exit, result.exit]).toEqual([3, 0]);
      expect(box.specOf('oak')).toContain(`"${nth}"`);
      return step;
    });
  });
});

test('ten times the agents take ten times the work, and the catalog is read once', async () => {
  const counter = `const fs = require('node:fs'), counts = { calls: 0, walks: 0 };
    for (const name of Object.keys(fs).filter((name) => /^(open|l?stat|readdir|readFile|rename|fsync)Sync$/.test(name))) {
      const original = fs[name];
      fs[name] = (...args) => {
        const result = (counts.calls += 1, original(...args));
        if (name === 'readdirSync') counts.calls += result.length;
        if (name === 'readdirSync' && args[0] === process.env.CATALOG) counts.walks += 1;
        return result;
      };
    }
    process.on('exit', () => console.error(JSON.stringify(counts)));`;
  const workFor = async (size) => {
    const box = withFleet(...Array.from({ length: size }, (_, index) => `a${index}`));
    const env = { NODE_OPTIONS: `--require ${box.write('count.cjs', counter)}` };
    const { stdout, stderr } = await box.run(APPLY, { env });
    expect(stdout.match(/^published /gm), stderr).toHaveLength(size);
    return JSON.parse(stderr);
  };
  const [small, large] = [await workFor(100), await workFor(1000)];
  expect([small.walks, large.walks]).toEqual([1, 1]);
  expect(large.calls / small.calls).toBeGreaterThan(5);
  expect(large.calls / small.calls).toBeLessThan(10.5);
});
