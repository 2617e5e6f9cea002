import fs from 'node:fs';
import { expect, test } from 'vitest';
import { isAlive, signal, until } from '../support/processes.js';
import { operator, otherNode, useCluster } from './support.js';

const nomad = useCluster();
const UNKNOWN = { code: 'runtime-unknown', message: expect.stringContaining('--accept-unproven') };

test('a move stops nothing while work would stay behind, and goes once that is pushed', async () => {
  const box = operator(nomad);
  const origin = nomad.path('origin');
  // The repositories may belong to Nomad's user.
  const settings = box.write('gitconfig', '[safe]\ndirectory = *\n[user]\nname = t\nemail = t@example.com\n');
  const git = `GIT_CONFIG_GLOBAL=${settings} git`;
  await box.sh(
    `git init -q ${origin}; ${git} -C ${origin} commit -qm one --allow-empty; chown -R --reference=${nomad.path('nomad')} ${origin}`,
  );
  const { node, pid, seat } = await box.running('pine', `workspace git="${origin}"`);
  const cwd = `${seat}/workspace`;
  const move = () => box.json(['agent', 'move', 'pine', '--to', otherNode(node)]);
  for (const [command, cause] of [
    ['echo work > file', 'uncommitted changes'],
    [`${git} stash -qu`, 'a stash'],
    [`${git} stash pop -q; ${git} add .; ${git} commit -qm two`, 'unpushed commits'],
  ]) {
    await box.sh(command, { cwd });
    expect(await move()).toMatchObject({
      code: 'in-use',
      leftBehind: [cwd],
      message: expect.stringContaining(cause),
    });
    expect([isAlive(pid), (await box.jobs('pine')).length]).toEqual([true, 1]);
  }
  await box.sh(`${git} push -q origin HEAD:refs/heads/done`, { cwd });
  expect(await move()).toMatchObject({ status: 'moved', leftBehind: [] });

  const second = await box.launch('pine', 2);
  fs.writeFileSync(`${second.seat}/notes`, 'mine');
  const back = ['agent', 'move', 'pine', '--to', node];
  const leftBehind = [`${second.seat}/notes`];
  expect(await box.json(back)).toMatchObject({ code: 'in-use', leftBehind });
  expect(await box.ok([...back, '--leave-behind'])).toMatchObject({ status: 'moved', leftBehind });
  await box.remove('pine');
});

test('work on a server stops a move, a retire and a prune, until it is accepted', async () => {
  const box = operator(nomad);
  box.write(nomad.path('far/codex'), '#!/bin/sh\n[ "$1" = --help ] || exec sleep 600\n', 0o755);
  const spec = (name) =>
    `agent "${name}" { host "pool"; argv "${nomad.path('far/codex')}" "--remote" "ws://127.0.0.1:1" }`;
  const doubt = (name) => ({ unproven: [expect.stringContaining(`pool.${name}`)] });
  const { node } = await box.ok(box.publishArgs(spec('far')));
  await box.untilAgent('far', 'running');
  for (const words of [
    ['agent', 'move', 'far', '--to', otherNode(node)],
    ['agent', 'retire', 'far', '--unpublish'],
  ]) {
    await box.untilAgent('far', 'running');
    const refused = await box.json(words);
    expect(refused).toMatchObject({ ...UNKNOWN, ...doubt('far') });
    // A mover is not advised to remove its agent.
    expect(refused.message.includes('--unpublish')).toBe(words.includes('--unpublish'));
    expect(await box.ok([...words, '--accept-unproven'])).toMatchObject(doubt('far'));
  }

  await box.ok(box.publishArgs(spec('near').replace(/"--remote" \S+/, '')));
  await box.untilAgent('near', 'running');
  expect(await box.ok(['agent', 'retire', 'near', '--unpublish'])).not.toHaveProperty('unproven');

  box.write('fleet/agent.kdl', spec('pruned'));
  const apply = ['apply', box.path('fleet'), '--set', 'work'];
  expect((await box.ok(apply)).warnings).toMatchObject([{ agent: 'pool.pruned' }]);
  await box.untilAgent('pruned', 'running');
  fs.rmSync(box.path('fleet/agent.kdl'));
  const prune = [...apply, '--prune', '--allow-empty'];
  expect((await box.json(prune)).agents).toMatchObject([{ ...UNKNOWN, ...doubt('pruned') }]);
  expect((await box.ok([...prune, '--accept-unproven'])).agents).toMatchObject([
    { status: 'removed', ...doubt('pruned') },
  ]);
});

test('no agent is pruned while a file under the folder declares it', async () => {
  const box = operator(nomad);
  box.write('fleet/team/oak/agent.kdl', box.spec('oak'));
  const prune = ['apply', box.path('fleet'), '--set', 'team', '--prune', '--allow-empty'];
  await box.ok(prune);
  const { pid } = await box.launch('oak');
  box.write('fleet/team/.git', '');
  expect(await box.json(prune)).toMatchObject({ code: 'invalid-spec' });
  expect((await box.ok(prune.slice(0, -2))).agents).toMatchObject([
    { status: 'kept', message: expect.stringContaining('still declares pool.oak') },
  ]);
  expect(isAlive(pid)).toBe(true);
  fs.rmSync(box.path('fleet/team/oak'), { recursive: true });
  expect((await box.ok(prune)).agents).toMatchObject([{ status: 'removed' }]);
});

test('a restart of all leaves a finished task, and one that names it runs it again', async () => {
  const box = operator(nomad);
  await box.running('server');
  await box.running('migration', 'keep #true', { runs: 'true' });
  await until(async () => (await box.ok(['agent', 'show', 'migration'])).tasks[0].state === 'exited');
  expect(JSON.stringify(await box.ok(['agent', 'show', 'migration']))).not.toContain('tenure restart');
  const counts = () => ['migration', 'server'].map((name) => box.launches(name).length);
  expect((await box.ok(['restart', '--all'])).agents).toMatchObject([
    { status: 'unchanged', message: expect.stringContaining('tenure --cluster restart pool.migration') },
    { status: 'restarted' },
  ]);
  expect(counts()).toEqual([1, 2]);
  await box.ok(['restart', 'migration', 'server']);
  expect(counts()).toEqual([2, 3]);
  await box.remove('migration', 'server');
});

test('a client that comes back with another home starts no twin and proves nothing, until it has the old one', async () => {
  const box = operator(nomad);
  const { node, pid } = await box.running('moss');
  const [job] = await box.jobs('moss');
  const restartClient = async (env) => {
    await nomad.kill(node);
    for (const supervisor of box.supervisorsOf(job)) signal(supervisor, 'SIGKILL');
    nomad.launch(node, env);
  };
  await restartClient({ XDG_STATE_HOME: nomad.path(node, 'home/other') });
  await box.untilAgent('moss', ({ problems }) => problems?.some(({ message }) => /XDG_STATE/.test(message)));
  expect(await box.json(['agent', 'retire', 'moss', '--unpublish'])).toMatchObject({ status: 'error' });
  expect(box.alive('moss')).toMatchObject([{ pid }]);

  await restartClient();
  await until(() => !isAlive(pid), 'the retirement');
  await box.remove('moss');
  expect(box.launches('moss')).toHaveLength(1);
}, 300_000);

// Last, since the node has another id afterwards.
test("a client that was set up again still gives an unpublished agent's mail, and never denies it", async () => {
  const box = operator(nomad);
  const { node, seat } = await box.running('fir');
  await box.ok(['message', 'send', 'fir', '--as', 'ann', '-m', 'keep me']);
  await box.remove('fir');
  await nomad.kill(node);
  fs.rmSync(nomad.path(node, 'data'), { recursive: true });
  nomad.launch(node);
  await until(async () => {
    const ready = (await nomad.api('/v1/nodes')).filter((one) => one.Name === node && one.Status === 'ready');
    return ready.length === 1 && ready[0].ID !== nomad.ids[node];
  }, 'only the new client to be ready');
  expect(await box.ok(['message', 'ls', 'fir'])).toMatchObject({ count: 1 });
  fs.rmSync(`${seat}/../../..`, { recursive: true });
  expect(await box.json(['message', 'ls', 'fir'])).toMatchObject({ code: 'runtime-unknown' });
});
