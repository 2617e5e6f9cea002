import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import * as tenure from '../../dist/index.js';
import { KEYS, openTop } from '../frontends/top/support.js';
import { serve } from '../frontends/web/support.js';
import { environOf, isAlive, processesIn, signal, unlessGone, until } from '../support/processes.js';
import { sha256, snapshot } from '../support/sandbox.js';
import { openTerminal } from '../support/terminal.js';
import { operator, otherNode, useCluster } from './support.js';

const nomad = useCluster();

test("an agent's whole life has the local statuses, and an unpublish keeps the rest of its seat", async () => {
  const box = operator(nomad);
  const text = box.spec('pine', box.listens);
  const published = await box.ok(box.publishArgs(text));
  const first = await box.launch('pine');
  expect(published).toMatchObject({ status: 'published', afterSha256: sha256(text), node: first.node });
  expect(await box.ok(box.publishArgs(text))).toMatchObject({ status: 'unchanged' });
  expect(await box.json(box.publishArgs(`${text}\n`))).toMatchObject({ exit: 3, actualSha256: sha256(text) });
  expect(await box.agent('pine')).toMatchObject({ actualState: 'running', node: first.node, problems: [] });
  expect(await box.ok(['agent', 'show', 'pine'])).toMatchObject({
    source: text,
    tasks: [{ pids: [first.pid] }],
  });
  expect((await box.ok(['doctor'])).findings).toEqual([]);
  // Pinning the job has not replaced its supervisor.
  expect(await nomad.api('/v1/allocations')).toMatchObject([{ JobVersion: 1, ClientStatus: 'running' }]);

  await box.ok(['wait', 'pine', '--until', 'idle']);
  expect(await box.ok(['prompt', 'pine', 'run the tests', '--wait'])).toMatchObject({
    status: 'done',
    typed: true,
  });
  await box.ok(['send', 'pool.pine', 'by hand', '--key', 'enter']);
  expect((await box.ok(['peek', 'pine.agent', '--wait', 'by hand'])).text).toContain('run the tests');
  await until(() => box.heard(first).join() === 'run the tests,by hand');
  expect((await box.run(['logs', 'pine'])).stdout).toContain('by hand');
  expect(await box.json(['wait', 'pine', '--until', 'blocked', '--timeout', '0'])).toMatchObject({
    code: 'timeout',
  });

  await box.ok(['restart', 'pine']);
  const second = await box.launch('pine', 2);
  expect(await box.ok(['agent', 'suspend', 'pine'])).toMatchObject({ status: 'suspended', supervised: true });
  await until(() => !isAlive(second.pid));
  await box.ok(['agent', 'resume', 'pine']);
  expect((await box.launch('pine', 3)).node).toBe(first.node);

  await box.ok(['message', 'send', 'pine', '--as', 'ann', '-m', 'keep me']);
  const unpublish = (digest, id = 'pool.pine') =>
    box.json(['agent', 'unpublish', id, '--expect-sha256', digest]);
  expect(await unpublish(sha256(text))).toMatchObject({ code: 'not-retired', exit: 1 });
  const retire = ['agent', 'retire', 'pine', '--wait', '--expect-sha256', sha256(text)];
  const retired = await box.ok(retire);
  expect([retired.status, box.alive('pine')]).toEqual(['retirement-complete', []]);
  expect(await box.ok(retire)).toMatchObject({ sha256: retired.sha256, changed: false });
  expect(await unpublish(sha256(text))).toMatchObject({ status: 'generation-conflict', exit: 3 });
  expect((await unpublish(retired.sha256, 'pine')).message).toContain('whole bus id');

  const kept = snapshot(first.seat, (path) => path === 'agent.kdl');
  expect(await unpublish(retired.sha256)).toMatchObject({
    status: 'removed',
    containment: 'tag',
    node: first.node,
  });
  expect(snapshot(first.seat)).toEqual(kept);
  expect(await unpublish(retired.sha256)).toMatchObject({ status: 'unchanged', exit: 0 });
  expect(await unpublish(retired.sha256, 'pool.nobody')).toMatchObject({ code: 'not-found' });
  expect([await box.jobs('pine'), (await box.ok(['ls'])).agents]).toEqual([[], []]);
  expect((await nomad.api('/v1/vars')).map(({ Path }) => Path)).toEqual([
    'tenure/key',
    'tenure/removed/pool~pine',
  ]);
});

test('a task that outlasts the wait is retirement-pending, and its agent stays', async () => {
  const box = operator(nomad);
  const { pid } = await box.running('slow', { runs: "trap '' TERM HUP; exec sleep 600" }, 'stop-grace "1h"');
  await until(() => fs.readFileSync(`/proc/${pid}/comm`, 'utf8') === 'sleep\n');
  const pending = await box.json(['agent', 'retire', 'slow', '--unpublish', '--timeout', '1']);
  expect(pending).toMatchObject({ status: 'retirement-pending', exit: 4, tasks: [{ pids: [pid] }] });
  const refused = await box.json(['agent', 'unpublish', 'pool.slow', '--expect-sha256', pending.sha256]);
  expect(refused).toMatchObject({
    exit: 4,
    message: expect.stringContaining('tenure --cluster agent retire'),
  });
  process.kill(pid, 'SIGKILL');
  await box.remove('slow');
});

test("no token reaches a task, a job or a log, and Nomad interpolates none of a spec's text", async () => {
  const box = operator(nomad);
  const odd = '${node.unique.id} ${NOMAD_ALLOC_ID} {{ env "HOME" }} é';
  const name = 'é_${x}';
  const text = box
    .spec('odd', `env { ODD ${JSON.stringify(odd.replaceAll('$', '$$$$'))} }`)
    .replace('"odd"', () => `"${name}"`);
  await box.ok(box.publishArgs(text));
  const { pid } = await box.launch('odd');
  await box.ok(['restart', name]);
  const environment = await environOf((await box.launch('odd', 2)).pid);
  expect(environment.split('\0')).toContain(`ODD=${odd}`);
  expect(environment).not.toMatch(/\0(NOMAD_|TENURE_(CLUSTER|AGENT_KEY)=)/);
  expect([isAlive(pid), (await box.ok(['agent', 'show', name])).source]).toEqual([false, text]);

  const [{ ID }] = await nomad.api('/v1/jobs');
  const job = JSON.stringify(await nomad.api(`/v1/job/${ID}`));
  expect(job).not.toContain('ODD');
  const files = execFileSync('find', [nomad.root, '-ignore_readdir_race', '-type', 'f', '-size', '-2M'], {
    encoding: 'utf8',
  })
    .trim()
    .split('\n');
  const read = (file) => unlessGone(() => fs.readFileSync(file, 'utf8')) ?? '';
  const secrets = [nomad.settings.NOMAD_TOKEN, await nomad.identityOf(ID)];
  const places = [
    ...files.filter((file) => /\/home\/|\/alloc\/|\.log$/.test(file)),
    ...processesIn(nomad.root).flatMap((one) => [`/proc/${one}/environ`, `/proc/${one}/cmdline`]),
  ];
  expect(places.filter((file) => secrets.some((secret) => read(file).includes(secret)))).toEqual([]);
  expect(secrets.filter((secret) => job.includes(secret))).toEqual([]);
  await box.ok(['agent', 'retire', name, '--unpublish']);
});

test('agents go where their limits fit, and clone their workspace there', async () => {
  const box = operator(nomad);
  const origin = nomad.path('origin');
  await box.sh(`git init -q -b topic ${origin}; cd ${origin}; echo hello > greeting; git add .
    git -c user.name=t -c user.email=t@example.com commit -qm one; chown -R --reference=${nomad.path('nomad')} .`);
  const large = 'limits { memory "3GiB"; cpu 0.5 }';
  const a = await box.running('a', large, `workspace git="${origin}" branch="topic"`);
  const b = await box.running('b', large);
  expect(b.node).toBe(otherNode(a.node));
  expect(fs.readFileSync(`/proc/${a.pid}/cwd/greeting`, 'utf8')).toBe('hello\n');

  expect(await box.json(['agent', 'move', 'a', '--to', b.node])).toMatchObject({ code: 'no-room', exit: 1 });
  expect([box.alive('a'), (await box.jobs('a')).length]).toMatchObject([[{ pid: a.pid }], 1]);
  await box.remove('a', 'b');
});

test('a move ends the agent with proof, and brings its mail along', async () => {
  const box = operator(nomad);
  const before = await box.running('elm');
  const { filename } = await box.ok(['message', 'send', 'elm', '--as', 'ann', '-m', 'for elm']);
  const to = otherNode(before.node);
  expect(await box.ok(['agent', 'move', 'elm', '--to', to])).toMatchObject({
    status: 'moved',
    from: before.node,
    node: to,
    isProven: true,
  });
  expect(isAlive(before.pid)).toBe(false);
  expect((await box.launch('elm', 2)).node).toBe(to);
  expect((await box.ok(['message', 'read', 'elm', filename])).message.body).toBe('for elm\n');
  expect((await box.ok(['agent', 'show', 'elm'])).sha256).toBe(before.sha256);
  expect(await box.ok(['agent', 'move', 'elm', '--to', to])).toMatchObject({ status: 'unchanged' });
  expect(await box.json(['agent', 'move', 'elm', '--to', 'nowhere'])).toMatchObject({ code: 'not-found' });
  expect(await box.jobs('elm')).toHaveLength(1);
  await box.remove('elm');
});

test('a move whose task outlasts the wait is retirement-pending, and a repeat goes on', async () => {
  const box = operator(nomad);
  const stubborn = { runs: "[ -e resources/go ] || trap '' TERM HUP; exec sleep 600" };
  const { node, pid, seat } = await box.running('tough', stubborn, 'stop-grace "1h"');
  await until(() => fs.readFileSync(`/proc/${pid}/comm`, 'utf8') === 'sleep\n');
  const words = ['agent', 'move', 'tough', '--to', otherNode(node)];
  const pending = await box.json([...words, '--timeout', '1']);
  expect(pending).toMatchObject({ status: 'retirement-pending', exit: 4, node, tasks: [{ pids: [pid] }] });
  expect(box.launches('tough')).toHaveLength(1);

  box.write(`${seat}/resources/go`, '');
  process.kill(pid, 'SIGKILL');
  expect(await box.ok(words)).toMatchObject({ status: 'moved', isProven: true });
  expect((await box.launch('tough', 2)).node).toBe(otherNode(node));
  await box.remove('tough');
});

test('an agent that waits for room is bound only to a node that has room for it', async () => {
  const box = operator(nomad);
  await box.json(box.publishArgs(box.spec('vast', 'limits { memory "1TiB" }')));
  expect(await box.json(['agent', 'move', 'vast', '--to', 'ash'])).toMatchObject({ code: 'no-room' });
  await box.remove('vast');

  await box.ok(
    box.publishArgs(box.spec('late', 'limits { memory "3GiB" }', 'desired-state "suspended" reason="later"')),
  );
  expect(await box.ok(['agent', 'move', 'late', '--to', 'birch'])).toMatchObject({
    status: 'moved',
    from: null,
  });
  await box.ok(['agent', 'resume', 'late']);
  expect((await box.launch('late')).node).toBe('birch');
  await box.remove('late');
});

test("a node's advice works when it is pasted", async () => {
  const box = operator(nomad);
  const mute = await box.running('mute', { runs: 'read line; echo $line > heard; exec sleep 600' });
  const { message } = await box.json(['prompt', 'mute', 'hello']);
  await box.sh(message.split('all the same: ')[1]);
  await until(() => box.heard(mute)[0] === 'TEXT');
  await box.remove('mute');
});

test('agents on two nodes write to each other without a token, and are told of it', async () => {
  const box = operator(nomad);
  const ask =
    'until [ -e go ]; do sleep 0.1; done; tenure message send oak -m question --wait > answer; exec sleep 600';
  const fir = await box.running('fir', { runs: ask });
  await box.running('oak', box.listens, 'ding');
  const oak = await box.moveTo('oak', otherNode(fir.node));
  fs.writeFileSync(`${fir.seat}/go`, '');
  expect(await until(() => box.heard(oak)[0])).toContain('pool.fir');

  const [question] = (await box.ok(['message', 'ls', 'oak'])).messages;
  await box.ok(['message', 'reply', question.filename, '--as', 'oak', '-m', 'answer']);
  await until(() => unlessGone(() => fs.readFileSync(`${fir.seat}/answer`, 'utf8')) === 'answer\n');
  const thread = await box.ok(['message', 'thread', question.filename]);
  expect(thread.messages.map(({ to }) => to)).toEqual(['pool.oak', 'pool.fir']);
  await box.ok(['message', 'archive', 'oak', question.filename]);
  expect((await box.agent('oak')).unread).toBe(0);

  const waiting = box.start(['message', 'send', 'oak', '--as', 'ann', '-m', 'and you?', '--wait']);
  const { filename } = await until(async () => (await box.ok(['message', 'ls', 'oak'])).messages[0]);
  const reply = await box.ok(['message', 'reply', filename, '--as', 'oak', '-m', 'fine']);
  expect(await waiting.done).toMatchObject({ code: 0, stdout: 'fine\n' });
  expect((await box.ok(['message', 'ls', '--as', 'ann'])).messages).toMatchObject([
    { filename: reply.filename },
  ]);
  await box.ok(['message', 'archive', reply.filename, '--as', 'ann']);
  const large = ['message', 'reply', question.filename, '--as', 'oak'];
  expect(await box.json(large, { input: 'x'.repeat(70_000) })).toMatchObject({ code: 'too-large' });

  await box.running('weak', { runs: 'exit 1' }, 'supervisor "oak"', 'restart { attempts 0; mode "fail" }');
  await until(() => box.heard(oak).some((line) => line.includes('pool.weak parked')));
  await box.ok(['agent', 'retire', 'oak']);
  expect(await box.json(['message', 'send', 'oak', '--as', 'ann', '-m', 'x'])).toMatchObject({
    code: 'retired',
  });
  await box.remove('fir', 'oak', 'weak');
  expect(await nomad.api('/v1/vars?prefix=tenure/mail')).toEqual([]);
});

test('apply publishes a folder with its assets, restarts take it up, and a prune needs the proof', async () => {
  const box = operator(nomad);
  const apply = (...flags) => box.json(['apply', box.path('fleet'), '--set', 'work', ...flags]);
  const statuses = async (...flags) => (await apply(...flags)).agents.map(({ status }) => status);
  for (const name of ['one', 'two']) box.write(`fleet/agents/pool/${name}/agent.kdl`, box.spec(name));
  box.write('fleet/agents/pool/one/notes/a.md', 'first');
  expect((await apply('--dry-run')).agents[0].diff).toContain('+++ b/agents/pool/one/notes/a.md');
  expect(await box.jobs('one')).toEqual([]);
  expect(await statuses()).toEqual(['published', 'published']);
  const one = await box.launch('one');
  expect(fs.readFileSync(`${one.seat}/notes/a.md`, 'utf8')).toBe('first');
  expect(await statuses()).toEqual(['unchanged', 'unchanged']);

  fs.renameSync(box.path('fleet/agents/pool/one/notes/a.md'), box.path('fleet/agents/pool/one/b.md'));
  box.write('fleet/agents/pool/one/agent.kdl', box.spec('one', 'env { NEW "1" }'));
  expect((await apply()).agents[0].files).toEqual(['agent.kdl', 'b.md', 'notes/a.md']);
  expect((await box.ok(['restart', '--drifted', '--settle', '0'])).agents).toMatchObject([
    { busId: 'pool.one', status: 'restarted' },
  ]);
  expect([fs.readdirSync(`${one.seat}/notes`), fs.existsSync(`${one.seat}/b.md`)]).toEqual([[], true]);
  expect((await box.ok(['restart', '--all', '--settle', '0'])).agents).toHaveLength(2);
  const merged = await box.ok(['logs', 'one', 'two', '--timestamps']);
  expect(new Set(merged.lines.map(({ runtimeId }) => runtimeId))).toEqual(new Set(['pool.one', 'pool.two']));

  await box.ok(['agent', 'suspend', 'one']);
  expect(await apply()).toMatchObject({ exit: 3 });
  fs.rmSync(box.path('fleet/agents/pool/two'), { recursive: true });
  expect(await statuses('--adopt', 'one')).toEqual(['published', 'kept']);
  expect(await statuses('--prune')).toEqual(['unchanged', 'removed']);
  expect(box.alive('two')).toEqual([]);
  await box.remove('one');
});

test('attach carries keys, output and size, and logs -f follows', async () => {
  const box = operator(nomad);
  await box.running('sh', { runs: 'exec sh' });
  const following = box.start(['logs', 'sh', '-f']);
  const after = 'echo "exit $?"; [ "$before" = "$(stty -g)" ] && echo restored; exec sleep 600';
  const terminal = openTerminal(box, `before=$(stty -g); tenure attach sh; ${after}`, { cols: 90, rows: 20 });
  await terminal.shows('$');
  terminal.type('stty size\r');
  await terminal.shows('20 90');
  terminal.resize(70, 25);
  await until(() => (terminal.type('stty size\r'), terminal.lines().includes('25 70')));
  terminal.type(KEYS.detach);
  await terminal.shows('detached from pool.sh, which runs on\nexit 0\nrestored');
  await until(() => following.stdout.includes('25 70'));
  expect((await following.stop()).code).toBe(0);
  await until(() => box.calls().length === 0);
  await box.remove('sh');
});

test('top lists the agents of every node, previews one, and prompts it', async () => {
  const box = operator(nomad);
  const yew = await box.running('yew', box.listens);
  await box.json(box.publishArgs(box.spec('huge', 'limits { memory "1TiB" }')));
  const top = await openTop(box, { cols: 140, rows: 30 });
  await top.shows(new RegExp(`pool.yew +idle \\S+ +${yew.node}`));
  await top.shows(/pool.huge +held .*no node has room/);
  for (const [name, state] of Object.entries({ yew: 'idle', huge: 'held' }))
    expect([await box.agent(name), await box.ok(['agent', 'show', name])]).toMatchObject([
      { state },
      { state },
    ]);
  top.type(`${KEYS.down}pfrom top\r`);
  await top.shows('prompted pool.yew');
  await top.shows(/pool.yew +done/);
  await top.shows(/\bfrom top\s/);
  expect(box.heard(yew)).toEqual(['from top']);
  await box.remove('huge', 'yew');
  await top.hides('pool.huge');
  top.type('q');
  await top.shows('exit 0\nrestored');
});

test('serve gives the fleet, the terminals and the operations of a cluster', async () => {
  const box = operator(nomad);
  const server = await serve(box, ['--cluster']);
  const fleet = await server.socket('fleet');
  const larch = await box.running('larch', box.listens);
  const { tasks, node } = await until(
    () => fleet.agent('pool.larch')?.state === 'idle' && fleet.agent('pool.larch'),
  );
  expect(node).toBe(larch.node);
  const screen = await server.socket(`screen?launch=${tasks[0].launch}&columns=80&rows=24`);
  const prompted = await server.call('prompt', { id: 'larch', text: 'over http', wait: true });
  expect(prompted).toMatchObject({ http: 200, status: 'done', node });
  await until(() => screen.output().includes('over http'));

  const terminal = await server.socket('terminal?task=larch&columns=50&rows=20');
  await until(async () => (await server.call('peek', { task: 'larch' })).columns === 50);
  terminal.send({ base64: btoa('typed\r') });
  await until(() => box.heard(larch).includes('typed'));
  terminal.socket.close();

  expect((await server.call('rm', { ids: ['larch'] })).http).toBe(404);
  const text = box.spec('unused');
  expect(await server.call('agent-digest', { spec: text })).toMatchObject({ http: 200 });
  expect(await server.call('agent-retire', { id: 'larch', unpublish: true })).toMatchObject({
    status: 'removed',
  });
  await until(() => !fleet.messages.findLast(({ order }) => order).order.includes('pool.larch'));
});

test('a queue outlasts its supervisor, holds up a move, and is not inherited', async () => {
  const box = operator(nomad);
  const fir = await box.running('fir', box.listens);
  const queue = async (text) => (await box.ok(['prompt', 'fir', text, '--queue'])).promptId;
  box.write(`${fir.seat}/busy`, '');
  await box.ok(['prompt', 'fir', 'one']);
  const [two, dropped] = [await queue('two'), await queue('dropped')];
  const top = await openTop(box, { cols: 140 });
  await top.shows('2 prompts queued');
  await box.ok(['queue', 'rm', 'fir', dropped]);
  await top.shows('1 prompt queued');
  expect(
    await box.json(['agent', 'move', 'fir', '--to', otherNode(fir.node), '--leave-behind']),
  ).toMatchObject({ code: 'in-use', queued: 1 });
  expect(isAlive(fir.pid)).toBe(true);

  const [job] = await box.jobs('fir');
  const [supervisor] = box.supervisorsOf(job);
  signal(supervisor, 'SIGKILL');
  await until(() => box.supervisorsOf(job).some((other) => other !== supervisor));
  signal(fir.pid, 'SIGKILL');
  expect(await box.untilAgent('fir', ({ state }) => state === 'interrupted')).toMatchObject({
    lastTurn: { prompt: 'one', outcome: 'interrupted' },
    queue: { waiting: 1 },
  });
  expect(await box.json(['wait', 'fir', '--prompt', two])).toMatchObject({ exit: 5, typed: false });
  fs.rmSync(`${fir.seat}/busy`);
  await box.sh((await box.json(['doctor'])).findings.find(({ code }) => code === 'paused').fix);
  expect(await box.ok(['wait', 'fir', '--prompt', two])).toMatchObject({ status: 'done', node: fir.node });
  expect(box.heard(fir)).toEqual(['one', 'two']);
  await top.shows(/last turn done.*: two/);

  await box.ok(['agent', 'suspend', 'fir']);
  await box.untilAgent('fir', 'stopped');
  await queue('for the old one');
  await box.remove('fir');
  const anew = await box.running('fir', box.listens);
  expect(await box.ok(['queue', 'ls', 'fir'])).toMatchObject({ prompts: [], lastTurn: null });
  await box.ok(['prompt', 'fir', 'three', '--queue', '--wait']);
  expect(box.heard(anew)).toEqual(['three']);
  await box.remove('fir');
});

test("the library's results on a cluster equal the command line's", async () => {
  const box = operator(nomad);
  const site = { cluster: nomad.settings };
  const spec = box.spec('lib', box.listens);
  expect(await tenure.publish({ ...site, spec, expectAbsent: true })).toMatchObject({ status: 'published' });
  expect(await tenure.prompt({ ...site, id: 'lib', text: 'hi', wait: true })).toMatchObject({
    status: 'done',
  });
  const printed = async (...words) => JSON.parse((await box.run([...words, '--json'])).stdout);
  expect(await tenure.listAgents(site)).toStrictEqual(await printed('ls'));
  expect(await tenure.peek({ ...site, task: 'lib' })).toStrictEqual(await printed('peek', 'lib'));
  expect(await tenure.showAgent({ ...site, id: 'x' })).toStrictEqual(await printed('agent', 'show', 'x'));

  const over = new AbortController();
  const waiting = tenure.wait({ ...site, ids: ['lib'], until: ['blocked'], signal: over.signal });
  await until(() => box.calls().length > 0);
  over.abort();
  expect(await waiting).toMatchObject({ code: 'aborted' });
  expect(await tenure.retire({ ...site, id: 'lib', unpublish: true })).toMatchObject({ status: 'removed' });
  expect(box.alive('lib')).toEqual([]);
});
