import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { isAlive, signal, statOf, unlessGone, until } from '../support/processes.js';
import { openTerminal } from '../support/terminal.js';
import { operator, otherNode, useCluster } from './support.js';

const nomad = useCluster();
const UNKNOWN = { status: 'error', code: 'runtime-unknown', exit: 1 };

function pause(name) {
  nomad.signal(name, 'SIGSTOP');
  onTestFinished(() => nomad.signal(name, 'SIGCONT'));
}

async function drain(name, isOn) {
  const order = isOn ? { DrainSpec: { Deadline: -1 } } : { DrainSpec: null, MarkEligible: true };
  await nomad.api(`/v1/node/${nomad.ids[name]}/drain`, 'POST', order);
}

test('a paused client is runtime-unknown, and its agent is neither removed nor started elsewhere', async () => {
  const box = operator(nomad);
  const { node, pid, sha256 } = await box.running('pine', {
    runs: "printf '\\033[?1049hshown'; exec sleep 600",
  });
  const terminal = openTerminal(box, 'tenure attach pine; echo "exit $?"; exec sleep 600');
  await terminal.shows('shown');
  pause(node);

  // These begin while Nomad still takes the node for healthy.
  const [row, shown, peeked, moved] = await Promise.all([
    box.agent('pine'),
    box.ok(['agent', 'show', 'pine']),
    box.json(['peek', 'pine']),
    box.json(['agent', 'move', 'pine', '--to', otherNode(node)]),
  ]);
  expect(row.actualState).toBe('unknown');
  expect(shown).toMatchObject({ sha256, tasks: [{ state: 'unknown' }] });
  expect([row.state, shown.state]).toEqual(['unknown', 'unknown']);
  expect([peeked, moved]).toMatchObject([UNKNOWN, UNKNOWN]);
  await terminal.shows('exit 1');
  expect(terminal.screen.buffer.active.type).toBe('normal');

  await nomad.untilNode(node, 'disconnected');
  await box.ok(['agent', 'move', 'pine', '--to', node]);
  const retired = await box.json(['agent', 'retire', 'pine', '--unpublish']);
  expect(retired).toMatchObject({ ...UNKNOWN, node, message: expect.stringContaining('is silent') });
  expect(retired.message).toMatch(/^pool\.pine is declared retired\. pool\.pine: .* Next: nomad node status/);
  expect(
    await box.json(['agent', 'unpublish', 'pool.pine', '--expect-sha256', retired.sha256]),
  ).toMatchObject(UNKNOWN);
  expect(await box.json(['agent', 'retire', 'pine', '--unpublish', '--accept-unproven'])).toMatchObject(
    UNKNOWN,
  );
  expect((await box.json(['doctor'])).findings).toMatchObject([
    { code: 'runtime-unknown', agent: 'pool.pine', node },
  ]);
  expect([isAlive(pid), box.launches('pine').length]).toEqual([true, 1]);

  nomad.signal(node, 'SIGCONT');
  await box.untilAgent('pine', 'stopped');
  await box.remove('pine');
  expect(box.launches('pine')).toHaveLength(1);
});

test('a killed client stops no agent, and has the same one when it is back', async () => {
  const box = operator(nomad);
  const { node, pid } = await box.running('oak');
  await nomad.kill(node);
  await nomad.untilNode(node, 'disconnected');
  expect((await box.agent('oak')).actualState).toBe('unknown');
  signal(pid, 'SIGKILL');
  const relaunched = await box.launch('oak', 2);

  nomad.launch(node);
  await box.untilAgent('oak', 'running');
  expect(box.alive('oak')).toEqual([{ ...relaunched, node }]);
  await box.ok(['agent', 'suspend', 'oak']);
  await until(() => !isAlive(relaunched.pid), 'the supervisor to follow its variable again');
  await box.remove('oak');
});

test('an outage of the server stops no agent, and loses no publish', async () => {
  const box = operator(nomad);
  const [elm, fir] = [await box.running('elm'), await box.running('fir')];
  await nomad.kill('server');
  const direct = await box.json(['agent', 'retire', 'elm', '--unpublish']);
  const throughClient = { env: { NOMAD_ADDR: 'https://127.0.0.1:4656' } };
  const relayed = await box.json(['ls'], throughClient);
  signal(fir.pid, 'SIGKILL');
  await box.launch('fir', 2);

  nomad.launch('server');
  expect([direct.code, relayed.code]).toEqual(['no-cluster', 'no-leader']);
  await box.untilAgent('elm', 'running');
  await box.untilAgent('fir', 'running');
  expect((await box.ok(['agent', 'show', 'elm'], throughClient)).tasks).toMatchObject([{ pids: [elm.pid] }]);
  await box.ok(['agent', 'suspend', 'elm']);
  await until(() => !isAlive(elm.pid), 'the supervisor to follow its variable again');
  await box.remove('elm', 'fir');
});

test('a killed supervisor is replaced, and adopts the task', async () => {
  const box = operator(nomad);
  const { pid } = await box.running('ivy');
  const [job] = await box.jobs('ivy');
  const [supervisor] = box.supervisorsOf(job);
  signal(supervisor, 'SIGKILL');
  await until(() => box.supervisorsOf(job).some((other) => other !== supervisor));
  await box.untilAgent('ivy', 'running');
  expect(box.launches('ivy')).toMatchObject([{ pid }]);
  await box.remove('ivy');
});

test.each(['runs', 'is paused'])(
  'a supervisor that %s when its executor is killed is replaced',
  async (manner) => {
    const box = operator(nomad);
    const name = `box-${manner.length}`;
    const { pid } = await box.running(name);
    const [job] = await box.jobs(name);
    const [supervisor] = box.supervisorsOf(job);
    if (manner === 'is paused') signal(supervisor, 'SIGSTOP');
    signal(statOf(supervisor).parent, 'SIGKILL');
    await until(() => !isAlive(supervisor), 'the old supervisor to end');
    await box.untilAgent(name, 'running');
    expect(box.launches(name)).toMatchObject([{ pid }]);
    signal(pid, 'SIGKILL');
    await box.launch(name, 2);
    await box.remove(name);
  },
);

test('a retire that is waiting goes on when the executor is killed', async () => {
  const box = operator(nomad);
  const { pid } = await box.running('tardy', 'stop-grace "10m"', {
    runs: "trap '' TERM HUP; exec sleep 600",
  });
  const [supervisor] = box.supervisorsOf((await box.jobs('tardy'))[0]);
  const retire = box.start(['agent', 'retire', 'tardy', '--unpublish', '--timeout', '10m']);
  let said = '';
  retire.child.stderr.on('data', (text) => (said += text));
  await until(() => said.includes('waiting'), 'the node to be waiting');
  signal(statOf(supervisor).parent, 'SIGKILL');
  await until(() => !isAlive(supervisor), 'the old supervisor to end');
  signal(pid, 'SIGKILL');
  expect(await retire.done).toMatchObject({ code: 0 });
  expect(await box.jobs('tardy')).toEqual([]);
});

test('a drained node keeps its agent, which is unknown until the node is back', async () => {
  const box = operator(nomad);
  const { node, pid } = await box.running('yew');
  const [job] = await box.jobs('yew');
  await drain(node, true);
  onTestFinished(() => drain(node, false));
  await until(() => box.supervisorsOf(job).length === 0);
  const row = await box.untilAgent('yew', ({ problems }) => problems[0]?.message.includes('drained'));
  expect(row).toMatchObject({ actualState: 'unknown', node });
  const moved = await box.json(['agent', 'move', 'yew', '--to', otherNode(node)]);
  expect(moved).toMatchObject(UNKNOWN);
  expect(moved.message).toMatch(/^pool\.yew: its node \w+ is drained.*\)\. Nothing proves .* --to \w+$/);
  await box.ok(['agent', 'move', 'yew', '--to', node]);
  const other = await box.running('new');
  expect(other.node).toBe(otherNode(node));

  await drain(node, false);
  await box.untilAgent('yew', 'running');
  expect(box.alive('yew')).toMatchObject([{ pid }]);
  await box.remove('yew', 'new');
  expect(box.launches('yew')).toHaveLength(1);
});

test('a job that is purged by hand proves nothing, and the next writer brings it back on the same node', async () => {
  const box = operator(nomad);
  const { pid, sha256 } = await box.running('gum');
  const [job] = await box.jobs('gum');
  const purge = async () => {
    await nomad.api(`/v1/job/${job}?purge=true`, 'DELETE');
    await until(() => box.supervisorsOf(job).length === 0);
  };
  await purge();
  expect(await box.json(['peek', 'gum'])).toMatchObject(UNKNOWN);
  const [finding] = (await box.json(['doctor'])).findings;
  expect(finding.code).toBe('no-job');
  await box.sh(finding.fix);
  await box.untilAgent('gum', 'running');
  expect([box.launches('gum'), (await box.ok(['agent', 'show', 'gum'])).sha256]).toMatchObject([
    [{ pid }],
    sha256,
  ]);

  await purge();
  expect(isAlive(pid)).toBe(true);
  await box.remove('gum');
});

test('a variable that is deleted by hand stops nothing, and a new publish adopts the task', async () => {
  const box = operator(nomad);
  const { node, pid, sha256 } = await box.running('bay');
  await nomad.api('/v1/var/tenure/agents/pool~bay', 'DELETE');
  expect(await box.agent('bay')).toMatchObject({ actualState: 'unknown', problems: [{ code: 'orphaned' }] });
  expect(await box.json(['agent', 'unpublish', 'pool.bay', '--expect-sha256', sha256])).toMatchObject(
    UNKNOWN,
  );
  expect(await box.ok(box.publishArgs(box.spec('bay')))).toMatchObject({ status: 'published', node });
  expect((await box.ok(['agent', 'show', 'bay'])).tasks).toMatchObject([{ pids: [pid] }]);
  await box.remove('bay');
  expect(box.launches('bay')).toHaveLength(1);
});

test('after a take-over, a node that does come back ends its copy', async () => {
  const box = operator(nomad);
  const old = await box.running('box');
  pause(old.node);
  await nomad.untilNode(old.node, 'disconnected');
  const moved = await box.ok(['agent', 'move', 'box', '--to', otherNode(old.node), '--take-over']);
  expect(moved).toMatchObject({ status: 'moved', isProven: false });
  const fresh = await box.launch('box', 2);
  // The operator's word was false, so this twin is expected.
  fs.rmSync(nomad.path('reports/box.twin'));

  nomad.signal(old.node, 'SIGCONT');
  await until(() => !isAlive(old.pid));
  expect(box.alive('box')).toEqual([fresh]);
  await nomad.untilNode(old.node, 'ready');
  await until(async () => (await box.ok(['agent', 'resume', 'box']), (await box.jobs('box')).length === 1));
  expect((await box.ok(['agent', 'retire', 'box', '--unpublish'])).unproven).toBeUndefined();
});

test("a node that was taken over from takes none of the agent's mail", async () => {
  const box = operator(nomad);
  const old = await box.running('slow', { runs: "trap '' TERM HUP; exec sleep 600" }, 'stop-grace "1h"');
  const [oldJob] = await box.jobs('slow');
  pause(old.node);
  await box.ok(['agent', 'move', 'slow', '--to', otherNode(old.node), '--take-over']);
  const fresh = await box.launch('slow', 2);
  fs.rmSync(nomad.path('reports/slow.twin'));
  const [collector] = box.supervisorsOf((await box.jobs('slow')).find((job) => job !== oldJob));
  signal(collector, 'SIGSTOP');
  nomad.signal(old.node, 'SIGCONT');

  await box.running('writer', { runs: 'tenure message send slow -m hello; exec sleep 600' });
  const [{ ID }] = await nomad.api(`/v1/job/${oldJob}/allocations`);
  const log = nomad.path(old.node, `data/alloc/${ID}/alloc/logs/tenure.stderr.0`);
  const inbox = ({ seat }) => unlessGone(() => fs.readdirSync(`${seat}/resources/inbox`)) ?? [];
  await until(() => inbox(old).length > 0 || fs.readFileSync(log, 'utf8').includes('Mail waits'));
  signal(collector, 'SIGCONT');
  expect(inbox(old)).toEqual([]);
  await until(() => inbox(fresh).length > 0);
  await box.ok(['agent', 'retire', 'slow']);
  await box.untilAgent('slow', ({ retired }) => retired);
  await until(() => fs.readFileSync(`${fresh.seat}/agent.kdl`, 'utf8').includes('retired'));
  signal(fresh.pid, 'SIGKILL');
  // The old node answers, so its task is no doubt.
  await nomad.untilNode(old.node, 'ready');
  const retire = ['agent', 'retire', 'slow', '--unpublish', '--accept-unproven', '--timeout', '1'];
  expect(await box.json(retire)).toMatchObject({
    status: 'retirement-pending',
    tasks: [{ pids: [old.pid] }],
  });
  signal(old.pid, 'SIGKILL');
  await box.remove('slow', 'writer');
});

test('an unpublish after a take-over fails closed, until the silence of the old node is accepted', async () => {
  const box = operator(nomad);
  const old = await box.running('lost');
  await nomad.kill(old.node);
  // As if the machine had burnt.
  for (const pid of [...box.supervisorsOf((await box.jobs('lost'))[0]), old.pid]) signal(pid, 'SIGKILL');
  await nomad.untilNode(old.node, 'disconnected');
  await box.ok(['agent', 'move', 'lost', '--to', otherNode(old.node), '--take-over']);
  await box.launch('lost', 2);
  const refused = await box.json(['agent', 'retire', 'lost', '--unpublish']);
  expect(refused).toMatchObject({ ...UNKNOWN, message: expect.stringContaining('--accept-unproven') });
  const unpublish = ['agent', 'unpublish', 'pool.lost', '--expect-sha256', refused.sha256];
  expect(await box.json(unpublish)).toMatchObject({ ...UNKNOWN, unproven: refused.unproven });
  expect(await box.jobs('lost')).toHaveLength(2);
  const { unproven } = await box.ok([...unpublish, '--accept-unproven']);
  expect(await box.ok(unpublish)).toMatchObject({ status: 'unchanged', unproven });
  expect(unproven).toEqual(refused.unproven);
  expect(unproven).toEqual([expect.stringContaining(`taken over from ${old.node}`)]);
  expect([box.alive('lost'), await box.jobs('lost')]).toEqual([[], []]);
});
