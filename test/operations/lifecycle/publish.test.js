import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../../support/processes.js';
import { KINDS, sandbox, sha256, snapshot, spec, task } from '../../support/sandbox.js';
import { failure } from '../../support/scenes.js';

const PINE = spec('pine', task('exec'));
const publish = (box, input, ...flags) =>
  box.json(['agent', 'publish', '--spec', '-', ...(flags.length > 0 ? flags : ['--expect-absent'])], {
    input,
  });

test.each(KINDS)('published, unchanged and generation-conflict (%s)', async (kind) => {
  const box = sandbox();
  fs.rmdirSync(box.catalog);
  const [first, second] = [spec('pine', task(kind)), spec('pine', task(kind), 'name "two"')];
  const path = box.seat('pine', 'agent.kdl');

  expect(await publish(box, first)).toMatchObject({
    status: 'published',
    exit: 0,
    busId: 'dev3.pine',
    path,
    inputSha256: sha256(first),
    beforeSha256: null,
    afterSha256: sha256(first),
  });
  expect(await publish(box, first)).toMatchObject({ status: 'unchanged', exit: 0 });
  const conflict = { status: 'generation-conflict', exit: 3, actualSha256: sha256(first) };
  expect(await publish(box, second)).toMatchObject(conflict);
  expect(await publish(box, second, '--expect-sha256', sha256('stale'))).toMatchObject(conflict);
  expect(box.read(path)).toBe(first);

  fs.chmodSync(path, 0o600);
  const swap = ['--expect-sha256', sha256(first).toUpperCase()];
  expect(await publish(box, second, ...swap)).toMatchObject({
    status: 'published',
    beforeSha256: sha256(first),
  });
  expect(await publish(box, second, ...swap)).toMatchObject({ status: 'unchanged', exit: 0 });
  expect([box.read(path), fs.statSync(path).mode & 0o777]).toEqual([second, 0o600]);
});

test('bad input is refused and changes nothing', async () => {
  const box = sandbox();
  const before = snapshot(box.root);
  const cases = [
    [failure('invalid-spec'), spec('pine', task('exec'), 'retired "true"')],
    [failure('invalid-spec'), 'agent "pine" { command "true" }'],
    [failure('invalid-spec'), 'agent { host "dev3"; command "true" }'],
    [failure('invalid-spec'), PINE + spec('oak', task('exec'))],
    [failure('invalid-spec'), spec('../x', task('exec'))],
    [failure('invalid-spec'), `${PINE}// ${'x'.repeat(300_000)}`],
    [failure('input-mismatch'), PINE, '--expect-absent', '--input-sha256', sha256('other')],
    [failure('usage', 2), PINE, '--expect-sha256', 'abc'],
    [failure('usage', 2), PINE, '--expect-absent', '--expect-sha256', sha256(PINE)],
    [failure('usage', 2), PINE, '--lock-timeout', '1s'],
    [failure('not-found'), PINE, '--expect-sha256', sha256('x'), '--catalog', box.path('missing')],
  ];
  for (const [expected, ...args] of cases)
    expect(await publish(box, ...args), args.join(' ').slice(0, 200)).toMatchObject(expected);
  expect(await box.json(['agent', 'publish', '--spec', 'missing.kdl', '--expect-absent'])).toMatchObject(
    failure('not-found'),
  );
  expect(snapshot(box.root)).toEqual(before);
  expect(await publish(box, PINE, '--expect-absent', '--input-sha256', sha256(PINE))).toMatchObject({
    status: 'published',
  });
});

test('an error names its line and column', async () => {
  const { message, issues } = await publish(sandbox(), spec('pine', task('exec'), 'retired true'));
  expect(message).toMatch(/^<stdin>:4:11: .*#true/);
  expect(issues).toMatchObject([{ line: 4, column: 11, code: 'parse-error' }]);
});

test.each([
  ['its bus id', 'other.kdl', spec('pine', 'command "true"')],
  ['its bus id with another host', 'agents/dev3.pine/x.kdl', 'agent "main" { command "true" }'],
  ['a runtime id', 'other.kdl', spec('oak', 'exec "x" { id "dev3.pine.main"; command "true" }')],
])('an agent is refused while another file has %s', async (_, file, text) => {
  const box = sandbox();
  const other = box.write(`catalog/${file}`, text);
  expect(await publish(box, PINE)).toMatchObject({
    ...failure('invalid-spec'),
    issues: [{ code: 'dup-id' }],
  });
  fs.rmSync(other);
  expect(await publish(box, PINE)).toMatchObject({ status: 'published' });
});

test('a missing workspace only warns, and a broken spec elsewhere does not block', async () => {
  const box = sandbox();
  box.write(box.seat('oak', 'agent.kdl'), 'agent {');
  const result = await publish(box, spec('pine', task('exec'), 'workspace "nowhere"'));
  expect(result).toMatchObject({ status: 'published', warnings: [{ code: 'bad-path', severity: 'warn' }] });
});

test('a broken spec can be repaired by the digest that show gives', async () => {
  const box = sandbox();
  for (const broken of ['agent {', `// ${'x'.repeat(400_000)}`]) {
    box.write(box.seat('pine', 'agent.kdl'), broken);
    const shown = await box.ok(['agent', 'show', 'dev3.pine']);
    expect(shown).toMatchObject({
      sha256: sha256(broken),
      desiredState: null,
      issues: [{ severity: 'error' }],
    });
    expect(await publish(box, PINE, '--expect-sha256', shown.sha256)).toMatchObject({ status: 'published' });
  }
  expect(await box.ok(['agent', 'show', 'pine'])).toMatchObject({
    source: PINE,
    desiredState: 'running',
    issues: [],
  });
});

test('a symlinked spec is managed, and a regular one is not', async () => {
  const box = sandbox();
  const path = box.seat('pine', 'agent.kdl');
  fs.mkdirSync(box.seat('pine'), { recursive: true });
  fs.symlinkSync(box.write('store.kdl', PINE), path);
  const replace = () => publish(box, spec('pine', task('pty')), '--expect-sha256', sha256(PINE));
  expect(await replace()).toMatchObject(failure('managed'));
  expect(box.read('store.kdl')).toBe(PINE);
  box.write(path, PINE);
  expect(await replace()).toMatchObject({ status: 'published' });
});

test('a folder that cannot be read is an error, never an empty one', async () => {
  const box = sandbox();
  fs.mkdirSync(box.path('catalog/team'));
  const trap = { at: 'readdir .*/team$', action: 'EACCES', always: true };
  const args = ['agent', 'publish', '--spec', '-', '--expect-absent'];
  expect(await box.json(args, { input: PINE, trap })).toMatchObject({
    ...failure('io'),
    message: expect.stringContaining('/team'),
  });
  expect(await box.json(['validate'], { trap })).toMatchObject({ exit: 1, issues: [{ code: 'unreadable' }] });
  expect(await box.json(args, { input: PINE })).toMatchObject({ status: 'published' });
});

test('every writer gives lock-timeout while another holds the lock', async () => {
  const box = sandbox();
  const digest = box.declare('oak', task('exec'), 'retired #true');
  box.declare('elm', task('exec'));
  await box.upOnce('--agent', 'oak');
  const lock = box.path('catalog/.tenure/writer.lock');
  const writers = [
    ['publish', '--spec', box.write('pine.kdl', PINE), '--expect-absent'],
    ['retire', 'elm'],
    ['unpublish', 'dev3.oak', '--expect-sha256', digest],
  ].map((args) => () => box.json(['agent', ...args, '--lock-timeout', '100ms']));

  fs.mkdirSync(lock);
  const keepFresh = setInterval(() => fs.utimesSync(lock, new Date(), new Date(Date.now() + 3000)), 100);
  onTestFinished(() => clearInterval(keepFresh));
  for (const write of writers) expect(await write()).toMatchObject(failure('lock-timeout'));
  clearInterval(keepFresh);
  fs.rmdirSync(lock);
  for (const write of writers) expect(await write()).toMatchObject({ exit: 0 });
  await until(() => !fs.existsSync(lock));
});

test('digest prints what sha256sum prints', async () => {
  const box = sandbox();
  box.write('pine.kdl', PINE);
  expect(await box.sh('tenure agent digest --spec pine.kdl')).toBe(
    await box.sh('sha256sum pine.kdl | cut -d" " -f1'),
  );
  expect(await box.ok(['agent', 'digest', '--spec', 'pine.kdl'])).toMatchObject({
    kind: 'spec',
    sha256: sha256(PINE),
  });
});
