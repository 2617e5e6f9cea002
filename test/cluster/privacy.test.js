import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { signal, unlessGone, until } from '../support/processes.js';
import { operator, useCluster } from './support.js';

const nomad = useCluster();
const find = (folder, ...words) =>
  execFileSync('find', [folder, '-ignore_readdir_race', ...words], { encoding: 'utf8' })
    .split('\n')
    .slice(0, -1);

test('no token lies in the allocation, also after the supervisor and the client restart', async () => {
  const box = operator(nomad);
  const { node, pid } = await box.running('pine');
  const [job] = await box.jobs('pine');
  const token = await nomad.identityOf(job);
  const holders = () =>
    find(nomad.path(node, 'data/alloc'), '-type', 'f').filter((file) =>
      unlessGone(() => fs.readFileSync(file).includes(token)),
    );
  expect(holders()).toEqual([]);

  const [supervisor] = box.supervisorsOf(job);
  signal(supervisor, 'SIGKILL');
  await until(() => box.supervisorsOf(job).some((other) => other !== supervisor));
  await until(() => holders().length === 0);

  // Paused, to show that the client does write it again.
  const [second] = box.supervisorsOf(job);
  signal(second, 'SIGSTOP');
  await nomad.kill(node);
  nomad.launch(node);
  await until(() => holders().length > 0);
  signal(second, 'SIGCONT');
  await until(() => holders().length === 0, 'the token to go', 5000);

  await box.untilAgent('pine', 'running');
  await box.ok(['agent', 'suspend', 'pine']);
  await until(() => box.alive('pine').length === 0, `${pid} to end`);
  await box.remove('pine');
});

test("a supervisor's identity shows it no spec, asset or letter, nor a key; the operator's token does", async () => {
  const box = operator(nomad);
  box.write('oak/agent.kdl', box.spec('oak', 'description "SECRET-SPEC"'));
  box.write('oak/keys.env', 'SECRET-ASSET');
  await box.ok(['agent', 'publish', '--bundle', box.path('oak'), '--expect-absent']);
  const [oakJob] = await box.jobs('oak');
  const [collector] = box.supervisorsOf(oakJob);
  signal(collector, 'SIGSTOP');
  await box.running('elm', { runs: 'tenure message send oak -m SECRET-LETTER; exec sleep 600' });
  const [letter] = await until(async () => ((await box.letters()).length > 0 ? box.letters() : undefined));

  const token = await nomad.identityOf((await box.jobs('elm'))[0]);
  const asElm = (path) => nomad.api(path, 'GET', undefined, token);
  const { Items: agent } = await asElm('/v1/var/tenure/agents/pool~oak');
  const { Items: mail } = await asElm(`/v1/var/${letter}`);
  expect([Object.keys(agent).sort(), Object.keys(mail).sort()]).toEqual([
    ['record', 'sealed'],
    ['keyId', 'sealed'],
  ]);
  expect(Object.keys(JSON.parse(agent.record))).toEqual(['version', 'host', 'identity', 'standing', 'lock']);
  expect(JSON.stringify([agent, mail])).not.toContain('SECRET');
  const [{ ID }] = await nomad.api(`/v1/job/${oakJob}/allocations`);
  for (const path of ['/v1/var/tenure/key', `/v1/job/${oakJob}`, `/v1/allocation/${ID}`])
    await expect(asElm(path), path).rejects.toThrow(/: (403 |500 Unknown allocation)/);
  const keyOf = async (job) =>
    (await nomad.api(`/v1/job/${job}`)).TaskGroups[0].Tasks[0].Env.TENURE_AGENT_KEY;
  expect(await keyOf(oakJob)).not.toBe(await keyOf((await box.jobs('elm'))[0]));

  signal(collector, 'SIGCONT');
  expect((await box.ok(['agent', 'show', 'oak'])).source).toContain('SECRET-SPEC');
  const inbox = async () => (await box.ok(['message', 'ls', 'oak', '--include-body'])).messages[0];
  expect((await until(inbox)).body).toBe('SECRET-LETTER\n');

  // Without the cluster's key nothing is taken for absent.
  const { Items } = await nomad.api('/v1/var/tenure/key');
  await nomad.api('/v1/var/tenure/key', 'DELETE');
  expect(await box.json(['agent', 'retire', 'oak', '--unpublish'])).toMatchObject({
    code: 'io',
    message: expect.stringContaining('tenure/key'),
  });
  await nomad.api('/v1/var/tenure/key', 'PUT', { Items });
  await box.remove('oak', 'elm');
});

test('all that tenure makes on a node is private, and the largest asset that cannot be compressed fits', async () => {
  const box = operator(nomad);
  const noise = randomBytes(45_600);
  box.write('fir/agent.kdl', box.spec('fir'), 0o600);
  box.write('fir/bin/noise', noise, 0o755);
  await box.ok(['agent', 'publish', '--bundle', box.path('fir'), '--expect-absent']);
  const { seat } = await box.launch('fir');
  await box.ok(['message', 'send', 'fir', '--as', 'ann', '-m', 'hello']);
  expect(fs.readFileSync(`${seat}/bin/noise`).equals(noise)).toBe(true);
  expect(fs.statSync(`${seat}/bin/noise`).mode & 0o777).toBe(0o700);
  const catalogs = seat.slice(0, seat.indexOf('/cluster/') + '/cluster'.length);
  // The lock is an empty folder that a library makes, and the supervisor may hold it at any time.
  expect(find(catalogs, '-type', 'f,d', '-perm', '/077', '!', '-name', 'writer.lock')).toEqual([]);
  await box.remove('fir');
});

test('a dry run shows that an asset differs, and how a spec does', async () => {
  const box = operator(nomad);
  const apply = (...flags) => box.ok(['apply', box.path('fleet'), '--set', 'work', ...flags]);
  const write = (word) => {
    box.write('fleet/yew/agent.kdl', box.spec('yew', `description "spec-${word}"`, 'retired #true'));
    box.write('fleet/yew/keys.env', `KEY=value-${word}\n`);
  };
  write('old');
  await apply();
  write('new');
  const [{ diff }] = (await apply('--dry-run')).agents;
  expect(diff).toMatch(/spec-old.*spec-new.*keys\.env differ/s);
  expect(diff).not.toContain('value-');
  await box.remove('yew');
});
