import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isAlive, until } from '../../support/processes.js';
import { KINDS, resultOf, sandbox, sha256, spec, task } from '../../support/sandbox.js';
import {
  editJson,
  failure,
  kill,
  RETIRED,
  runningAgent,
  startStray,
  stubborn,
} from '../../support/scenes.js';

const retire = (box, ...flags) => box.json(['agent', 'retire', 'dev3.pine', ...flags]);

describe.each(KINDS)('%s', (kind) => {
  test('retire declares, --wait ends the tasks, and --unpublish can be repeated', async () => {
    const { box, pid } = await runningAgent(kind);
    const before = box.digest('pine');
    const expectation = ['--expect-sha256', before];
    const declared = await retire(box, ...expectation);
    expect(declared).toMatchObject({ status: 'retired', exit: 0, changed: true, sha256: box.digest('pine') });
    expect(isAlive(pid)).toBe(true);

    expect(await retire(box, ...expectation, '--wait')).toMatchObject({
      status: 'retirement-complete',
      exit: 0,
      changed: false,
      tasks: [{ runtimeId: 'dev3.pine.main', kind, state: 'absent', pids: [] }],
      signals: [{ runtimeId: 'dev3.pine.main', pid, signal: 'SIGTERM' }],
    });
    expect(isAlive(pid)).toBe(false);
    const schema = 'tenure.agent-unpublish.v1';
    expect(await retire(box, ...expectation, '--unpublish')).toMatchObject({
      schema,
      status: 'removed',
      exit: 0,
    });
    expect(await retire(box, ...expectation, '--unpublish')).toMatchObject({
      schema,
      status: 'unchanged',
      exit: 0,
    });
  });

  test.each(['runs', 'has ended'])(
    '--unpublish also clears a task of an earlier spec that %s',
    async (state) => {
      const { box, pid } = await runningAgent(kind);
      box.declare('pine', task(kind, 'other'));
      if (state !== 'runs') await kill(pid);
      expect(await retire(box, '--unpublish')).toMatchObject({ status: 'removed', exit: 0 });
      expect(isAlive(pid)).toBe(false);
      expect(fs.readdirSync(`${box.catalog}/.tenure/hosts/dev3/tasks`)).toEqual([]);
    },
  );

  test('a timeout names each blocker and leaves the spec retired', async () => {
    const { box, pid } = await runningAgent(kind, stubborn(kind, '1h'));
    const result = await retire(box, '--wait', '--timeout', '200ms');
    expect(result).toMatchObject({
      status: 'retirement-pending',
      exit: 4,
      tasks: [{ state: 'stopping', pids: [pid] }],
    });
    expect(result.message).toContain(`dev3.pine.main (stopping, pid ${pid})`);
    expect(box.read(box.seat('pine', 'agent.kdl'))).toContain(RETIRED);

    // SIGTERM is sent once, by whoever began the stop.
    expect(await retire(box, '--wait', '--timeout', '0')).toMatchObject({ exit: 4, signals: [] });
    await kill(pid);
    expect(await retire(box, '--wait')).toMatchObject({ status: 'retirement-complete' });
  });

  test('a task that ignores SIGTERM is killed after its grace', async () => {
    const { box, pid } = await runningAgent(kind, stubborn(kind, '100ms'));
    const { signals } = await retire(box, '--wait');
    expect(signals).toMatchObject([
      { pid, signal: 'SIGTERM' },
      { pid, signal: 'SIGKILL' },
    ]);
    expect(isAlive(pid)).toBe(false);
  });

  test('resuming during the wait is a generation-conflict', async () => {
    const { box } = await runningAgent(kind, stubborn(kind, '1h'));
    const waiting = box.start(['agent', 'retire', 'pine', '--wait', '--json']);
    await box.untilRow('dev3.pine.main', 'stopping');
    const digest = box.declare('pine', stubborn(kind, '1h'));
    expect(resultOf(await waiting.done)).toMatchObject({
      status: 'generation-conflict',
      exit: 3,
      actualSha256: digest,
    });
  });

  test('a spec deleted by hand gives the down command, which stops its tasks', async () => {
    const { box, pid } = await runningAgent(kind);
    fs.rmSync(box.seat('pine'), { recursive: true });
    const result = await retire(box, '--unpublish');
    expect(result).toMatchObject(failure('not-found'));
    expect(isAlive(pid)).toBe(true);
    await box.sh(/tenure down .*/.exec(result.message)[0]);
    expect(isAlive(pid)).toBe(false);
  });

  test('a task cannot wait for its own retirement, but can for another', async () => {
    const box = sandbox();
    box.declare('oak', task(kind));
    const script =
      'for id in pine oak; do tenure agent retire $id --wait --json > $id.json; done; tenure up --once --json > up.json';
    const digest = box.declare('pine', task(kind, 'main', `${script}; echo $$ >> main.pids; exec sleep 600`));
    await box.upOnce();
    await box.pid('pine');
    const answer = (name) => JSON.parse(box.read(box.seat('pine', `${name}.json`)));
    expect([answer('pine').code, answer('oak').status, answer('up').code]).toEqual([
      'self-target',
      'retirement-complete',
      'self-target',
    ]);
    expect(box.digest('pine')).toBe(digest);
  });

  test('it neither signals nor claims success where this machine does not own the host', async () => {
    const { box, pid } = await runningAgent(kind);
    const stamp = box.hostPath('stamp.json');
    const original = box.read(stamp);
    editJson(stamp, { machineId: 'another' });
    expect(await retire(box, '--wait')).toMatchObject(failure('wrong-host'));
    fs.rmSync(stamp);
    expect(await retire(box, '--wait')).toMatchObject(failure('runtime-unknown'));
    expect(isAlive(pid)).toBe(true);
    box.write(stamp, original);
    const lock = box.write('catalog/.st2.dev3.lock', '');
    expect(await retire(box, '--wait')).toMatchObject(failure('foreign-runtime'));
    fs.rmSync(lock);
    expect(await retire(box, '--wait')).toMatchObject({ status: 'retirement-complete' });
  });

  test('it stops strays, and tasks whose record is damaged', async () => {
    const { box, pid } = await runningAgent(kind);
    fs.writeFileSync(box.record('dev3.pine.main'), '\0\0\0');
    const stray = await startStray(box, 'dev3.pine');
    expect(await retire(box, '--wait')).toMatchObject({ status: 'retirement-complete' });
    expect([pid, stray].filter(isAlive)).toEqual([]);
  });
});

test('the edit keeps every other byte and the mode, wherever the spec lives', async () => {
  const box = sandbox();
  const text = `\ufeff// team\r\n${spec('oak', 'command "true"')}${spec('pine', 'desired-state "suspended" // why', 'command "true"')}`;
  const path = box.write('catalog/team/all.kdl', text, 0o640);
  expect(await retire(box, '--reason="done" $HOME')).toMatchObject({ status: 'retired', path });
  expect(box.read(path)).toBe(text.replace('"suspended"', '"retired" reason="\\"done\\" $HOME"'));
  expect(fs.statSync(path).mode & 0o777).toBe(0o640);
  expect(await retire(box)).toMatchObject({ status: 'retired', changed: false });
});

test('a stale digest is a conflict, also once another edit has retired the spec', async () => {
  const box = sandbox();
  const digest = box.declare('pine', task('exec'));
  expect(await retire(box, '--expect-sha256', sha256('stale'))).toMatchObject({
    exit: 3,
    actualSha256: digest,
  });
  expect(await retire(box, '--expect-sha256', digest)).toMatchObject({ exit: 0, changed: true });
  expect(await retire(box, '--expect-sha256', digest, '--reason', 'another edit')).toMatchObject({ exit: 3 });
  box.declare('pine', task('pty'), RETIRED);
  expect(await retire(box, '--expect-sha256', digest)).toMatchObject({ exit: 3 });
});

test('a symlinked or Nix-managed spec is refused only if it needs an edit', async () => {
  const box = sandbox();
  box.declare('pine', task('exec'), 'meta { managed-by "nix" }');
  expect(await retire(box)).toMatchObject(failure('managed'));
  box.declare('pine', task('exec'), 'meta { managed-by "nix" }', RETIRED);
  expect(await retire(box)).toMatchObject({ status: 'retired', changed: false });

  fs.rmSync(box.seat('pine', 'agent.kdl'));
  fs.symlinkSync(box.write('store.kdl', spec('pine', task('exec'))), box.seat('pine', 'agent.kdl'));
  expect(await retire(box)).toMatchObject(failure('managed'));
  box.write('store.kdl', spec('pine', task('exec'), RETIRED));
  expect(await retire(box)).toMatchObject({ status: 'retired', changed: false });
});

test('it must be clear which valid agent is meant', async () => {
  const box = sandbox();
  const named = (name, ...flags) => box.json(['agent', 'retire', name, ...flags]);
  expect(await named('pine')).toMatchObject(failure('not-found'));
  expect(await named('pine', '--catalog', 'missing')).toMatchObject(failure('not-found'));
  expect(await named('../x')).toMatchObject(failure('usage', 2));
  expect(await named('pine', '--reason', 'x'.repeat(161))).toMatchObject(failure('usage', 2));

  box.declare('pine', task('exec'), 'retierd #true');
  expect(await named('pine')).toMatchObject(failure('invalid-spec'));
  box.declare('pine', task('exec'));
  box.write('catalog/agents/dev.4/pine/agent.kdl', 'agent { command "true" }');
  expect(await named('pine')).toMatchObject(failure('ambiguous'));
  const twin = box.write('catalog/twin.kdl', spec('pine', task('exec')));
  expect(await named('dev3.pine')).toMatchObject(failure('ambiguous'));
  fs.rmSync(twin);
  expect(await named('dev3.pine')).toMatchObject({ status: 'retired', busId: 'dev3.pine' });
  expect(await named('dev.4.pine')).toMatchObject({ status: 'retired', busId: 'dev.4.pine' });
});

test('a failed write leaves the spec whole', async () => {
  const box = sandbox();
  const digest = box.declare('pine', task('exec'));
  const trap = { at: 'rename .* .*agent.kdl', action: 'EIO' };
  expect(await box.json(['agent', 'retire', 'pine'], { trap })).toMatchObject(failure('io'));
  expect(box.digest('pine')).toBe(digest);
  expect(await retire(box)).toMatchObject({ changed: true });
});

test('people are told what the wait is waiting for', async () => {
  const { box, pid } = await runningAgent('exec', stubborn('exec', '1h'));
  const waiting = box.start(['agent', 'retire', 'pine', '--wait']);
  await until(() => waiting.stderr.includes(`waiting for dev3.pine.main (stopping, pid ${pid})`));
  await kill(pid);
  expect(await waiting.done).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('nothing of it runs'),
  });
});
