import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import * as tenure from '../../../dist/index.js';
import { isAlive, until } from '../../support/processes.js';
import { KINDS, sandbox, spec, task } from '../../support/sandbox.js';
import { ageToEarlierBoot, editJson, editText, failure, kill, RETIRED } from '../../support/scenes.js';

const REMOTE = 'argv "opencode" "attach" "http://user:secret@far.invalid"';
const LOCAL = 'argv "opencode"';
const RETIRE = ['agent', 'retire', 'pine', '--unpublish'];
const ACCEPT = [...RETIRE, '--accept-unproven'];
const DOUBT = expect.stringMatching(/^dev3\.pine(\.main)? ran opencode attach, /);
const REFUSED = { ...failure('runtime-unknown'), unproven: [DOUBT] };

/** The program only prints and waits, and reaches no server. */
function withProgram() {
  const box = sandbox();
  const script =
    '#!/bin/sh\necho $$ >> main.pids; test "$SILENT" || echo ready; while :; do sleep 600; done\n';
  box.write('bin/opencode', script, 0o755);
  return box;
}

async function launched(...nodes) {
  const box = withProgram();
  box.declare('pine', ...nodes, 'stop-grace "100ms"');
  await box.upOnce();
  return { box, pid: await box.pid('pine') };
}

const publish = (box, ...nodes) =>
  box.ok(['agent', 'publish', '--spec', box.write('new.kdl', spec('pine', ...nodes)), '--expect-absent']);

async function expectProven(box) {
  const result = await box.ok(RETIRE);
  expect([result.status, result.unproven]).toEqual(['removed', undefined]);
}

/** Leaves what a release that kept no notes would have left. */
function dropNotes(box) {
  fs.rmSync(box.hostPath('doubts'), { recursive: true });
  const record = box.record('dev3.pine');
  if (record) editText(record, /,"trace":\d+/g, '');
}

test('stop does not call work on a server ended, unless that is accepted', async () => {
  const { box, pid } = await launched(REMOTE);
  expect(await box.json(['stop', 'pine'])).toMatchObject({ exit: 1, agents: [{ code: 'runtime-unknown' }] });
  expect(isAlive(pid)).toBe(false);
  expect((await box.ok(['stop', 'pine', '--accept-unproven'])).agents[0].unproven).toEqual([DOUBT]);
});

test('work on a server blocks until it is accepted, and the result and the receipt say so', async () => {
  const { box, pid } = await launched(REMOTE);
  expect((await box.ok(['validate'])).issues).toMatchObject([
    { message: expect.stringContaining('--accept-unproven') },
  ]);
  expect((await box.ok(['doctor'])).findings[0]).toMatchObject({ code: 'unproven', severity: 'warn' });

  // The test would time out before this wait did.
  const refused = await box.json([...RETIRE, '--timeout', '1h']);
  expect(refused).toMatchObject({
    ...REFUSED,
    signals: expect.arrayContaining([expect.objectContaining({ pid })]),
  });
  expect([isAlive(pid), JSON.stringify(refused).includes('secret')]).toEqual([false, false]);
  expect(await box.json(['agent', 'retire', 'pine', '--wait', '--timeout', '1h'])).toMatchObject(REFUSED);
  expect((await box.json(['doctor'])).findings[0]).toMatchObject({
    code: 'unproven',
    severity: 'fault',
    fix: expect.stringContaining('--accept-unproven'),
  });
  const logs = async () => (await box.run(['gc', '--kind', 'log', '--grace', '0', '--json'])).stdout;
  expect(await logs()).toContain('ran opencode attach');

  // Accepting a wait ends nothing.
  expect(await box.ok(['agent', 'retire', 'pine', '--wait', '--accept-unproven'])).toMatchObject({
    status: 'retirement-complete',
    unproven: [DOUBT],
  });
  const digest = box.digest('pine');
  expect(await box.unpublish('pine')).toMatchObject(REFUSED);
  const words = ['agent', 'unpublish', 'dev3.pine', '--expect-sha256', digest, '--accept-unproven'];
  expect(await box.run(words)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('accepted without proof: dev3.pine ran opencode attach'),
  });
  for (const file of ['journal.jsonl', 'receipts.jsonl'])
    expect(JSON.parse(box.read(box.hostPath(file)).trim().split('\n').at(-1))).toMatchObject({
      type: 'unpublish',
      message: expect.stringContaining('ran opencode attach'),
      details: { sha256: digest, unproven: [DOUBT] },
    });
  const repeat = await box.unpublish('pine', digest);
  expect([repeat.status, repeat.unproven]).toEqual(['unchanged', undefined]);
  expect(await logs()).not.toContain('ran opencode attach');

  await publish(box, REMOTE, RETIRED);
  await expectProven(box);
});

test('the same agent without the server needs no flag', async () => {
  const { box } = await launched(LOCAL);
  expect((await box.ok(['validate'])).issues).toEqual([]);
  await expectProven(box);
});

test('the flag passes over no task, no record and no failed read, and needs a wait', async () => {
  const { box, pid } = await launched(REMOTE);
  expect(await box.json(['agent', 'retire', 'pine', '--accept-unproven'])).toMatchObject(failure('usage', 2));
  expect(box.read(box.seat('pine', 'agent.kdl'))).not.toContain('retired');
  const { sha256 } = await box.ok(['agent', 'retire', 'pine']);
  const accept = () =>
    box.json(['agent', 'unpublish', 'dev3.pine', '--expect-sha256', sha256, '--accept-unproven']);
  expect(await accept()).toMatchObject({ status: 'retirement-pending' });
  await kill(pid);
  expect(await accept()).toMatchObject({ status: 'retirement-pending' });
  await box.json(['agent', 'retire', 'pine', '--wait']);

  const foreign = box.write(box.hostPath('tasks/dev3.pine/other'), '');
  expect(await accept()).toMatchObject(failure('runtime-unknown'));
  fs.rmSync(foreign);
  const stamp = box.read(box.hostPath('stamp.json'));
  editJson(box.hostPath('stamp.json'), { machineId: 'another' });
  expect(await accept()).toMatchObject(failure('wrong-host'));
  box.write(box.hostPath('stamp.json'), stamp);
  expect(await accept()).toMatchObject({ status: 'removed', unproven: [DOUBT] });
});

test.each([
  ['an edit and a restart', async (box) => (box.declare('pine', LOCAL), await box.ok(['restart', 'pine']))],
  ['the loss of its task', async (box) => (box.declare('pine', task('exec', 'other')), await box.upOnce())],
  [
    'a reboot',
    async (box, pid) => {
      for (const each of [...box.keepers(), pid]) await kill(each);
      editJson(box.hostPath('stamp.json'), { bootId: 'earlier', pidNamespace: 'pid:[1]' });
      ageToEarlierBoot(box.record('dev3.pine'));
      box.declare('pine', LOCAL);
      await box.upOnce();
    },
  ],
  [
    'a spec that was deleted by hand',
    async (box) => {
      fs.rmSync(box.seat('pine', 'agent.kdl'));
      await box.ok(['down', '--catalog', box.catalog, '--agent', 'dev3.pine']);
    },
  ],
  [
    'a new spec that takes over the running task',
    async (box, pid) => {
      fs.rmSync(box.seat('pine', 'agent.kdl'));
      await publish(box, LOCAL);
      await kill(pid);
    },
  ],
])('the doubt outlives %s', async (_, change) => {
  const { box, pid } = await launched(REMOTE);
  await change(box, pid);
  expect(await box.json(RETIRE)).toMatchObject(REFUSED);
  expect(await box.ok(ACCEPT)).toMatchObject({ unproven: [DOUBT] });
  expect(box.read(box.hostPath('receipts.jsonl'))).toContain('ran opencode attach');
  expect(await box.ok(RETIRE)).toMatchObject({ status: 'unchanged' });
});

test('the doubt reaches no new agent of the name, and no spec that was not launched', async () => {
  const { box } = await launched(REMOTE);
  fs.rmSync(box.seat('pine', 'agent.kdl'));
  await box.ok(['down', '--catalog', box.catalog, '--agent', 'dev3.pine']);
  await publish(box, LOCAL);
  await box.upOnce();
  await box.ok(['down', '--catalog', box.catalog, '--agent', 'dev3.pine']);
  box.declare('pine', REMOTE, RETIRED);
  await expectProven(box);
});

describe('apply --prune', () => {
  const APPLY = ['apply', 'fleet', '--set', 'home'];
  const PRUNE = [...APPLY, '--prune', '--allow-empty'];

  async function applied(program) {
    const box = withProgram();
    box.write('fleet/agents/dev3/pine/agent.kdl', spec('pine', program, 'stop-grace "100ms"'));
    await box.ok(APPLY);
    await box.upOnce();
    return { box, pid: await box.pid('pine') };
  }
  const drop = (box) => fs.rmSync(box.path('fleet/agents'), { recursive: true });

  test('stops an agent with a doubt, and removes it only once that is accepted', async () => {
    const { box, pid } = await applied(REMOTE);
    drop(box);
    expect(await box.json([...PRUNE, '--timeout', '1h'])).toMatchObject({
      exit: 1,
      agents: [
        {
          code: 'runtime-unknown',
          message: expect.stringContaining('ran opencode attach'),
          unproven: [DOUBT],
        },
      ],
    });
    expect([isAlive(pid), box.read(box.seat('pine', 'agent.kdl'))]).toEqual([
      false,
      expect.stringContaining('retired'),
    ]);

    expect((await box.ok([...PRUNE, '--accept-unproven'])).agents).toMatchObject([
      { status: 'removed', unproven: [DOUBT] },
    ]);
    expect(box.read(box.hostPath('receipts.jsonl'))).toContain('ran opencode attach');
  });

  test('says in plain output what it has accepted', async () => {
    const { box } = await applied(REMOTE);
    drop(box);
    expect(await box.run([...PRUNE, '--accept-unproven'])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('accepted without proof: dev3.pine ran opencode attach'),
    });
  });

  test('needs no flag for the same agent without the server', async () => {
    const { box } = await applied(LOCAL);
    drop(box);
    const [{ status, unproven }] = (await box.ok(PRUNE)).agents;
    expect([status, unproven]).toEqual(['removed', undefined]);
  });

  test('keeps the doubt of an agent whose lost spec it has restored', async () => {
    const { box } = await applied(REMOTE);
    fs.rmSync(box.seat('pine', 'agent.kdl'));
    await box.ok(['down', '--catalog', box.catalog, '--agent', 'dev3.pine']);
    await box.ok(APPLY);
    expect(await box.json(RETIRE)).toMatchObject(REFUSED);
  });
});

test('the library refuses and accepts as the commands do', async () => {
  const { box } = await launched(REMOTE);
  const options = { catalog: box.catalog, host: 'dev3', id: 'pine' };
  const refusal = { status: 'error', code: 'runtime-unknown', unproven: [DOUBT] };
  expect(await tenure.retire({ ...options, wait: true })).toMatchObject(refusal);
  const order = { ...options, id: 'dev3.pine', expectSha256: box.digest('pine') };
  expect(await tenure.unpublish(order)).toMatchObject(refusal);
  expect(await tenure.unpublish({ ...order, acceptUnproven: true })).toMatchObject({
    status: 'removed',
    unproven: [DOUBT],
  });
});

test('a variable that only the supervisor has counts', async () => {
  for (const VERB of ['attach', 'run']) {
    const box = withProgram();
    box.declare('pine', 'argv "opencode" "$VERB"');
    await box.ok(['up', '--once'], { env: { VERB } });
    await kill(await box.pid('pine'));
    expect(await box.json(RETIRE)).toMatchObject(VERB === 'attach' ? REFUSED : { status: 'removed' });
  }
});

describe.each(KINDS)('%s', (kind) => {
  test('a client that a script starts is noted before it ends', async () => {
    const box = withProgram();
    box.write(box.seat('pine', 'start'), 'opencode attach url; exec sleep 600');
    box.declare('pine', task(kind, 'main', 'sh start'));
    await box.upOnce();
    await until(() => fs.existsSync(box.hostPath('doubts/pine/servers/dev3.pine.main/opencode attach')));
    await kill(await box.pid('pine'));
    expect(await box.json(RETIRE)).toMatchObject(REFUSED);
  });
});

test.each([
  ['opencode attach url', REFUSED],
  ['opencode run job', { status: 'removed' }],
])('`%s`, started by hand and in silence, is looked at when it is stopped', async (line, expected) => {
  const box = withProgram();
  box.declare('pine', 'argv "sh" "-i"', 'stop-grace "100ms"');
  await box.upOnce();
  await box.ok(['send', 'pine', `setsid -f ${line} > /dev/null`, '--key', 'enter']);
  await box.pid('pine');
  expect(await box.json(RETIRE)).toMatchObject(expected);
});

test.each([
  ['runs under an edited spec', (box) => (dropNotes(box), box.declare('pine', LOCAL))],
  [
    'has exited',
    async (box, pid) => (await kill(pid), await box.untilRow('dev3.pine', 'exited'), dropNotes(box)),
  ],
  [
    'was collected',
    async (box) => (await box.ok(['down', '--catalog', box.catalog, '--agent', 'pine']), dropNotes(box)),
  ],
])("an earlier release's launch counts if it %s", async (_, change) => {
  // Silent, so that its keeper does not note it again.
  const { box, pid } = await launched(REMOTE, 'env { SILENT "1" }');
  await change(box, pid);
  expect(await box.json(RETIRE)).toMatchObject(REFUSED);
  await box.ok(ACCEPT);
});
