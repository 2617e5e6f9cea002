import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isAlive, until } from '../support/processes.js';
import { allNeed, namespaces, ROOT, testWith } from '../support/programs.js';
import { resultOf, sandbox, spec, task } from '../support/sandbox.js';
import {
  ageToEarlierBoot,
  editJson,
  editText,
  failure,
  kill,
  runningAgent,
  startStray,
} from '../support/scenes.js';

const RETIRE = ['agent', 'retire', 'pine', '--unpublish'];
const at = (box, name) => ({ env: { CATALOG: box.path(name) } });
const forget = (box, name = 'catalog') => fs.rmSync(box.path(name, '.tenure'), { recursive: true });
const pidsIn = (box, name) =>
  box.read(`${name}/agents/dev3/pine/main.pids`)?.trim().split('\n').map(Number) ?? [];
const reportsHere = (kind) => task(kind, 'main', 'echo $$ >> main.pids; exec sleep 600');
const unshared = async (box, flags, script) =>
  resultOf(await box.spawn('unshare', [...flags, 'sh', '-ec', script]).done);

describe.each(['exec', 'pty'])('%s', (kind) => {
  testWith(namespaces('-rm'))(
    'through a bind mount it is the same catalog, with its records or without',
    async () => {
      const { box, pid } = await runningAgent(kind);
      fs.mkdirSync(box.path('alias'));
      const through = (words) =>
        unshared(box, ['-rm'], `mount --bind catalog alias; exec tenure ${words} --catalog alias --json`);
      expect(await through('up --once')).toMatchObject({ exit: 0, changes: [{ type: 'adopted' }] });
      await box.upOnce();
      forget(box);
      expect((await through('up --once')).exit).toBe(1);
      expect((await through('tasks')).tasks).toMatchObject([{ runtime: { state: 'stray', pids: [pid] } }]);
      expect(await through(RETIRE.join(' '))).toMatchObject({ status: 'removed', containment: 'tag' });
      expect([isAlive(pid), box.pids('pine')]).toEqual([false, [pid]]);
    },
  );

  test('after a move and a git clean, a stray blocks the launch and the unpublish', async () => {
    const { box, pid } = await runningAgent(kind, reportsHere(kind));
    fs.renameSync(box.catalog, box.path('moved'));
    const moved = at(box, 'moved');
    await box.ok(['up', '--once', '--take-over'], moved);
    await box.sh('cd moved; git init -q; git add agents; git clean -qfdx');
    expect((await box.json(['up', '--once'], moved)).exit).toBe(1);
    const { sha256 } = await box.ok(['agent', 'retire', 'pine'], moved);
    expect(await box.unpublish('pine', sha256, moved)).toMatchObject({ status: 'retirement-pending' });
    expect([isAlive(pid), pidsIn(box, 'moved')]).toEqual([true, [pid]]);
    expect(await box.ok(RETIRE, moved)).toMatchObject({ status: 'removed', signals: [{ pid }] });
  });

  test.each(['moved', 'catalog'])(
    'with a new catalog at the old path, a retire in %s ends only its own task',
    async (name) => {
      const { box, pid } = await runningAgent(kind, reportsHere(kind));
      fs.renameSync(box.catalog, box.path('moved'));
      box.declare('pine', reportsHere(kind));
      await box.upOnce();
      const pids = { moved: pid, catalog: await box.pid('pine') };
      await box.ok(['up', '--once', '--take-over'], at(box, 'moved'));
      expect(await box.ok(RETIRE, at(box, name))).toMatchObject({
        status: 'removed',
        signals: [{ pid: pids[name] }],
      });
      expect(Object.keys(pids).filter((other) => !isAlive(pids[other]))).toEqual([name]);
    },
  );
});

test("what may be another catalog's blocks, and gets no signal", async () => {
  const { box, pid } = await runningAgent('exec');
  await kill(box.keepers()[0]);
  fs.renameSync(box.catalog, box.path('moved'));
  box.declare('pine', task('exec'));
  expect((await box.json(['up', '--once'])).exit).toBe(1);
  expect(await box.json(RETIRE)).toMatchObject({ ...failure('runtime-unknown'), signals: [] });
  expect((await box.json(['doctor'])).findings[0]).toMatchObject({
    fix: expect.stringContaining(`-p ${pid}`),
  });
  expect(await box.ok(['agent', 'retire', 'pine', '--wait', '--accept-unproven'])).toMatchObject({
    unproven: [expect.stringContaining(`pid ${pid} `)],
    signals: [],
  });
  expect([isAlive(pid), box.pids('pine')]).toEqual([true, []]);
  await kill(pid);
  await box.ok(RETIRE);
});

test("the first release's stray from an earlier path is ended only if no other folder is there", async () => {
  const box = sandbox();
  box.declare('pine', task('exec'), 'desired-state "suspended"');
  await box.upOnce();
  const stray = await startStray(box, 'dev3.pine');
  fs.renameSync(box.catalog, box.path('moved'));
  fs.mkdirSync(box.catalog);
  await box.json(['up', '--once', '--take-over'], at(box, 'moved'));
  expect(await box.json(RETIRE, at(box, 'moved'))).toMatchObject({ code: 'runtime-unknown', signals: [] });
  fs.rmdirSync(box.catalog);
  expect(await box.ok(RETIRE, at(box, 'moved'))).toMatchObject({ signals: [{ pid: stray }] });
});

test("a copy that is put in the original's place signals none of its tasks", async () => {
  const { box, pid } = await runningAgent('exec');
  await box.sh('mv catalog moved; cp -a moved catalog');
  expect(await box.json([...RETIRE, '--timeout', '200ms'])).toMatchObject({
    code: 'runtime-unknown',
    message: expect.stringContaining(box.path('moved')),
    signals: [],
  });
  await box.sh('rm -r moved');
  expect(await box.ok(RETIRE)).toMatchObject({ signals: [{ pid }] });
});

test('a copied record gets no signal sent when its keeper has gone either', async () => {
  const { box, pid } = await runningAgent('exec');
  await kill(box.keepers()[0]);
  await box.sh('mv catalog moved; cp -a moved catalog');
  expect(await box.json([...RETIRE, '--timeout', '200ms'])).toMatchObject({
    code: 'runtime-unknown',
    signals: [],
  });
  await box.ok(['up', '--once', '--take-over'], at(box, 'moved'));
  expect(await box.ok(RETIRE, at(box, 'moved'))).toMatchObject({ signals: [{ pid }] });
});

test('a catalog whose content is moved to another folder keeps its strays', async () => {
  const { box, pid } = await runningAgent('exec');
  await box.sh('mkdir moved; mv catalog/* catalog/.tenure moved; rm -r moved/.tenure/hosts/dev3/tasks');
  expect((await box.json(['up', '--once', '--take-over'], at(box, 'moved'))).exit).toBe(1);
  expect(await box.ok(RETIRE, at(box, 'moved'))).toMatchObject({ signals: [{ pid }] });
});

test('a catalog that is deleted and made again still knows its strays', async () => {
  const { box, pid } = await runningAgent('exec');
  fs.rmSync(box.catalog, { recursive: true });
  box.declare('pine', task('exec'));
  await box.json(['up', '--once']);
  expect(await box.ok(RETIRE)).toMatchObject({ signals: [{ pid }] });
});

const CONTAINER = ['-rpf', '--mount-proc'];

testWith(namespaces(...CONTAINER))(
  "after a container's restart, a daemon in the dead task's session gets no signal",
  async () => {
    const box = sandbox();
    box.declare('pine', task('exec'));
    await unshared(box, CONTAINER, 'tenure up --once --json');
    const record = box.record('dev3.pine.main');
    const leader = /"pid":(\d+)/.exec(box.read(record))[1];
    // The kernel may reuse the namespace's number or not, so the test makes it so.
    const script = `echo ${leader - 1} > /proc/sys/kernel/ns_last_pid
    setsid sh -c 'sleep 600 & echo $$ $! > daemon'
    sed -i "s/pid:\\[[0-9]*\\]/$(readlink /proc/self/ns/pid)/" ${record} ${box.hostPath('stamp.json')}
    tenure up --once --json > refused || true
    tenure up --once --take-over > /dev/null
    tenure ${RETIRE.join(' ')} --json
    cat /proc/$(cut -d' ' -f2 daemon)/status > after`;
    expect(await unshared(box, CONTAINER, script)).toMatchObject({ status: 'removed' });
    expect(box.read('daemon').split(' ')[0]).toBe(leader);
    expect(JSON.parse(box.read('refused')).code).toBe('wrong-host');
    expect(box.read('after')).toMatch(/^State:\sS/m);
  },
);

testWith(namespaces(...CONTAINER))('as pid 1, a supervisor names --init', async () => {
  const box = sandbox();
  const supervisor = box.spawn('unshare', [...CONTAINER, 'tenure', 'up']);
  await until(() => supervisor.stdout.includes('--init'));
  const other = sandbox();
  other.declare('pine', task('exec'));
  const ordinary = await other.supervise();
  await until(() => ordinary.stdout.includes('launched'));
  expect(ordinary.stdout).not.toContain('--init');
});

test.each(['its name', 'its records'])(
  'a machine from the same image is told from a reboot by %s',
  async (sign) => {
    const { box, pid } = await runningAgent('exec');
    for (const dead of [...box.keepers(), pid]) await kill(dead);
    const [stamp, record] = [box.hostPath('stamp.json'), box.record('dev3.pine.main')];
    const { hostname } = JSON.parse(box.read(stamp));
    editJson(stamp, { bootId: 'other', ...(sign === 'its name' && { hostname: 'clone' }) });
    if (sign === 'its name') ageToEarlierBoot(record);
    else editText(record, /"bootId":"[^"]+"/g, '"bootId":"other"');
    expect(await box.json(RETIRE)).toMatchObject(failure('wrong-host'));
    expect(await box.json(['up', '--once'])).toMatchObject(failure('wrong-host'));

    editJson(stamp, { hostname });
    ageToEarlierBoot(record);
    await box.ok(RETIRE);
  },
);

const SHIFTED = ['-rTf', '--boottime', '5000', '--monotonic', '9000'];

testWith(namespaces(...SHIFTED))(
  'from another time namespace a healthy task is adopted, and can be retired',
  async () => {
    const { box, pid } = await runningAgent('exec');
    expect(await unshared(box, SHIFTED, 'tenure up --once --json')).toMatchObject({
      changes: [{ type: 'adopted' }],
    });
    expect([isAlive(pid), box.pids('pine')]).toEqual([true, [pid]]);
    expect(await unshared(box, SHIFTED, `tenure ${RETIRE.join(' ')} --json`)).toMatchObject({
      status: 'removed',
      signals: [{ pid, signal: 'SIGTERM' }],
    });
  },
);

describe('as another user', () => {
  allNeed(ROOT, namespaces('-pf', '--mount-proc'));

  /** Runs `script` as root in a pid namespace, where `user WORDS` runs tenure as an ordinary user. */
  async function withUser(script) {
    const box = sandbox();
    box.write(box.seat('pine', 'agent.kdl'), spec('pine', task('exec'), 'stop-grace "0s"'));
    box.copyBuild();
    await box.sh(`cp ${process.execPath} node; chown -R 1234 .`);
    const user =
      'user() { setpriv --reuid 1234 --regid 1234 --clear-groups ./node dist/tenure.cjs --json "$@" || true; }';
    const { code, stderr } = await box.spawn('unshare', [
      '-pf',
      '--mount-proc',
      'sh',
      '-ec',
      `${user}\n${script}`,
    ]).done;
    expect(code, stderr).toBe(0);
    return (name) => JSON.parse(box.read(name));
  }

  test.each([1, 2])('under hidepid=%i tasks run and stop, but nothing is proven absent', async (level) => {
    const said = await withUser(`mount -o remount,hidepid=${level} /proc
      user up --once > up; user ${RETIRE.join(' ')} > hidden; user doctor > doctor
      user agent retire pine --wait --accept-unproven > accepted
      mount -o remount,gid=1234 /proc; user ${RETIRE.join(' ')} > shown`);
    expect(said('up').changes).toMatchObject([{ type: 'launched' }]);
    expect(said('hidden')).toMatchObject({
      code: 'runtime-unknown',
      message: expect.stringContaining('hidepid='),
      signals: [{ signal: 'SIGTERM' }],
    });
    expect(said('doctor').findings[0].code).toBe('hidden-processes');
    expect(said('accepted')).toMatchObject({
      status: 'retirement-complete',
      unproven: [expect.stringContaining('hidepid=')],
    });
    expect(said('shown').status).toBe('removed');
  });

  test("the advice for root's child ends it", async () => {
    const said = await withUser(`user up --once > /dev/null
      tag=$(basename catalog/.tenure/hosts/dev3/tasks/*/* .jsonl)
      prlimit --locks=$tag: sh -c 'echo $$ > pid; exec sleep 600' &
      until test -s pid; do sleep 0.1; done
      user ${RETIRE.join(' ')} --timeout 1s > pending; user doctor > doctor
      grep -o 'kill -KILL [0-9]*' doctor | sh; wait
      user ${RETIRE.join(' ')} > last`);
    const advice = `sudo kill -KILL ${said('pid')}`;
    expect(said('pending')).toMatchObject({
      status: 'retirement-pending',
      message: expect.stringContaining(advice),
    });
    expect(said('doctor').findings[0].fix).toContain(advice);
    expect(said('last').status).toBe('removed');
  });
});
