import fs from 'node:fs';
import { expect, test } from 'vitest';
import { publish } from '../../dist/index.js';
import { isAlive, signal } from '../support/processes.js';
import { ROOT, testWith } from '../support/programs.js';
import { resultOf, sandbox, sha256, spec, task } from '../support/sandbox.js';
import { editText, failure, kill, retiredAgent, runningAgent } from '../support/scenes.js';
import { caught, expireLock } from '../support/steps.js';

const LOCK = 'catalog/.tenure/writer.lock';
const PUBLISH = ['agent', 'publish', '--spec', '-', '--expect-absent'];
const input = spec('oak', task('exec'));
const dateLock = (box, aheadS) => {
  fs.mkdirSync(box.path(LOCK), { recursive: true });
  fs.utimesSync(box.path(LOCK), Date.now() / 1000 + aheadS, Date.now() / 1000 + aheadS);
};
const codesOf = async (box, options) =>
  (await box.json(['doctor'], options)).findings.map(({ code }) => code);

test('a lock that is dated an hour ahead expires, and a fresh one does not', async () => {
  const box = sandbox();
  const attempt = () => publish({ catalog: box.catalog, spec: input, expectAbsent: true, lockTimeoutMs: 0 });
  dateLock(box, 3);
  expect(await attempt()).toMatchObject({ code: 'lock-timeout' });
  dateLock(box, 3600);
  expect(await attempt()).toMatchObject({ status: 'published' });
});

test('a writer goes on if .tenure is deleted while it waits', async () => {
  const box = sandbox();
  dateLock(box, 3);
  const trap = { at: '^mkdir .*/.tenure$', nth: 2, action: 'SIGSTOP' };
  const writer = box.start([...PUBLISH, '--json'], { input, trap });
  expect(await caught(writer)).not.toBeNull();
  fs.rmSync(box.path('catalog/.tenure'), { recursive: true });
  signal(writer.pid, 'SIGCONT');
  expect(resultOf(await writer.done).status).toBe('published');
});

test.each([
  ['its own bytes', 'removed', 1],
  ["an editor's bytes", 'generation-conflict', 0],
])(
  'an unpublish that took %s, and was paused past its lock, tells the truth',
  async (_, status, receipts) => {
    const { box, digest } = await retiredAgent();
    const words = [
      'agent',
      'unpublish',
      'dev3.pine',
      '--expect-sha256',
      digest,
      '--lock-timeout',
      '0s',
      '--json',
    ];
    const paused = box.start(words, { trap: { at: '^fsync .*/pine$', action: 'SIGSTOP' } });
    await caught(paused);
    const [taken] = fs
      .readdirSync(box.path('catalog/.tenure/txn'), { recursive: true })
      .filter((name) => name.includes('taken'));
    if (status !== 'removed') box.write(`catalog/.tenure/txn/${taken}`, spec('pine', task('exec')));
    expireLock(box);
    await box.ok(PUBLISH, { input });
    signal(paused.pid, 'SIGCONT');
    expect(resultOf(await paused.done).status).toBe(status);
    expect(fs.existsSync(box.seat('pine', 'agent.kdl'))).toBe(status !== 'removed');
    expect((await box.ok(['events'])).events.filter(({ type }) => type === 'unpublish')).toHaveLength(
      receipts,
    );
    expect(fs.readdirSync(box.path('catalog/.tenure/txn'))).toEqual([]);
  },
);

test("restart goes by the supervisor's variables, and stops nothing if it lacks one", async () => {
  const box = sandbox();
  box.declare('pine', task('exec'));
  await box.supervise([], { env: { CODE: box.root } });
  const pid = await box.pid('pine');
  box.declare('pine', task('exec'), 'workspace "$HOEM/home"');
  expect(await box.json(['restart', 'pine'], { env: { HOEM: box.root } })).toMatchObject({
    ...failure('not-running'),
    message: expect.stringContaining('Nothing was stopped'),
  });
  expect(isAlive(pid)).toBe(true);
  box.declare('pine', task('exec'), 'workspace "$CODE/home"');
  await box.ok(['restart', 'pine']);
});

test('a new spec is private, and no published file is more open than the one that it replaces', async () => {
  const box = sandbox();
  const modeOf = (...path) => fs.statSync(box.seat(...path)).mode & 0o777;
  const source = (name, mode) => box.write(`${name}.kdl`, spec(name, task('exec')), mode);
  await box.sh(`umask 022; tenure agent publish --expect-absent --spec ${source('open', 0o444)}
    tenure agent publish --expect-absent --spec ${source('oak', 0o600)}
    tenure agent publish --expect-absent --spec - < ${source('elm', 0o640)}`);
  expect(['open', 'oak', 'elm'].map((name) => modeOf(name, 'agent.kdl'))).toEqual([0o600, 0o600, 0o600]);

  box.write('next.kdl', spec('oak', task('pty')), 0o644);
  await box.ok(['agent', 'publish', '--spec', 'next.kdl', '--expect-sha256', sha256(input)]);
  box.write('bundle/agent.kdl', spec('fir', task('exec')), 0o600);
  box.write('bundle/key', 'new', 0o644);
  box.write(box.seat('fir', 'key'), 'old', 0o600);
  await box.ok(['agent', 'publish', '--bundle', 'bundle', '--expect-absent']);
  expect([modeOf('oak', 'agent.kdl'), modeOf('fir', 'agent.kdl'), modeOf('fir', 'key')]).toEqual([
    0o600, 0o600, 0o600,
  ]);
});

test('a spec that expands without bound is invalid, and the other agents start', async () => {
  const box = sandbox();
  const doubling = (count) =>
    `env { V0 "0123456789"; ${Array.from({ length: count }, (_, at) => `V${at + 1} "$V${at}$V${at}"`).join('; ')} }`;
  box.declare('pine', task('exec'), doubling(10));
  box.declare('elm', task('exec'), doubling(40), 'render { file "a" "b" }');
  box.declare('oak', doubling(12), `argv "echo" "${'$V12'.repeat(20_000)}"`);
  expect((await box.json(['up', '--once'])).exit).toBe(1);
  await box.pid('pine');
  expect((await box.json(['validate'])).issues).toMatchObject([
    { agent: 'dev3.elm', message: expect.stringMatching(/V14.* 128 KiB/) },
    { agent: 'dev3.oak', message: expect.stringContaining('6 MiB') },
  ]);
});

test('each of 8,000 unknown nodes on one line is reported', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'), Array.from({ length: 8000 }, (_, at) => `zzz${at}`).join('; '));
  expect((await box.run(['validate'])).stdout.match(/unknown-node/g)).toHaveLength(8000);
});

testWith(ROOT)("root writes nothing in a user's catalog", async () => {
  const box = sandbox();
  const digest = box.declare('pine', task('exec'));
  fs.chownSync(box.catalog, 1234, 1234);
  expect(await box.json(['agent', 'suspend', 'pine'])).toMatchObject(failure('wrong-user'));
  expect(fs.readdirSync(box.catalog)).toEqual(['agents']);

  await box.upOnce();
  await box.sh('chown -R 1234 catalog/.tenure');
  for (const words of ['agent retire pine', 'up --once', 'restart pine', `down --catalog ${box.catalog}`])
    expect(await box.json(words.split(' ')), words).toMatchObject(failure('wrong-user'));
  expect([box.digest('pine'), isAlive(await box.pid('pine'))]).toEqual([digest, true]);
  await box.ok(['tasks']);
  fs.chownSync(box.hostPath('stamp.json'), 0, 0);
  await box.ok(['agent', 'suspend', 'pine']);
});

test('doctor names a task that is down, and a keeper that has lost its socket', async () => {
  const { box, pid } = await runningAgent('pty');
  expect(await codesOf(box)).toEqual(['no-supervisor']);
  await box.sh(`rm ${box.hostPath('keepers')}/*`);
  expect(await codesOf(box)).toEqual(['keeper-silent', 'no-supervisor']);
  await kill(pid);
  await box.untilRow('dev3.pine.main', 'exited');
  expect(await codesOf(box)).toEqual(['down', 'no-supervisor']);
  await box.sh((await box.json(['doctor'])).findings[0].fix);
  expect(await codesOf(box)).toEqual(['no-supervisor']);
});

test("doctor names a keeper's file that is missing from the package", async () => {
  const { box } = await retiredAgent();
  box.copyBuild();
  const options = { cli: box.path('dist/tenure.cjs') };
  expect(await codesOf(box, options)).toEqual(['no-supervisor']);
  await box.sh('rm dist/exec-keeper.cjs dist/pty-keeper.*.js');
  expect(await codesOf(box, options)).toEqual(['broken-install', 'broken-install', 'no-supervisor']);
});

test('the receipt of an unpublish outlasts the journal, and is listed once', async () => {
  const { box } = await retiredAgent();
  await box.unpublish('pine');
  const receipts = async () => (await box.ok(['events'])).events.filter(({ type }) => type === 'unpublish');
  expect(await receipts()).toHaveLength(1);
  for (const name of ['oak', 'elm']) {
    fs.appendFileSync(box.hostPath('journal.jsonl'), '\n'.repeat(600_000));
    await box.ok(PUBLISH, { input: spec(name, task('exec')) });
  }
  expect(box.read(box.hostPath('journal.jsonl.1'))).not.toContain('unpublish');
  expect(await receipts()).toHaveLength(1);
});

test('a record of a backend that this release lacks is unknown, and is kept', async () => {
  const { box, pid } = await runningAgent('exec');
  await kill(pid);
  await box.untilNoKeeper();
  const record = box.record('dev3.pine.main');
  editText(record, '"kind":"exec"', '"kind":"nomad"');
  const retire = () => box.json(['agent', 'retire', 'pine', '--unpublish']);
  expect(await retire()).toMatchObject(failure('runtime-unknown'));
  editText(record, '"kind":"nomad"', '"kind":"exec"');
  expect(await retire()).toMatchObject({ status: 'removed' });
});
