import fs from 'node:fs';
import { expect, test } from 'vitest';
import { APPLY, applyKinds, audit, holdOpen, project } from '../operations/gc/support.js';
import { signal, until } from '../support/processes.js';
import { testWith } from '../support/programs.js';
import { resultOf, sha256 } from '../support/sandbox.js';
import { cargo, serve, withOwners } from './support.js';

const { STABLE_CARGO, NIGHTLY_CARGO } = process.env;
const WHEEL = 'dep-1.0-py3-none-any.whl';
const BYTES = 200_000;

/** Serves one package of each format. Gives the address. */
async function servePackages(box) {
  box.write('package/package.json', '{"name":"dep","version":"1.0.0"}');
  box.write('dep-1.0.dist-info/METADATA', 'Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n');
  box.write('dep-1.0.dist-info/WHEEL', 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n');
  box.write('dep-1.0.dist-info/RECORD', '');
  box.write('dep-1.0.0/Cargo.toml', '[package]\nname = "dep"\nversion = "1.0.0"\n');
  box.write('dep-1.0.0/src/lib.rs', '');
  await box.sh(`head -c ${BYTES} /dev/urandom | tee package/data dep-1.0.0/data > data; mkdir served
    tar czf served/dep.tgz package; tar czf served/dep.crate dep-1.0.0; python -m zipfile -c served/${WHEEL} data dep-1.0.dist-info`);
  const file = (name) => fs.readFileSync(box.path('served', name));
  const address = await serve(({ url }) =>
    fs.existsSync(box.path('served', url)) ? [200, file(url), { 'cache-control': 'max-age=9999' }] : [404],
  );
  box.write('served/config.json', JSON.stringify({ dl: `http://${address}/{crate}.crate` }));
  const cksum = sha256(file('dep.crate'));
  box.write('served/3/d/dep', JSON.stringify({ name: 'dep', vers: '1.0.0', deps: [], features: {}, cksum }));
  return address;
}

/** How each fills its cache, and a command of its own that keeps running without using the cache. */
const MANAGERS = {
  npm: { fill: (at) => `npm cache add http://${at}/dep.tgz`, linger: 'npm run wait' },
  pnpm: {
    fill: (at) =>
      `pnpm add http://${at}/dep.tgz; rm -r node_modules pnpm-lock.yaml; cp wait.json package.json`,
    linger: 'pnpm run wait',
  },
  uv: {
    fill: (at) => `uv pip install --target out http://${at}/${WHEEL}; rm -r out`,
    linger: 'uv run --no-cache --no-project sh wait.sh',
  },
  pip: {
    fill: (at) => `pip download --trusted-host ${at} http://${at}/${WHEEL}`,
    linger: 'python -m pip config --user --editor ./wait.sh edit',
  },
  cargo: {
    fill: (at) =>
      `cargo init --name app --vcs none; echo 'dep = { version = "1", registry = "own" }' >> Cargo.toml
      CARGO_REGISTRIES_OWN_INDEX=sparse+http://${at}/ cargo fetch`,
    linger: 'env RUSTC=./wait.sh cargo check',
  },
};

async function filled(name, ...folders) {
  const box = withOwners(undefined, ...folders);
  box.write('app/wait.sh', '#!/bin/sh\ntouch started\nwhile [ ! -e stop ]; do sleep 0.1; done\n', 0o755);
  for (const file of ['package.json', 'wait.json'])
    box.write(`app/${file}`, '{"scripts":{"wait":"sh wait.sh"}}');
  box.env.CARGO_REGISTRIES_OWN_INDEX = 'sparse+http://127.0.0.1:1/';
  await box.sh(MANAGERS[name].fill(await servePackages(box)), { cwd: box.path('app') });
  return box;
}

async function linger(box, name) {
  const running = box.spawn('sh', ['-c', `exec ${MANAGERS[name].linger}`], { cwd: box.path('app') });
  await until(() => running.hasEnded || box.read('app/started') !== undefined);
  expect(running.hasEnded, running.stderr).toBe(false);
  return () => (box.write('app/stop', ''), running.done);
}

async function cacheOf(box, name) {
  const { candidates } = await audit(box, '--kind', 'cache');
  return candidates.find(({ recovery }) => recovery.startsWith(`${name} `));
}

const largeFilesIn = async (box, folder) =>
  (await box.sh(`find ${folder} -type f -size +150k`)).split('\n').filter(Boolean);

for (const name of Object.keys(MANAGERS))
  (name === 'cargo' ? testWith(cargo('nightly')) : test)(
    `${name} clears its cache, unless it is running or a file there is open`,
    async () => {
      const box = await filled(name, ...(name === 'cargo' ? [NIGHTLY_CARGO] : []));
      const cache = await cacheOf(box, name);
      expect(cache).toMatchObject({ class: 'safe_now', action: expect.stringMatching(`^${name} `) });
      expect(cache.bytes).toBeGreaterThan(BYTES);
      const only = [...APPLY, '--only', cache.id];
      const files = await largeFilesIn(box, cache.path);

      const reader = await holdOpen(box, files[0]);
      expect((await box.ok(only)).skipped).toMatchObject([
        { reason: expect.stringContaining('an open file') },
      ]);
      await reader.stop();
      const stop = await linger(box, name);
      expect((await box.ok(only)).skipped).toMatchObject([
        { reason: expect.stringContaining(`${name} is running`) },
      ]);
      await stop();
      expect(await largeFilesIn(box, cache.path)).toEqual(files);

      expect((await box.ok(only)).reclaimedBytes).toBeGreaterThan(BYTES);
      expect(await largeFilesIn(box, 'home')).toEqual([]);
    },
  );

testWith(cargo('stable'))('a stable cargo has no such command, so its cache stays', async () => {
  expect(await cacheOf(await filled('cargo', STABLE_CARGO), 'cargo')).toMatchObject({
    class: 'retain',
    reasons: [expect.stringContaining('nightly')],
  });
});

test("a cache stays if its owner's command would take a file of the user's", async () => {
  const box = await filled('uv');
  box.write('home/.cache/uv/notes', 'mine');
  expect(await cacheOf(box, 'uv')).toMatchObject({
    class: 'retain',
    reasons: [expect.stringContaining('notes')],
  });
});

test.each([
  ["the user's settings", 'home/.config/uv/uv.toml', '--target out'],
  ["a project's settings", 'app/uv.toml', ''],
])('the cache of uv stays if %s made packages symlinks into it', async (_, settings, where) => {
  const box = withOwners();
  const address = await servePackages(box);
  for (const [mode, verdict] of [
    ['copy', 'safe_now'],
    ['symlink', 'retain'],
  ]) {
    box.write(settings, `link-mode = "${mode}"\n`);
    await box.sh(
      `mkdir -p app; cd app; rm -rf .venv out; uv venv -q; uv pip install -q ${where} http://${address}/${WHEEL}`,
    );
    expect((await cacheOf(box, 'uv')).class).toBe(verdict);
  }
});

test('no package manager makes a request, though the home folder asks for another release of it', async () => {
  const box = withOwners(undefined, ...(NIGHTLY_CARGO ? [NIGHTLY_CARGO] : []));
  const requests = [];
  const address = `http://${await serve(({ url }) => (requests.push(url), [404]))}`;
  for (const folder of [
    '.npm/_cacache',
    '.cache/uv',
    '.cache/pip/http-v2',
    '.cargo/registry',
    '.local/share/pnpm/store/v10/files',
  ])
    fs.mkdirSync(box.path('home', folder), { recursive: true });
  box.write('home/package.json', '{"packageManager":"pnpm@9.15.0"}');
  box.write('home/.npmrc', `registry=${address}/\nfetch-retries=0\n`);
  box.write(
    'home/.cargo/config.toml',
    `[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+${address}/"\n`,
  );
  Object.assign(box.env, {
    PIP_INDEX_URL: address,
    UV_DEFAULT_INDEX: address,
    UV_PYTHON_INSTALL_MIRROR: address,
  });
  const { removed } = await box.json(applyKinds('cache'));
  expect(requests).toEqual([]);
  expect(removed).toHaveLength(NIGHTLY_CARGO ? 5 : 4);
  await box.sh('cd home; pnpm store path || true');
  expect(requests).not.toEqual([]);
});

test('what a project still links to is neither counted nor lost', async () => {
  const box = await filled('pnpm');
  await box.sh('cd app; pnpm add --package-import-method hardlink ../served/dep.tgz');
  expect((await cacheOf(box, 'pnpm')).bytes).toBeLessThan(BYTES);
  expect((await box.ok(APPLY)).reclaimedBytes).toBeLessThan(BYTES);
  expect(fs.statSync(box.path('app/node_modules/dep/data')).size).toBe(BYTES);
});

test.each([
  ['before the run', ['generated-artifact', 'cache']],
  ['after the first removal began', ['generated-artifact']],
])('another package manager that started %s', async (when, kinds) => {
  const box = await filled('npm');
  project(box, 'idle');
  if (when === 'before the run') await linger(box, 'pip');
  const words = ['--json', ...applyKinds('generated-artifact', 'cache'), '--root', 'idle'];
  const apply = box.start(words, { trap: { at: '^unlink', action: 'SIGSTOP' } });
  await until(apply.trapped);
  if (when !== 'before the run') await linger(box, 'pip');
  signal(apply.pid, 'SIGCONT');
  const { removed, skipped } = resultOf(await apply.done);
  expect(removed.map(({ kind }) => kind)).toEqual(kinds);
  expect(skipped.filter(({ reason }) => reason.includes('pip started during this run'))).toHaveLength(
    2 - kinds.length,
  );
});
