import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { until } from '../support/processes.js';
import { REPOSITORY } from '../support/sandbox.js';
import { NODES } from './nomad.js';
import { operator, otherNode, useCluster } from './support.js';

const nomad = useCluster({ memoryMb: 1024 });
const failure = (code, text) => ({ status: 'error', exit: 1, code, message: expect.stringContaining(text) });
const DIGEST = '0'.repeat(64);
const linkAll = (copy) => NODES.forEach((name) => nomad.link(name, copy));

test('no Nomad is an error, and so is another server or a wrong certificate', async () => {
  const box = operator(nomad);
  const other = http
    .createServer((_, response) => response.writeHead(404).end('no such page'))
    .listen(0, '127.0.0.1');
  onTestFinished(() => other.close());
  await once(other, 'listening');
  const show = (env) => box.json(['agent', 'show', 'pool.pine'], { env });
  expect(await show({ NOMAD_ADDR: 'https://127.0.0.1:1' })).toMatchObject(
    failure('no-cluster', 'ECONNREFUSED'),
  );
  expect(await show({ NOMAD_ADDR: `http://127.0.0.1:${other.address().port}` })).toMatchObject(
    failure('no-cluster', '404'),
  );
  expect(await show({ NOMAD_ADDR: 'http://127.0.0.1:4646' })).toMatchObject(failure('no-cluster', 'HTTPS'));
  expect(await show({ NOMAD_CACERT: '' })).toMatchObject(failure('no-cluster', 'certificate'));
  expect(await show({ NOMAD_CLIENT_CERT: '', NOMAD_CLIENT_KEY: '' })).toMatchObject({ code: 'no-cluster' });
  expect(await show({ NOMAD_CACERT: 'nothing.pem' })).toMatchObject(failure('io', 'NOMAD_CACERT'));
  expect(await show({ NOMAD_ADDR: 'nomad:4646' })).toMatchObject({ exit: 2 });
});

test('a namespace that does not exist is not an empty one, and takes no spec', async () => {
  const box = operator(nomad);
  const env = { NOMAD_TOKEN: nomad.rootToken, NOMAD_NAMESPACE: 'typo' };
  for (const words of [['ls'], box.publishArgs(box.spec('pine'))])
    expect(await box.json(words, { env })).toMatchObject(failure('not-found', 'no namespace typo'));
  expect(await nomad.api('/v1/vars?namespace=typo')).toEqual([]);
});

test('servers without a leader are an error', async () => {
  const box = operator(nomad);
  const NOMAD_ADDR = nomad.launchLeaderless();
  onTestFinished(() => nomad.kill('lonely'));
  const result = await until(async () => {
    const answer = await box.json(['ls'], { env: { NOMAD_ADDR } });
    return answer.code !== 'no-cluster' && answer;
  });
  expect(result).toMatchObject(failure('no-leader', 'no leader'));
});

test('a denied token is an error, never an empty cluster, and each line of the policy is needed', async () => {
  const box = operator(nomad);
  await box.running('pine');
  const policy = fs.readFileSync(`${REPOSITORY}nomad/operator.hcl`, 'utf8');
  const tokenWithout = async (name, pattern) => {
    expect(policy).toMatch(pattern);
    await nomad.api(`/v1/acl/policy/${name}`, 'POST', { Name: name, Rules: policy.replace(pattern, '') });
    return nomad.tokenFor(name);
  };
  const cases = [
    ['', ['ls'], 'Set NOMAD_TOKEN'],
    ['11111111-2222-3333-4444-555555555555', ['ls']],
    [await tokenWithout('a', /variables \{.*?\n {2}\}/s), ['ls']],
    [await nomad.tokenFor('a'), ['agent', 'show', 'pine']],
    [await nomad.tokenFor('a'), ['agent', 'unpublish', 'pool.pine', '--expect-sha256', DIGEST]],
    [await tokenWithout('b', /"list-jobs", /), ['ls']],
    [await tokenWithout('c', /"read-job", /), ['peek', 'pine']],
    [await tokenWithout('d', /"alloc-exec", /), ['peek', 'pine']],
    [await tokenWithout('e', /, "alloc-node-exec"/), ['ls']],
    [await tokenWithout('f', /node \{.*/s), ['agent', 'move', 'pine', '--to', 'ash']],
    [await tokenWithout('g', /"submit-job", /), box.publishArgs(box.spec('oak'))],
  ];
  for (const [NOMAD_TOKEN, words, text = 'operator.hcl'] of cases) {
    const result = await box.json(words, { env: { NOMAD_TOKEN } });
    expect(result, words.join(' ')).toMatchObject(failure('denied', text));
    if (NOMAD_TOKEN) expect(result.message).not.toContain(NOMAD_TOKEN);
  }
  await box.remove('pine', 'oak');
});

test('a spec that a variable cannot hold is refused, and the largest one can still be retired', async () => {
  const box = operator(nomad);
  const sized = (bytes) => box.spec('big').padEnd(bytes, ' ');
  expect(await box.json(box.publishArgs(sized(61_437)))).toMatchObject(
    failure('too-large', 'room for 61440'),
  );
  const named = (name, ...nodes) => box.json(box.publishArgs(box.spec(name, ...nodes)));
  expect(await named('x'.repeat(96))).toMatchObject(failure('invalid-spec', 'too long'));
  expect(await named('ids', 'exec "e" { id "shared"; command "true" }')).toMatchObject(
    failure('invalid-spec', 'starts with'),
  );
  expect((await box.ok(['ls'])).agents).toEqual([]);

  await box.ok(box.publishArgs(sized(61_436)));
  await box.ok(['agent', 'suspend', 'big', '--reason', 'x'.repeat(160)]);
  await named('a', 'exec "b" { command "true" }', 'retired #true');
  expect(await named('a.b')).toMatchObject(failure('invalid-spec', 'already has the runtime id'));
  await box.remove('big', 'a');
});

test("an agent without room shows Nomad's reason, and starts by itself once there is some", async () => {
  const box = operator(nomad);
  const large = 'limits { memory "800MiB" }';
  const first = await box.running('first', large);
  await box.running('second', large);
  const reason = 'memory exhausted on 2 nodes';
  for (const name of ['third', 'fourth'])
    expect(await box.json(box.publishArgs(box.spec(name, large)))).toMatchObject({
      ...failure('no-room', reason),
      node: null,
    });
  expect(await box.agent('third')).toMatchObject({
    actualState: 'stopped',
    node: null,
    problems: [{ code: 'no-room', message: expect.stringContaining(reason) }],
  });
  expect((await box.run(['ls'])).stderr).toContain(reason);
  expect((await box.run(['agent', 'show', 'third'])).stdout).toContain(reason);
  expect((await box.json(['doctor'])).findings).toMatchObject([{ code: 'no-room' }, { code: 'no-room' }]);
  expect(await box.json(['prompt', 'third', 'hi'])).toMatchObject({
    ...failure('not-running', reason),
    typed: false,
  });

  await box.remove('fourth', 'first');
  expect((await box.launch('third')).node).toBe(first.node);
  await box.remove('second', 'third');
  expect(box.launches('fourth')).toEqual([]);
});

test('a publish whose new limits do not fit on the node fails, and one whose limits fit succeeds', async () => {
  const box = operator(nomad);
  const { pid, sha256 } = await box.running('grows');
  const limited = (memory, over) =>
    box.json(box.publishArgs(box.spec('grows', `limits { memory "${memory}" }`), over));
  const refused = await limited('2GiB', sha256);
  expect(refused).toMatchObject(failure('no-room', 'no room for its new limits'));
  expect(await limited('2GiB', sha256)).toMatchObject({ code: 'no-room' });
  expect(await limited('256MiB', refused.afterSha256)).toMatchObject({ status: 'published', exit: 0 });
  expect((await box.ok(['agent', 'show', 'grows'])).tasks).toMatchObject([{ pids: [pid] }]);
  await box.remove('grows');
});

test('a node without tenure is passed over, and named if there is no other', async () => {
  const box = operator(nomad);
  onTestFinished(() => linkAll('tenure'));
  nomad.link('ash', null);
  const fits = await box.running('fits', 'limits { memory "800MiB" }');
  expect(fits.node).toBe('birch');
  const result = await box.json(box.publishArgs(box.spec('stuck')));
  expect(result).toMatchObject(failure('node-unfit', 'the node ash cannot run tenure'));

  nomad.link('birch', null);
  expect(await box.json(['agent', 'retire', 'fits', '--unpublish'])).toMatchObject(
    failure('node-unfit', 'birch cannot run tenure'),
  );
  linkAll('tenure');
  expect((await box.launch('stuck')).node).toBe('ash');
  await box.remove('fits', 'stuck');
});

test('a move to a node without tenure is called off, and stops nothing', async () => {
  const box = operator(nomad);
  const { node, pid } = await box.running('stays');
  onTestFinished(() => linkAll('tenure'));
  nomad.link(otherNode(node), null);
  expect(await box.json(['agent', 'move', 'stays', '--to', otherNode(node)])).toMatchObject(
    failure('node-unfit', `pool.stays was not moved: the node ${otherNode(node)} cannot run tenure`),
  );
  expect([box.alive('stays'), (await box.jobs('stays')).length]).toMatchObject([[{ pid }], 1]);
  await box.remove('stays');
});

test('a node that cannot prove a retirement says once that it is declared, and removes nothing', async () => {
  const box = operator(nomad);
  const { seat } = await box.running('vague');
  const stamp = `${seat}/../../../.tenure/hosts/pool/stamp.json`;
  const original = fs.readFileSync(stamp);
  fs.writeFileSync(stamp, 'damaged');
  const result = await box.json(['agent', 'retire', 'vague', '--unpublish']);
  expect(result).toMatchObject(failure('runtime-unknown', 'is damaged'));
  expect(result.message.match(/is declared retired/g)).toHaveLength(1);
  expect(result).toMatchObject({ tasks: expect.any(Array), signals: [] });
  fs.writeFileSync(stamp, original);
  await box.remove('vague');
});

/** Makes a copy of the package whose cluster code differs. */
function otherBuild(name, pattern, replacement) {
  fs.cpSync(nomad.path('tenure'), nomad.path(name), { recursive: true });
  const bundle = nomad.path(name, 'dist/cluster.cjs');
  const code = fs.readFileSync(bundle, 'utf8');
  expect(code).toMatch(pattern);
  fs.writeFileSync(bundle, code.replace(pattern, replacement));
  return name;
}

test('a node is judged by its protocol, and what it sends is checked', async () => {
  const box = operator(nomad);
  const { version } = JSON.parse(fs.readFileSync(`${REPOSITORY}package.json`, 'utf8'));
  otherBuild('other', /clusterProtocol:"\w+"/, 'clusterProtocol:"another"');
  const { pid } = await box.running('pine');
  onTestFinished(() => linkAll('tenure'));
  linkAll('other');

  expect(await box.json(['peek', 'pine'])).toMatchObject(
    failure(
      'node-unfit',
      `has tenure ${version} (protocol another), and this is tenure ${version} (protocol `,
    ),
  );
  expect(await box.agent('pine')).toMatchObject({
    actualState: 'unknown',
    problems: [{ code: 'node-unfit' }],
  });
  expect(await box.json(box.publishArgs(box.spec('oak')))).toMatchObject(
    failure('node-unfit', 'another version'),
  );
  expect([box.launches('oak'), box.alive('pine')]).toMatchObject([[], [{ pid }]]);

  linkAll(otherBuild('garbled', /type:"result",result:/, 'type:"result",outcome:'));
  expect(await box.json(['peek', 'pine'])).toMatchObject(
    failure('runtime-unknown', 'does not fit the protocol'),
  );
  linkAll(otherBuild('renumbered', `version:"${version}"`, 'version:"9.9.9"'));
  await box.ok(['peek', 'pine']);
  linkAll('tenure');
  await box.remove('pine', 'oak');
});

test("without the supervisors' policy, publish says so", async () => {
  const box = operator(nomad);
  await nomad.api('/v1/acl/policy/tenure-supervisor', 'DELETE');
  expect(await box.json(box.publishArgs(box.spec('pine')))).toMatchObject(
    failure('denied', 'supervisor.hcl'),
  );
  await box.remove('pine');
});
