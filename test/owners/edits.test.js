import { hash } from 'node:crypto';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import {
  APPLY,
  arrange,
  audit,
  eachInOwn,
  pathsOf,
  runAndRetire,
  withWorktrees,
} from '../operations/gc/support.js';
import { testWith } from '../support/programs.js';
import { cargo, serve, withOwners } from './support.js';

const { STABLE_CARGO, YARN_1, YARN_4 } = process.env;
const foreign = (file) => new RegExp(`^retain: \\S*${file} is not as its tool wrote it`);
const unproven = (file) => new RegExp(`^retain: an edit to \\S*${file} cannot be ruled out`);

/** Commits what `prepare` writes, and gives each case an ended agent's worktree in which `install` has run. */
async function installed(cases, prepare, install, ...folders) {
  const box = withOwners(await withWorktrees(), ...folders);
  const names = Object.keys(cases);
  box.write('repo/.gitignore', 'node_modules\n.venv\ntarget\n');
  await prepare(box);
  await box.sh(`cd repo; git add .; git commit -qm project
    for name in ${names.join(' ')}; do git worktree add -q ../$name; (cd ../$name; ${install}; git add .; git commit -q --allow-empty -m lock); done`);
  await runAndRetire(box, eachInOwn(names));
  (await arrange(box, cases))(await audit(box));
  return box;
}

const removedBy = async (box, ...words) => pathsOf(box, (await box.ok([...APPLY, ...words])).removed);

async function withTarballs(box, project = {}) {
  box.write('package/package.json', '{"name":"dep","version":"1.0.0","bin":"run.js"}');
  box.write('package/run.js', '#!/usr/bin/env node\r\n');
  for (const name of ['index.js', '.gitignore', `${'long/'.repeat(60)}file.js`])
    box.write(`package/${name}`, name);
  await box.sh('tar czf dep.tgz package');
  box.write(
    'package/package.json',
    '{"name":"built","version":"1.0.0","scripts":{"install":"echo 1 > made"}}',
  );
  await box.sh('tar czf built.tgz --format=pax package');
  const dependencies = { dep: `file:${box.path('dep.tgz')}`, built: `file:${box.path('built.tgz')}` };
  box.write('repo/package.json', JSON.stringify({ dependencies, ...project }));
}

test.each([
  ['npm', 'npm install --offline --no-audit', 'home/.npm/_cacache'],
  [
    'pnpm',
    'pnpm install --offline --package-import-method copy --config.dangerouslyAllowAllBuilds=true',
    'home/.local/share/pnpm',
  ],
])('what %s installed goes, unless someone changed it', async (_, install, downloads) => {
  const cases = {
    fresh: [
      'test -e node_modules/built/made; mkdir node_modules/.cache; touch node_modules/.cache/a',
      /^safe_now/,
    ],
    patched: [
      `echo fix >> node_modules/dep/index.js; touch -d 1985-10-26 node_modules/dep/index.js`,
      foreign('dep/index.js'),
    ],
    scripted: ['echo fix >> node_modules/built/index.js', foreign('built/index.js')],
    added: ['echo mine > node_modules/notes', foreign('node_modules/notes')],
  };
  const box = await installed(cases, withTarballs, install);
  fs.renameSync(box.path(downloads), box.path('away'));
  expect((await box.ok(APPLY)).skipped.filter(({ code }) => code === 'changed')).toMatchObject(
    Array(2).fill({ reason: expect.stringContaining('cannot be ruled out') }),
  );
  expect((await audit(box, '--accept-unproven')).at('fresh')).toMatch(/^safe_now/);
  fs.rmSync(box.path(downloads), { recursive: true, force: true });
  fs.renameSync(box.path('away'), box.path(downloads));
  await audit(box, '--accept-unproven');
  expect(await removedBy(box, '--accept-unproven')).toEqual(['fresh/node_modules', 'fresh']);
});

test("without npm's record, packages go only if they are those of the lock file", async () => {
  const lose = 'rm node_modules/.package-lock.json';
  const cases = {
    fresh: [lose, /^safe_now/],
    patched: [`${lose}; echo fix >> node_modules/dep/index.js`, unproven('dep/index.js')],
    added: [`${lose}; echo mine > node_modules/notes`, unproven('node_modules/notes')],
  };
  const box = await installed(cases, withTarballs, 'npm install --offline --no-audit');
  expect(await removedBy(box)).toEqual(['fresh/node_modules', 'fresh']);
});

test('a git dependency that npm installed goes, unless someone changed it', async () => {
  const cases = {
    fresh: ['true', /^safe_now/],
    patched: ['echo fix >> node_modules/dep/index.js', foreign('dep/index.js')],
  };
  const prepare = async (box) => {
    box.write('dep/package.json', '{"name":"dep","version":"1.0.0"}');
    box.write('dep/index.js', '// dep\n');
    await box.sh('cd dep; git init -q; git add .; git commit -qm dep');
    box.write(
      'repo/package.json',
      JSON.stringify({ dependencies: { dep: `git+file://${box.path('dep')}` } }),
    );
  };
  const box = await installed(cases, prepare, 'npm install --offline --no-audit');
  expect(await removedBy(box)).toEqual(['fresh/node_modules', 'fresh']);
});

/** Serves the two packages as a registry does, one of them in a scope and as a prerelease. */
async function withRegistry(box) {
  const versions = { dep: '1.0.0', '@org/built': '1.0.0-beta.1' };
  const [packed, bin] = [{}, 'run.js'];
  for (const [name, version] of Object.entries(versions)) {
    const scripts = name === 'dep' ? {} : { install: 'echo 1 > made' };
    box.write('package/package.json', JSON.stringify({ name, version, scripts, bin }));
    box.write('package/run.js', '#!/usr/bin/env node\r\n');
    box.write('package/index.js', `// ${name}\n`.repeat(100));
    await box.sh('tar czf package.tgz package');
    packed[name] = { scripts, bytes: fs.readFileSync(box.path('package.tgz')) };
  }
  const address = await serve((_, __, { pathname }) => {
    const [name, file] = decodeURIComponent(pathname).slice(1).split('/-/');
    const [version, { scripts, bytes } = {}] = [versions[name], packed[name]];
    if (!bytes) return [404];
    if (file) return [200, bytes];
    const dist = {
      tarball: `http://${address}/${name}/-/${name.split('/').at(-1)}-${version}.tgz`,
      shasum: hash('sha1', bytes),
      integrity: `sha512-${hash('sha512', bytes, 'base64')}`,
    };
    const release = { name, version, scripts, bin, dist, hasInstallScript: name !== 'dep' };
    const body = { name, 'dist-tags': { latest: version }, versions: { [version]: release } };
    return [200, JSON.stringify(body), { 'content-type': 'application/json' }];
  });
  box.write(
    'repo/package.json',
    JSON.stringify({ dependencies: versions, trustedDependencies: ['@org/built'] }),
  );
  box.env.REGISTRY = `http://${address}`;
  box.env.XDG_CACHE_HOME = box.path('home/.cache');
}

const YARN_4_SETTINGS =
  'YARN_NPM_REGISTRY_SERVER=$REGISTRY YARN_UNSAFE_HTTP_WHITELIST=127.0.0.1 YARN_NODE_LINKER=node-modules YARN_ENABLE_SCRIPTS=1 YARN_NPM_MINIMAL_AGE_GATE=0 YARN_ENABLE_IMMUTABLE_INSTALLS=0 YARN_COMPRESSION_LEVEL=mixed YARN_INSTALL_STATE_PATH=node_modules/.state';

test.each([
  ['Yarn 1', `${YARN_1}/yarn --registry $REGISTRY --cache-folder ~/.cache/yarn`, 'home/.cache/yarn'],
  ['Yarn 4', `touch yarn.lock; ${YARN_4_SETTINGS} ${YARN_4}/yarn`, 'home/.yarn'],
  ['Bun', 'bun install --registry $REGISTRY --backend copyfile', 'home/.cache/.bun'],
  [
    'Bun, isolated,',
    'bun install --registry $REGISTRY --backend copyfile --linker isolated',
    'home/.cache/.bun',
  ],
])('what %s installed goes, unless it differs from its download', async (_, install, downloads) => {
  const cases = {
    fresh: ['test -e node_modules/@org/built/made', /^safe_now/],
    patched: ['echo fix >> node_modules/dep/index.js', foreign('dep/index.js')],
    scripted: ['echo fix >> node_modules/@org/built/index.js', foreign('built/index.js')],
    added: ['echo mine > node_modules/dep/notes', foreign('dep/notes')],
  };
  const box = await installed(cases, withRegistry, install);
  fs.rmSync(box.path(downloads), { recursive: true });
  expect(await removedBy(box)).toEqual([]);
  expect(await removedBy(box, '--accept-unproven')).toEqual(['fresh/node_modules', 'fresh']);
});

test("an edit in a workspace's packages also keeps the node_modules that holds npm's record", async () => {
  const cases = {
    fresh: ['true', /^safe_now/],
    patched: ['echo fix >> app/node_modules/dep/index.js', foreign('app/node_modules/dep/index.js')],
  };
  const prepare = async (box) => {
    await withTarballs(box, { workspaces: ['app'] });
    box.write(
      'repo/app/package.json',
      JSON.stringify({ name: 'app', dependencies: { dep: `file:${box.path('built.tgz')}` } }),
    );
  };
  const box = await installed(cases, prepare, 'npm install --offline --no-audit');
  expect(await removedBy(box)).toEqual(['fresh/app/node_modules', 'fresh/node_modules', 'fresh']);
});

test.each([
  ['pip', 'python -m venv .venv; .venv/bin/pip install -q --no-index', foreign],
  ['uv', 'uv venv -q; uv pip install -q --offline --link-mode copy', unproven],
])('an environment that %s filled goes, unless someone changed it', async (_, install, editedScript) => {
  const cases = {
    fresh: ['.venv/bin/dep', /^safe_now/],
    patched: [
      'for file in .venv/lib/*/site-packages/dep.py; do echo "# fix" >> $file; done',
      foreign('dep.py'),
    ],
    added: ['echo mine > .venv/bin/deploy', foreign('bin/deploy')],
    key: ['echo export KEY=only-copy >> .venv/bin/activate', editedScript('bin/activate')],
    named: ['echo mine > .venv/bin/python-notes', foreign('bin/python-notes')],
  };
  const prepare = async (box) => {
    box.write('repo/requirements.txt', '');
    box.write('dep.py', 'def main(): pass\n');
    box.write('dep-1.0.dist-info/METADATA', 'Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n');
    box.write('dep-1.0.dist-info/WHEEL', 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n');
    box.write('dep-1.0.dist-info/entry_points.txt', '[console_scripts]\ndep = dep:main\n');
    const hashed = [
      'dep.py',
      ...fs.readdirSync(box.path('dep-1.0.dist-info')).map((name) => `dep-1.0.dist-info/${name}`),
    ].map(
      (name) => `${name},sha256=${hash('sha256', box.read(name), 'base64url')},${box.read(name).length}\n`,
    );
    box.write('dep-1.0.dist-info/RECORD', `${hashed.join('')}dep-1.0.dist-info/RECORD,,\n`);
    await box.sh('python -m zipfile -c dep-1.0-py3-none-any.whl dep.py dep-1.0.dist-info');
  };
  const box = await installed(cases, prepare, `${install} ../dep-1.0-py3-none-any.whl`);
  await box.run(APPLY, { trap: { at: '^unlink .*/(RECORD|dep.py)', nth: 2, action: 'SIGKILL' } });
  expect(await removedBy(box)).toEqual(['fresh/.venv', 'fresh']);
});

testWith(cargo('stable'))("cargo's target goes, unless it holds a file where cargo writes none", async () => {
  const cases = {
    fresh: ['cargo doc -q --offline; cargo build -q --offline --profile own --timings', /^safe_now/],
    top: ['echo mine > target/results.csv', foreign('results.csv')],
    folder: ['mkdir target/data; echo mine > target/data/results', foreign('data/results')],
    profile: ['echo mine > target/debug/app.toml', foreign('app.toml')],
    notes: ['echo mine > target/debug/notes', foreign('debug/notes')],
    script: ['echo ./app > target/debug/run; chmod +x target/debug/run', foreign('debug/run')],
  };
  const prepare = (box) => {
    box.write(
      'repo/Cargo.toml',
      '[package]\nname = "app"\nversion = "1.0.0"\n[profile.own]\ninherits = "dev"\n',
    );
    box.write('repo/src/main.rs', 'fn main() {}\n');
  };
  const box = await installed(cases, prepare, 'cargo build -q --offline', STABLE_CARGO);
  expect(await removedBy(box)).toEqual(['fresh/target', 'fresh']);
});
