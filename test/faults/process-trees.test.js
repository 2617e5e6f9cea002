import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isAlive, statOf, until } from '../support/processes.js';
import { KINDS, sandbox, task } from '../support/sandbox.js';
import { ageToEarlierBoot, editJson, editText, kill, RETIRED, runningAgent } from '../support/scenes.js';

const GRACE = 'stop-grace "100ms"';
const LEADER = 'echo $$ >> main.pids; exec sleep 600';
const CHILD = `trap '' TERM HUP; echo $$ >> child.pids; exec sleep 600`;
const UNTAGGED = 'prlimit --locks=unlimited:';

async function withChild(kind, start) {
  const box = sandbox();
  box.write(box.seat('pine', 'child.sh'), CHILD);
  const node = task(kind, 'main', `${start}\n${LEADER}`, GRACE);
  box.declare('pine', node);
  await box.upOnce();
  return { box, node, leader: await box.pid('pine'), child: await box.pid('pine', 'child') };
}

describe.each(KINDS)('%s', (kind) => {
  test.each([
    [
      'clears its environment, leaves the session and forks twice',
      `env -i setsid /bin/sh -c '(/bin/sh child.sh &) &'`,
    ],
    ['has lost its tag', `${UNTAGGED} sh child.sh &`],
  ])('a child that %s blocks unpublish until retire ends it', async (_, start) => {
    const { box, node, leader, child } = await withChild(kind, start);
    await kill(leader);
    await box.untilRow('dev3.pine.main', 'exited');
    box.declare('pine', node, RETIRED);
    expect(await box.unpublish('pine')).toMatchObject({
      status: 'retirement-pending',
      tasks: [{ pids: [child] }],
    });
    const { signals } = await box.ok(['agent', 'retire', 'pine', '--unpublish']);
    expect([signals.at(-1), isAlive(child)]).toEqual([
      { runtimeId: 'dev3.pine.main', pid: child, signal: 'SIGKILL' },
      false,
    ]);
  });

  test('an untagged child in its own session is remembered when its parent is stopped', async () => {
    const { box, leader, child } = await withChild(kind, `${UNTAGGED} setsid sh child.sh &`);
    const dying = box.start(['agent', 'retire', 'pine', '--wait'], {
      trap: { at: `^kill ${child} `, action: 'SIGKILL' },
    });
    await dying.done;
    await until(() => !isAlive(leader));
    expect(isAlive(child)).toBe(true);
    await box.ok(['agent', 'retire', 'pine', '--wait']);
    expect(isAlive(child)).toBe(false);
  });

  test("a crashed leader's helpers are gone before each restart", async () => {
    const box = sandbox();
    box.write(box.seat('pine', 'child.sh'), CHILD);
    // The helper inherits the lock, so a launch gets it only if the last helper has ended.
    const script =
      'exec 9>lock; flock -n 9 || echo >> overlaps; echo $$ >> main.pids; setsid sh child.sh & until [ "$(cat child.pids | wc -l)" = "$(wc -l < main.pids)" ]; do sleep 0.01; done; exit 1';
    box.declare(
      'pine',
      task(kind, 'main', script, GRACE),
      'restart { attempts 4; interval "1h"; mode "fail" }',
    );
    await box.supervise();
    await box.untilRow('dev3.pine.main', (row) => row.hold?.code === 'parked');
    expect(box.pids('pine', 'child').map(isAlive)).toEqual(Array(5).fill(false));
    expect(box.read(box.seat('pine', 'overlaps'))).toBeUndefined();
  });

  test('with supervisor and keeper killed, retire succeeds only once the whole tree is gone', async () => {
    const { box, leader, child } = await withChild(kind, `sh -c "trap '' HUP; sh child.sh & wait" &`);
    const parent = statOf(child).parent;
    await (await box.supervise()).stop('SIGKILL');
    await kill(box.keepers()[0]);
    await box.ok(['agent', 'retire', 'pine', '--wait']);
    expect([leader, parent, child].filter(isAlive)).toEqual([]);
  });

  test("a record that names a bystander's pid with another start time or boot id gets it no signal", async () => {
    for (const forgery of ['start time', 'boot id', 'nothing']) {
      const { box, pid } = await runningAgent(kind);
      await kill(pid);
      await box.untilRow('dev3.pine.main', 'exited');
      const bystander = box.spawn('sleep', ['600']).pid;
      const startTicks = statOf(bystander).startTicks + (forgery === 'start time' ? 1 : 0);
      const record = box.record('dev3.pine.main');
      editText(record, /"pid":\d+,"startTicks":\d+/g, `"pid":${bystander},"startTicks":${startTicks}`);
      editText(record, /\{"type":"exited".*/g, '');
      if (forgery === 'boot id') editText(record, /"bootId":"[^"]+"/g, '"bootId":"earlier"');
      const { signals } = await box.ok(['agent', 'retire', 'pine', '--unpublish']);
      expect([signals.length, isAlive(bystander)], forgery).toEqual(
        forgery === 'nothing' ? [1, false] : [0, true],
      );
    }
  });

  test('a torn line spoils no other', async () => {
    const { box, pid } = await runningAgent(kind);
    fs.appendFileSync(box.record('dev3.pine.main'), '\n{"type":"stopping","at":"20');
    expect((await box.row('dev3.pine.main')).runtime.state).toBe('running');
    await kill(pid);
    expect((await box.untilRow('dev3.pine.main', 'exited')).runtime.signal).toBe('SIGKILL');
  });

  test('a torn claim is unknown while its tag lives, and then the task is launched again', async () => {
    const { box, pid } = await runningAgent(kind);
    fs.truncateSync(box.record('dev3.pine.main'), 30);
    await box.supervise();
    await box.untilRow('dev3.pine.main', (row) => row.hold?.code === 'runtime-unknown');
    expect([isAlive(pid), box.pids('pine')]).toEqual([true, [pid]]);
    await kill(pid);
    await box.pid('pine', 'main', 2);
  });

  test('after a reboot, running agents start once and retired ones stay down', async () => {
    const box = sandbox();
    for (const name of ['pine', 'elm']) box.declare(name, task(kind), 'restart { attempts 0 }');
    await box.upOnce();
    const pids = [await box.pid('pine'), await box.pid('elm')];
    box.declare('elm', task(kind), RETIRED);
    for (const pid of [...box.keepers(), ...pids]) await kill(pid);
    editJson(box.hostPath('stamp.json'), { bootId: 'earlier', pidNamespace: 'pid:[1]' });
    for (const name of ['pine', 'elm']) ageToEarlierBoot(box.record(`dev3.${name}.main`));

    await box.upOnce();
    await box.upOnce();
    await box.pid('pine', 'main', 2);
    expect([box.pids('pine').length, box.pids('elm').length, box.record('dev3.elm.main')]).toEqual([
      2,
      1,
      undefined,
    ]);
    expect(fs.readdirSync(box.hostPath('keepers'))).toHaveLength(1);
  });
});

test('a process that may only share a reused session id blocks, but is not signalled', async () => {
  const { box, node, leader, child } = await withChild('exec', `${UNTAGGED} sh child.sh &`);
  await kill(box.keepers()[0]);
  await kill(leader);
  editText(box.record('dev3.pine.main'), /"forkCount":\d+/g, '"forkCount":-1000000000');
  box.declare('pine', node, RETIRED);
  const result = await box.json(['agent', 'retire', 'pine', '--wait', '--timeout', '100ms']);
  expect(result).toMatchObject({
    code: 'runtime-unknown',
    signals: [],
    message: expect.stringContaining(`pid ${child}`),
  });
  await kill(child);
  await box.ok(['agent', 'retire', 'pine', '--wait']);
});

test('a process that may only share a reused session id can be accepted, and lives on', async () => {
  const { box, leader, child } = await withChild('exec', `${UNTAGGED} sh child.sh &`);
  await kill(box.keepers()[0]);
  await kill(leader);
  editText(box.record('dev3.pine.main'), /"forkCount":\d+/g, '"forkCount":-1000000000');
  const retire = ['agent', 'retire', 'pine', '--unpublish', '--timeout', '1h'];
  const unproven = [expect.stringContaining(`pid ${child} (sleep 600)`)];
  expect(await box.json(retire)).toMatchObject({ code: 'runtime-unknown', unproven });
  expect(await box.ok([...retire, '--accept-unproven'])).toMatchObject({ unproven, signals: [] });
  expect([(await box.ok(retire)).status, isAlive(child)]).toEqual(['unchanged', true]);
});

test("another catalog's agent of the same name is not touched", async () => {
  const [ours, theirs] = [await runningAgent('exec'), await runningAgent('exec')];
  await ours.box.ok(['agent', 'retire', 'pine', '--unpublish']);
  expect([ours.pid, theirs.pid].map(isAlive)).toEqual([false, true]);
});
