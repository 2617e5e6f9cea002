import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive } from '../../support/processes.js';
import { sandbox, sha256, spec, task } from '../../support/sandbox.js';

const APPLY = ['apply', 'fleet', '--set', 'home'];
const move = (box, from, to) => box.sh(`mkdir -p "$(dirname ${to})"; mv ${from} ${to}`);

test.each([
  ['an agent.kdl above it', (box) => box.write('fleet/team/agent.kdl', spec('lead', task('exec')))],
  ['a .git above it', (box) => box.sh('git init -q fleet/team')],
  ['an agent.kdl at the top', (box) => box.write('fleet/agent.kdl', spec('lead', task('exec')))],
  ['a move into archive', (box) => move(box, 'fleet/team', 'fleet/archive')],
  ["a move into another's seat", (box) => move(box, 'fleet/team/pine', 'fleet/agents/dev3/oak/pine')],
  ['a name that editors use', (box) => move(box, 'fleet/team/pine/agent.kdl', 'fleet/team/.pine.kdl')],
  [
    'a .git above it, and a typing error',
    (box) => box.sh('git init -q fleet/team; echo { >> fleet/team/pine/agent.kdl'),
  ],
])('an agent that is out of sight after %s is pruned only once its file has gone', async (_, hide) => {
  const box = sandbox();
  box.write('fleet/team/pine/agent.kdl', spec('pine', task('exec')));
  box.write('fleet/agents/dev3/oak/agent.kdl', spec('oak', task('exec')));
  box.write('fleet/_templates/pine.kdl', 'agent "pine" { host "other"; command "true" }');
  await box.ok(APPLY);
  await box.upOnce('--agent', 'pine');
  const [pid, digest] = [await box.pid('pine'), box.digest('pine')];
  await hide(box);

  const refusal = await box.json([...APPLY, '--prune']);
  expect(refusal).toMatchObject({ exit: 1, code: 'invalid-spec', issues: [{ agent: 'dev3.pine' }] });
  expect((await box.ok([...APPLY, '--dry-run'])).agents.at(-1)).toMatchObject({
    status: 'kept',
    message: expect.stringContaining('still declares dev3.pine'),
  });
  expect([isAlive(pid), box.digest('pine')]).toEqual([true, digest]);

  fs.rmSync(refusal.issues[0].path);
  expect((await box.ok([...APPLY, '--prune'])).agents.at(-1)).toMatchObject({ status: 'removed' });
  expect(isAlive(pid)).toBe(false);
});

test("a spec that names no host is not pruned for being applied under another host's name", async () => {
  const box = sandbox();
  box.write('fleet/pine.kdl', `agent { ${task('exec')} }`);
  await box.ok(APPLY);
  expect(await box.json([...APPLY, '--prune', '--host', 'laptop'])).toMatchObject({ code: 'invalid-spec' });
  expect((await box.ok([...APPLY, '--prune'])).agents).toMatchObject([{ status: 'unchanged' }]);
});

const GIT = 'git -c user.name=t -c user.email=t@example.invalid -c protocol.file.allow=always';
const COMMIT = `git add -A; ${GIT} commit -qm change`;
const PRUNE_CLONE = ['apply', 'clone', '--set', 'home', '--prune'];

/** A fleet whose folder `part` is a submodule, applied, and a clone of it that lacks that part. */
async function withSubmodule(part, specPath = 'agents/dev3/pine/agent.kdl') {
  const box = sandbox();
  box.write('fleet/oak.kdl', spec('oak', task('exec')));
  box.write(`fleet/${specPath}`, spec('pine', task('exec')));
  box.write(`fleet/${part}/notes.md`, 'notes');
  await box.ok(APPLY);
  await box.sh(`set -e; mv fleet/${part} part; (cd part; git init -q; ${COMMIT})
    (cd fleet; git init -q; ${GIT} submodule -q add ${box.path('part')} ${part}; ${COMMIT}); git clone -q fleet clone`);
  return box;
}

test.each([
  ['agents', 'true'],
  ['agents/dev3', 'true'],
  ['agents/dev3/pine', 'true'],
  ['agents/dev3', 'rm -rf clone/.git'],
  ['agents/dev3', 'rm clone/.gitmodules'],
  ['agents/dev3', 'rm clone/.gitmodules; echo damaged > clone/.git/index'],
  ['team', 'true', 'team/pine.kdl'],
])('the submodule %s, not checked out, is not taken for empty after: %s', async (part, change, specPath) => {
  const box = await withSubmodule(part, specPath);
  await box.upOnce('--agent', 'pine');
  const [pid, digest] = [await box.pid('pine'), box.digest('pine')];
  await box.sh(change);
  const issues = [{ path: box.path('clone', part), code: 'unreadable' }];
  expect(await box.json(PRUNE_CLONE)).toMatchObject({ exit: 1, code: 'invalid-spec', issues });
  expect((await box.ok(PRUNE_CLONE.slice(0, -1))).warnings).toMatchObject(issues);
  expect([isAlive(pid), box.digest('pine')]).toEqual([true, digest]);

  // The same empty folder, of which git knows nothing.
  await box.sh('rm -rf clone/.git clone/.gitmodules; git init -q clone');
  expect((await box.ok(PRUNE_CLONE)).agents.at(-1)).toMatchObject({ busId: 'dev3.pine', status: 'removed' });
});

test('a spec that a sparse checkout leaves out is not taken for dropped', async () => {
  const box = sandbox();
  box.write('fleet/oak.kdl', spec('oak', task('exec')));
  box.write('fleet/team/pine.kdl', spec('pine', task('exec')));
  await box.ok(APPLY);
  await box.upOnce('--agent', 'pine');
  await box.sh(`cd fleet; git init -q; ${COMMIT}; git sparse-checkout set other`);
  expect(await box.json([...APPLY, '--prune'])).toMatchObject({
    exit: 1,
    issues: [{ path: box.path('fleet/team/pine.kdl'), code: 'unreadable' }],
  });
  expect(isAlive(await box.pid('pine'))).toBe(true);

  await box.sh('cd fleet; git rm -q --sparse team/pine.kdl');
  expect((await box.ok([...APPLY, '--prune'])).agents.at(-1)).toMatchObject({ status: 'removed' });
});

test('a submodule of assets fails an apply until it is checked out', async () => {
  const box = await withSubmodule('agents/dev3/pine/skills');
  expect(await box.json(PRUNE_CLONE.slice(0, -1))).toMatchObject({
    exit: 1,
    issues: [{ code: 'unreadable' }],
  });
  expect(box.read(box.seat('pine', 'skills/notes.md'))).toBe('notes');
  await box.sh(`${GIT} -C clone submodule -q update --init`);
  await box.ok(PRUNE_CLONE);
});

test('a submodule that is not checked out bars no --prune that has nothing to remove', async () => {
  const box = await withSubmodule('vendor');
  expect(await box.ok(PRUNE_CLONE)).toMatchObject({ status: 'ok', warnings: [{ code: 'unreadable' }] });
});

test.each(['team', 'agents', 'agents/dev3'])(
  'a link at %s that leads nowhere bars a prune',
  async (folder) => {
    const box = sandbox();
    box.write('fleet/oak.kdl', spec('oak', task('exec')));
    box.write(`fleet/${folder}/pine.kdl`, spec('pine', task('exec')));
    await box.ok(APPLY);
    await box.upOnce('--agent', 'pine');
    await box.sh(`rm -r fleet/${folder}; ln -s ../unmounted fleet/${folder}`);
    expect(await box.json([...APPLY, '--prune'])).toMatchObject({ exit: 1, status: 'error' });
    expect(isAlive(await box.pid('pine'))).toBe(true);
    fs.unlinkSync(box.path('fleet', folder));
    expect((await box.ok([...APPLY, '--prune'])).agents.at(-1)).toMatchObject({ status: 'removed' });
  },
);

function withAsset(name, mode, ...nodes) {
  const box = sandbox();
  box.write('fleet/pine/agent.kdl', spec('pine', task('exec'), ...nodes));
  const save = (text) => fs.chmodSync(box.write(`fleet/pine/${name}`, text), mode);
  return { box, save };
}

test.each([
  ['keys.env', 0o644, false],
  ['credentials.json', 0o644, false],
  ['notes.md', 0o600, false],
  ['notes.md', 0o644, true],
])('a dry run tells that %s with the mode %i differs; it shows how: %s', async (name, mode, isShown) => {
  const { box, save } = withAsset(name, mode);
  const shown = async () => (await box.run([...APPLY, '--dry-run'])).stdout;
  save('KEY=first-secret\n');
  expect((await shown()).includes('first-secret')).toBe(isShown);
  await box.ok(APPLY);
  save('KEY=second-secret\n');
  expect(await shown()).toContain(`b/agents/dev3/pine/${name}`);
  expect((await shown()).includes('-secret')).toBe(isShown);
  expect(JSON.stringify(await box.ok([...APPLY, '--dry-run'])).includes('-secret')).toBe(isShown);
});

test.each([
  ['keys.env', 0o644, [], true],
  ['keys', 0o644, ['env-file "$TENURE_SEAT/keys"'], true],
  ['keys', 0o600, [], true],
  ['keys', 0o644, [], false],
])('the note of %s with the mode %i and %j has a keyed digest: %s', async (name, mode, nodes, isKeyed) => {
  const { box, save } = withAsset(name, mode, ...nodes);
  for (const text of ['KEY=one\n', 'KEY=two\n']) {
    save(text);
    expect((await box.ok(APPLY)).agents).toMatchObject([{ status: 'published' }]);
    expect(box.read('catalog/.tenure-sets/dev3/pine.json').includes(sha256(text))).toBe(!isKeyed);
  }
  box.write(box.seat('pine', name), 'KEY=by hand\n');
  expect(await box.json(APPLY)).toMatchObject({ exit: 3 });
  box.write(box.seat('pine', name), 'KEY=two\n');
  fs.rmSync(box.path('fleet/pine', name));
  await box.ok(APPLY);
  expect(box.read(box.seat('pine', name))).toBeUndefined();
});

test.each([
  ['fleet', 0o700, false],
  ['fleet/pine', 0o700, false],
  ['fleet/pine/docs', 0o744, false],
  ['fleet/pine/docs', 0o755, true],
])('with %s at the mode %i, an asset that anyone may read is shown: %s', async (folder, mode, isShown) => {
  const { box, save } = withAsset('docs/notes.md', 0o644);
  save('a secret\n');
  await box.sh('chmod -R go+rX fleet; chmod 600 fleet/pine/agent.kdl');
  fs.chmodSync(box.path(folder), mode);
  const { stdout } = await box.run([...APPLY, '--dry-run']);
  expect([stdout.includes('a secret'), stdout.includes('+agent')]).toEqual([isShown, true]);
  await box.ok(APPLY);
  expect(box.read('catalog/.tenure-sets/dev3/pine.json').includes(sha256('a secret\n'))).toBe(isShown);
});

test('--accept-unproven needs --prune', async () => {
  const { box } = withAsset();
  expect(await box.json([...APPLY, '--accept-unproven'])).toMatchObject({ code: 'usage', exit: 2 });
  await box.ok([...APPLY, '--accept-unproven', '--prune']);
});
