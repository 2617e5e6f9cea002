import fs from 'node:fs';
import { expect, test } from 'vitest';
import { APPLY, applyKinds, audit } from '../operations/gc/support.js';
import { until } from '../support/processes.js';
import { sha256 } from '../support/sandbox.js';
import { serve, withOwners } from './support.js';

const ASK = '--ask-registry';

/** As much of a registry as a push, a pull and a question take. */
async function startRegistry() {
  const stored = new Map();
  const registry = { stored, failure: undefined, requests: 0 };
  let upload = Buffer.alloc(0);
  const address = await serve(({ method, headers }, body, { pathname, searchParams }) => {
    const [, repository, sort, name] = /^\/v2\/(.+)\/(blobs|manifests)\/(.*)$/.exec(pathname) ?? [];
    registry.requests += 1;
    if (registry.failure) return registry.failure;
    if (pathname === '/v2/') return [200, '{}', { 'docker-distribution-api-version': 'registry/2.0' }];
    if (method === 'GET' || method === 'HEAD') return stored.get(`${repository} ${name}`) ?? [404];
    upload = Buffer.concat([upload, body]);
    if (method !== 'PUT') return [202, '', { location: `/v2/${repository}/blobs/uploads/1` }];
    const digest = searchParams.get('digest') ?? `sha256:${sha256(upload)}`;
    const described = { 'docker-content-digest': digest, 'content-type': headers['content-type'] };
    for (const key of sort === 'blobs' ? [digest] : [digest, name])
      stored.set(`${repository} ${key}`, [200, upload, described]);
    upload = Buffer.alloc(0);
    return [201, '', { 'docker-content-digest': digest }];
  });
  return Object.assign(registry, { address });
}

async function withEngine() {
  const box = withOwners();
  const registry = await startRegistry();
  box.write('home/.config/containers/policy.json', '{"default":[{"type":"insecureAcceptAnything"}]}');
  box.write(
    'home/.config/containers/registries.conf',
    `[[registry]]\nlocation = "${registry.address}"\ninsecure = true\n`,
  );
  const storage = [
    '--root',
    box.path('store'),
    '--runroot',
    box.path('run'),
    '--tmpdir',
    box.path('state'),
    '--storage-driver',
    'vfs',
  ];
  const engine = box.spawn('podman', [...storage, 'system', 'service', '--time', '0', box.env.DOCKER_HOST]);
  await until(() => engine.hasEnded || fs.existsSync(box.path('engine.sock')));
  expect(engine.hasEnded, engine.stderr).toBe(false);
  const idOf = async (script) => /sha256:\w{64}/.exec(await box.sh(script))[0];
  const make = (tag = '') => idOf(`head -c 50000 /dev/urandom > data; tar c data | docker import - ${tag}`);
  async function pull(name) {
    const tag = `${registry.address}/${name}:1`;
    await make(tag);
    return idOf(
      `(docker push ${tag}; docker rmi ${tag}; docker pull ${tag}) >&2; docker image inspect -f {{.Id}} ${tag}`,
    );
  }
  const images = async () => (await box.sh('docker image ls -aq --no-trunc')).trim().split('\n');
  return { box, registry, engine, make, pull, images };
}

const verdicts = ({ candidates }) =>
  Object.fromEntries(candidates.map((one) => [one.path, `${one.class}: ${one.reasons.join('; ')}`]));

test('an image goes if no container uses it, and it is dangling or its registry still has it', async () => {
  const { box, registry, make, pull, images } = await withEngine();
  const [dangling, used, late] = [await make(), await make(), await make()];
  const local = await make(`${registry.address}/never-pushed:1`);
  const [pulled, withdrawn, renamed, base] = [
    await pull('pulled'),
    await pull('withdrawn'),
    await pull('renamed'),
    await pull('base'),
  ];
  box.write('build/Dockerfile', `FROM ${registry.address}/base:1\nCOPY Dockerfile /a\nCOPY Dockerfile /b\n`);
  await box.sh(`docker create --pull never --name stopped ${used} none; docker volume create kept
    docker tag ${renamed} localhost/mine:1; DOCKER_BUILDKIT=0 docker build -t localhost/built build`);
  expect((await box.ok(['gc'])).candidates).toEqual([]);

  const manifest = await audit(box, '--kind', 'docker-image', 'docker-build-cache', ASK);
  expect(manifest).toMatchObject({ exit: 0, totals: { safe_now: { count: 4 }, retain: { count: 4 } } });
  expect(verdicts(manifest)).toMatchObject({
    [dangling]: expect.stringMatching(/^safe_now: dangling/),
    [used]: 'safe_after_closeout: the container stopped uses it',
    [local]: expect.stringMatching(/^retain.*did not confirm/),
    [pulled]: expect.stringMatching(/^safe_now.*registry still has/),
    [renamed]: expect.stringMatching(/^retain.*several names/),
    [base]: expect.stringMatching(/^retain.*is built on it/),
  });

  const before = await images();
  await box.sh(`docker create --pull never ${late} none`);
  for (const key of registry.stored.keys()) if (key.startsWith('withdrawn ')) registry.stored.delete(key);
  const { removed, skipped, reclaimedBytes } = await box.ok([...APPLY, ASK]);
  expect(skipped.flatMap(({ code, path }) => (code === 'changed' ? path : []))).toEqual(
    [late, withdrawn].sort(),
  );
  expect(new Set(await images())).toEqual(new Set(before.filter((id) => id !== dangling && id !== pulled)));
  expect(reclaimedBytes).toBeGreaterThan(100_000);
  expect((await box.sh('docker ps -aq; docker volume ls -q')).trim().split('\n')).toHaveLength(3);
  await box.sh(removed.find(({ path }) => path === pulled).recovery);
  expect(await images()).toContain(pulled);
});

test('no registry is asked without the flag, not even for a manifest that was made with it', async () => {
  const { box, registry, make, pull, images } = await withEngine();
  const [pulled, local] = [await pull('pulled'), await make(`${registry.address}/never-pushed:1`)];
  const { stdout } = await box.run(['gc', '--kind', 'docker-image', ASK, '--output', 'manifest.json']);
  expect(registry.requests).toBeGreaterThan(0);
  registry.requests = 0;
  const kept = expect.stringMatching(/^retain.*--ask-registry/);
  expect(verdicts(await box.ok(['gc', '--kind', 'docker-image']))).toEqual({ [pulled]: kept, [local]: kept });
  for (const words of [APPLY, applyKinds('docker-image')]) expect((await box.ok(words)).removed).toEqual([]);
  expect(registry.requests).toBe(0);
  await box.sh(/To reclaim .*?: (.*)/.exec(stdout)[1]);
  expect(await images()).toEqual([local]);
});

test('an image stays while its registry refuses or fails to answer', async () => {
  const { box, registry, pull, images } = await withEngine();
  const id = await pull('pulled');
  expect(verdicts(await audit(box, '--kind', 'docker-image', ASK))[id]).toMatch(/^safe_now/);
  for (const failure of [[401], [500], [200, '<html>Sign in</html>', { 'content-type': 'text/html' }]]) {
    registry.failure = failure;
    expect((await box.ok([...APPLY, ASK])).skipped).toMatchObject([
      { reason: expect.stringMatching(/did not confirm/) },
    ]);
  }
  expect(await images()).toEqual([id]);
});

test('with the engine gone, nothing of it is safe', async () => {
  const { box, engine, make } = await withEngine();
  await make();
  expect((await audit(box, '--kind', 'docker-image')).totals.safe_now.count).toBe(1);
  await engine.stop();
  expect(await box.json(APPLY)).toMatchObject({ exit: 1, removed: [], skipped: [{ code: 'unknown' }] });
  expect(await box.json(applyKinds('docker-image'))).toMatchObject({
    exit: 1,
    errors: [expect.stringContaining('cannot be listed')],
  });
});

// Docker's own spelling, with the space.
const PARENTS = ' Parents';

/** podman has no build cache, and cannot be made to answer badly, so here the real client talks to a stand-in. */
async function withStandIn(state) {
  const box = withOwners();
  const changes = [];
  await serve(({ method }, _, { pathname, searchParams }) => {
    const route = pathname.replace(/^\/v[\d.]+/, '');
    const json = (value) => [200, JSON.stringify(value), { 'content-type': 'application/json' }];
    if (route === '/_ping') return [200, 'OK', { 'api-version': '1.44' }];
    if (method !== 'GET') changes.push(`${method} ${route} ${searchParams.get('filters')}`);
    if (route === '/build/prune') {
      const [id] = Object.keys(JSON.parse(searchParams.get('filters')).id);
      if (!state.records.some((other) => other[PARENTS]?.includes(id)))
        state.records = state.records.filter(({ ID }) => !ID.includes(id));
      return json({});
    }
    const image = { Id: `sha256:${'a'.repeat(64)}`, Size: 1 };
    const answer = {
      '/info': { Name: state.name, DockerRootDir: '/data', Containers: state.containers },
      '/system/df': { BuildCache: state.records },
      '/images/json': [image],
      [`/images/${image.Id}/json`]: image,
      '/containers/json': [],
    }[route];
    return answer ? json(answer) : [404];
  }, box.path('engine.sock'));
  return { box, changes };
}

test('build cache goes record by record, last built first, unless a build or an image has it', async () => {
  const record = (ID, more) => ({
    ID,
    Type: 'regular',
    Size: 2_500_000,
    CreatedAt: '2020-01-01T00:00:00Z',
    ...more,
  });
  const state = {
    name: 'far',
    records: [
      record('a1'),
      record('b1', { [PARENTS]: ['a1'] }),
      record('c1'),
      record('d1', { [PARENTS]: ['c1'], InUse: true }),
      record('e1', { Shared: true }),
    ],
  };
  const { box, changes } = await withStandIn(state);
  expect(verdicts(await audit(box, '--kind', 'docker-build-cache'))).toMatchObject({
    c1: expect.stringMatching(/^retain: the record d1/),
    d1: expect.stringMatching(/^safe_after_closeout/),
    e1: expect.stringMatching(/^retain/),
  });
  state.name = 'another';
  expect((await box.ok(APPLY)).removed).toEqual([]);
  state.name = 'far';
  expect((await box.ok(APPLY)).reclaimedBytes).toBe(5_000_000);
  expect(changes).toEqual(['b1', 'a1'].map((id) => `POST /build/prune {"id":{"${id}":true}}`));
});

test('an image is unknown if the engine lists fewer containers than it has', async () => {
  const state = { name: 'far', records: [], containers: 1 };
  const { box } = await withStandIn(state);
  const verdict = async () => Object.values(verdicts(await audit(box, '--kind', 'docker-image'))).join();
  expect(await verdict()).toMatch(/^unknown.*incomplete/);
  state.containers = 0;
  expect(await verdict()).toMatch(/^safe_now/);
});
