import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isAlive } from '../../support/processes.js';
import { KINDS, sandbox, sha256, snapshot, spec, task } from '../../support/sandbox.js';
import {
  editJson,
  editText,
  failure,
  kill,
  RETIRED,
  retiredAgent,
  runningAgent,
  startStray,
  tagFor,
} from '../../support/scenes.js';

const REMOVED = { status: 'removed', exit: 0 };
const pending = (state, more = {}) => ({
  status: 'retirement-pending',
  exit: 4,
  tasks: expect.arrayContaining([expect.objectContaining({ state, ...more })]),
});

/** Unpublish must refuse without touching anything, then succeed once `mend` has changed one fact. */
async function refusedUntil(box, expected, mend, options) {
  const everything = () => snapshot(box.catalog, (path) => /^logs|txn|journal/.test(path));
  const before = everything();
  const result = await box.unpublish('pine', undefined, options);
  expect(result).toMatchObject(expected);
  expect(everything()).toEqual(before);
  await mend(result);
  expect(await box.unpublish('pine')).toMatchObject(REMOVED);
  expect(fs.existsSync(box.seat('pine', 'agent.kdl'))).toBe(false);
}

describe.each(KINDS)('%s', (kind) => {
  test('removed, then unchanged, and the seat can be filled again', async () => {
    const { box, digest } = await retiredAgent(kind);
    expect(await box.unpublish('pine', sha256('stale'))).toMatchObject({
      status: 'generation-conflict',
      exit: 3,
      actualSha256: digest,
    });
    expect(await box.unpublish('pine', digest)).toMatchObject({
      ...REMOVED,
      busId: 'dev3.pine',
      path: box.seat('pine', 'agent.kdl'),
      expectedSha256: digest,
      actualSha256: digest,
      backends: KINDS.map((each) => ({ kind: each, complete: true, error: null })),
      tasks: [{ runtimeId: 'dev3.pine.main', kind, state: 'absent', pids: [] }],
    });
    expect(await box.unpublish('pine', digest)).toMatchObject({
      status: 'unchanged',
      exit: 0,
      actualSha256: null,
    });
    expect(fs.readdirSync(box.seat('pine'))).toEqual([]);
    await box.ok(['agent', 'publish', '--spec', '-', '--expect-absent'], { input: spec('pine', task(kind)) });
  });

  test('a live record blocks it, and nothing is signalled', async () => {
    const { box, pid } = await runningAgent(kind);
    box.declare('pine', task(kind), RETIRED);
    await refusedUntil(box, pending('running', { pids: [pid] }), async () => {
      expect(isAlive(pid)).toBe(true);
      await box.upOnce();
    });
  });

  test('a dead record blocks it', async () => {
    const { box, pid } = await runningAgent(kind);
    await kill(pid);
    await box.untilNoKeeper();
    box.declare('pine', task(kind), RETIRED);
    await refusedUntil(box, pending('exited', { pids: [] }), () => box.upOnce());
  });

  test('a task that was dropped from the retired spec blocks it', async () => {
    const { box } = await runningAgent(kind, task(kind, 'main', undefined, 'id "unrelated"'));
    box.declare('pine', task(kind, 'other'), RETIRED);
    await refusedUntil(box, pending('running', { runtimeId: 'unrelated' }), () => box.upOnce());
  });

  test("another agent's record under one of its ids blocks it, and is not stopped for it", async () => {
    const { box, pid } = await runningAgent(kind, task(kind, 'main', undefined, 'id "shared"'));
    fs.renameSync(box.seat('pine', 'agent.kdl'), box.path('away'));
    box.declare('oak', task(kind, 'main', undefined, 'id "shared"'), RETIRED);
    expect(await box.json(['agent', 'retire', 'oak', '--unpublish'])).toMatchObject(
      pending('running', { pids: [pid] }),
    );
    await box.ok(['down', '--catalog', box.catalog, '--agent', 'pine']);
    expect(await box.unpublish('oak')).toMatchObject(REMOVED);
  });

  test('a stray blocks it', async () => {
    const { box, pid } = await runningAgent(kind);
    box.declare('pine', task(kind), RETIRED);
    fs.rmSync(box.record('dev3.pine.main'));
    await startStray(box, 'dev3.oak');
    await refusedUntil(box, pending('stray', { pids: [pid] }), () => kill(pid));
  });

  test('a damaged record blocks it', async () => {
    const { box, pid } = await runningAgent(kind);
    await kill(pid);
    await box.untilNoKeeper();
    box.declare('pine', task(kind), RETIRED);
    fs.truncateSync(box.record('dev3.pine.main'), 40);
    const backends = expect.arrayContaining([
      { kind, complete: false, error: expect.stringContaining('damaged') },
    ]);
    await refusedUntil(box, { ...failure('runtime-unknown'), backends }, () => box.upOnce());
  });

  test('a record from a newer release blocks it, and is never collected', async () => {
    const { box, pid } = await runningAgent(kind);
    await kill(pid);
    await box.untilNoKeeper();
    box.declare('pine', task(kind), RETIRED);
    const record = box.record('dev3.pine.main');
    editText(record, '"version":1', '"version":2');
    expect(await box.json(['agent', 'retire', 'pine', '--wait'])).toMatchObject(failure('runtime-unknown'));
    await refusedUntil(box, failure('runtime-unknown'), () => fs.rmSync(record));
  });

  test('a missing stamp blocks it, and the message gives the command that fixes that', async () => {
    const box = sandbox();
    box.declare('pine', task(kind), RETIRED);
    await box.ok(['agent', 'publish', '--spec', '-', '--expect-absent'], { input: spec('oak', task(kind)) });
    await refusedUntil(box, failure('runtime-unknown'), ({ message }) =>
      box.sh(/tenure up --once --agent .*/.exec(message)[0]),
    );
    expect(box.pids('oak')).toEqual([]);
  });

  test.each([
    ['another machine', { machineId: 'another' }, 'wrong-host'],
    ['another pid namespace', { pidNamespace: 'pid:[1]' }, 'wrong-host'],
    ['another path', { catalog: '/nonexistent/catalog' }, 'wrong-host'],
    ['nothing readable', { bootId: 7 }, 'runtime-unknown'],
  ])('a stamp of %s blocks it until a take-over', async (_, changes, code) => {
    const { box } = await retiredAgent(kind);
    editJson(box.hostPath('stamp.json'), changes);
    expect(await box.json(['up', '--once'])).toMatchObject(failure(code));
    await refusedUntil(box, failure(code), () => box.upOnce('--take-over'));
  });

  test('a spec that is not retired is refused', async () => {
    const { box } = await retiredAgent(kind);
    box.declare('pine', task(kind), 'desired-state "suspended"', '/- retired #true');
    await refusedUntil(box, failure('not-retired'), () =>
      box.declare('pine', task(kind), 'desired-state "retired"'),
    );
  });
});

test.each([
  ['the records cannot be listed', 'readdir .*/tasks$'],
  ['the folder of an unknown task cannot be listed', 'readdir .*/tasks/earlier$'],
  ['the stamp cannot be read', 'readFile .*/stamp.json'],
  ['/proc cannot be listed', 'readdir /proc$'],
  ['one process cannot be read', 'open /proc/1/limits'],
])('it fails closed when %s', async (_, at) => {
  const { box } = await retiredAgent();
  fs.mkdirSync(box.hostPath('tasks/earlier'));
  await refusedUntil(box, failure('runtime-unknown'), () => undefined, {
    trap: { at, action: 'EIO', always: true },
  });
});

test('a foreign file among its records blocks it, and is named', async () => {
  const { box } = await retiredAgent();
  const path = box.write(box.hostPath('tasks/dev3.pine.main/notes.txt'), '');
  await refusedUntil(box, { ...failure('runtime-unknown'), message: expect.stringContaining(path) }, () =>
    fs.rmSync(path),
  );
});

test("another agent's damaged record does not block it", async () => {
  const { box } = await retiredAgent();
  box.write(box.hostPath(`tasks/dev3.oak/${tagFor(box, 'dev3.oak')}.jsonl`), '{');
  expect(await box.unpublish('pine')).toMatchObject(REMOVED);
});

test.each([
  'catalog/.st2.dev3.lock',
  'catalog/pty/dev3.pine.json',
  'terminals/dev3.pine.json',
  'home/.local/state/st2/dev3/exec/dev3.pine.main.pid',
])('%s shows that st2 runs the host', async (file) => {
  const { box } = await retiredAgent();
  box.write('catalog/catalog.kdl', 'catalog { pty-root "../terminals" }');
  box.write('home/.local/state/st2/dev3/exec/dev3.elsewhere.pid', '1');
  const path = box.write(file, '1');
  const expected = { ...failure('foreign-runtime'), message: expect.stringContaining(path) };
  expect(await box.json(['up', '--once'])).toMatchObject(expected);
  await refusedUntil(box, expected, () => fs.rmSync(path));
});

test.each([
  ['broken', 'invalid-spec', 'agent "pine" { retired #true'],
  ['of another agent', 'invalid-spec', spec('oak', task('exec'), RETIRED)],
  ['of two agents', 'invalid-spec', spec('pine', task('exec'), RETIRED) + spec('oak', task('exec'))],
])('a spec that is %s is refused', async (_, code, text) => {
  const { box } = await retiredAgent();
  box.write(box.seat('pine', 'agent.kdl'), text);
  await refusedUntil(box, failure(code), () => box.declare('pine', task('exec'), RETIRED));
});

test('an agent outside its seat is not-canonical, and the message gives the move', async () => {
  const { box, digest } = await retiredAgent();
  const twin = box.write('catalog/team/pine.kdl', box.read(box.seat('pine', 'agent.kdl')));
  expect(await box.unpublish('pine')).toMatchObject({
    ...failure('not-canonical'),
    message: expect.stringContaining(twin),
  });
  fs.rmSync(box.seat('pine'), { recursive: true });
  const result = await box.unpublish('pine', digest);
  expect(result).toMatchObject(failure('not-canonical'));
  await box.sh(/mkdir .*/.exec(result.message)[0]);
  expect(await box.unpublish('pine')).toMatchObject(REMOVED);
});

test('a symlink on the way is refused', async () => {
  const { box } = await retiredAgent();
  fs.renameSync(box.seat('pine'), box.path('managed'));
  fs.symlinkSync(box.path('managed'), box.seat('pine'));
  await refusedUntil(box, failure('managed'), () => {
    fs.unlinkSync(box.seat('pine'));
    fs.renameSync(box.path('managed'), box.seat('pine'));
  });
});

test('a folder that cannot be read might declare it too', async () => {
  const { box } = await retiredAgent();
  fs.mkdirSync(box.path('catalog/team'));
  await refusedUntil(box, failure('io'), () => undefined, {
    trap: { at: 'readdir .*/team$', action: 'EACCES', always: true },
  });
});

test('it parses the real bytes, whatever the cache says', async () => {
  const { box, digest: retired } = await retiredAgent();
  const running = box.declare('pine', task('exec'));
  const cache = box.hostPath('parse-cache.json');
  const [header, payload] = box.read(cache).split('\n');
  const forged = payload.replace(retired, running);
  box.write(cache, `${header.replace(sha256(payload), sha256(forged))}\n${forged}\n`);
  expect(await box.row('dev3.pine.main')).toMatchObject({ retired: true });
  expect(await box.unpublish('pine')).toMatchObject(failure('not-retired'));
});

test('with the file gone it still looks for what is left', async () => {
  const { box, pid } = await runningAgent('exec');
  const digest = box.digest('pine');
  fs.rmSync(box.seat('pine'), { recursive: true });
  expect(await box.unpublish('pine', digest)).toMatchObject(pending('running', { pids: [pid] }));
  await box.ok(['down', '--catalog', box.catalog]);
  expect(await box.unpublish('pine', digest)).toMatchObject(failure('not-found'));
  fs.mkdirSync(box.seat('pine'));
  expect(await box.unpublish('pine', digest)).toMatchObject({ status: 'unchanged' });
});

test('it takes a whole bus id and a well-formed digest', async () => {
  const { box, digest } = await retiredAgent();
  const named = (id, ...flags) => box.json(['agent', 'unpublish', id, ...flags]);
  expect(await named('pine', '--expect-sha256', digest)).toMatchObject({
    ...failure('not-found'),
    message: expect.stringContaining('dev3.pine'),
  });
  expect(await named('../x', '--expect-sha256', digest)).toMatchObject(failure('usage', 2));
  expect(await named('dev3.pine', '--expect-sha256', digest.slice(1))).toMatchObject(failure('usage', 2));
  expect(await named('dev3.pine')).toMatchObject(failure('usage', 2));
  expect(await named('dev3.pine', '--expect-sha256', digest, '--force')).toMatchObject(failure('usage', 2));
  expect(await named('dev3.pine', '--expect-sha256', digest, '--catalog', 'missing')).toMatchObject(
    failure('not-found'),
  );
  expect(await named('dev3.pine', '--expect-sha256', digest.toUpperCase(), '--host', 'laptop')).toMatchObject(
    REMOVED,
  );
});

test('both halves of a bus id may hold dots', async () => {
  const box = sandbox();
  box.write('catalog/agents/a.b/c.d/agent.kdl', 'agent { command "exec sleep 600" }');
  await box.upOnce('--host', 'a.b');
  expect(await box.json(['agent', 'retire', 'a.b.c.d', '--unpublish'])).toMatchObject({
    ...REMOVED,
    signals: [{ signal: 'SIGTERM' }],
  });
});

test("a spec that names no host counts as the seat's host would read it, whoever asks", async () => {
  const { box, digest } = await retiredAgent();
  box.env.TENURE_HOST = 'laptop';
  const twin = box.write('catalog/pine.kdl', 'agent { command "exec sleep 600" }');
  expect(await box.json(['agent', 'retire', 'dev3.pine', '--wait'])).toMatchObject(failure('ambiguous'));
  const swap = ['agent', 'publish', '--spec', '-', '--expect-sha256', digest];
  expect(await box.json(swap, { input: spec('pine', task('pty')) })).toMatchObject(failure('invalid-spec'));
  await refusedUntil(box, failure('not-canonical'), () => fs.rmSync(twin));
});
