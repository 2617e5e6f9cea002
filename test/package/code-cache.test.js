import fs from 'node:fs';
import { expect, test } from 'vitest';
import { until } from '../support/processes.js';
import { testWith, variable } from '../support/programs.js';
import { sandbox } from '../support/sandbox.js';

/** A copy of the built package that has never been run. */
function freshPackage() {
  const box = sandbox({ env: { NODE_V8_COVERAGE: '' } });
  box.copyBuild();
  const run = async (words, { node = process.execPath, env } = {}) => {
    const { code, signal, stderr } = await box.spawn(node, [box.path('dist/tenure.cjs'), ...words], { env })
      .done;
    expect({ code, signal }, stderr).toEqual({ code: 0, signal: null });
  };
  const caches = (folder = 'dist/cache') =>
    fs.readdirSync(box.path(folder)).map((name) => box.path(folder, name));
  return { box, run, caches };
}

test('the first run of a command writes the cache, named for this Node, and later runs only read it', async () => {
  const { run, caches } = freshPackage();
  await run(['validate']);
  const [file, ...others] = caches();
  expect(others).toEqual([]);
  expect(file).toContain(`_${process.version}_${process.versions.v8}_${process.arch}_`);
  const first = fs.statSync(file);
  await run(['validate']);
  expect(fs.statSync(file).ino).toBe(first.ino);
  await run(['ls']);
  expect(fs.statSync(file).ino).toBe(first.ino);
  expect(caches()).toHaveLength(2);
});

test('commands that start with the same word add to one cache', async () => {
  const { run, caches } = freshPackage();
  await run(['--json', 'validate']);
  const [file] = caches();
  const { size } = fs.statSync(file);
  await run(['--json', 'ls']);
  expect(caches()).toEqual([file]);
  expect(fs.statSync(file).size).toBeGreaterThan(size);
});

test('another Node program never reads it, even one of the same version', async () => {
  const { box, run, caches } = freshPackage();
  await run(['validate']);
  fs.copyFileSync(process.execPath, box.path('node'));
  await run(['validate'], { node: box.path('node') });
  expect(caches()).toHaveLength(2);
});

testWith(variable('OTHER_NODE'))('two releases of Node take turns at one package', async () => {
  const { run, caches } = freshPackage();
  for (const node of [process.execPath, process.env.OTHER_NODE, process.execPath, process.env.OTHER_NODE])
    await run(['validate'], { node });
  expect(caches()).toHaveLength(2);
});

test('a damaged cache is replaced, and never given to V8', async () => {
  const { run, caches } = freshPackage();
  await run(['validate']);
  const [file] = caches();
  const damaged = fs.readFileSync(file).fill(0xff, 1000);
  fs.writeFileSync(file, damaged);
  await run(['validate']);
  expect(fs.readFileSync(file).equals(damaged)).toBe(false);
});

test("where the package cannot be written to, the user's cache folder serves, or none", async () => {
  const { box, run, caches } = freshPackage();
  box.write('dist/cache', 'a file is in the way');
  await run(['validate']);
  expect(caches('home/.cache/tenure')).toHaveLength(1);
  await run(['validate'], { env: { HOME: '/dev/null' } });
});

test.each([['validate'], ['up', '--once']])('V8 accepts the cache that %s wrote', async (...words) => {
  const { box, run } = freshPackage();
  box.write(
    'tell.cjs',
    `const vm = require('node:vm');
    vm.Script = class extends vm.Script {
      constructor(...args) {
        super(...args);
        require('node:fs').appendFileSync(__dirname + '/rejected', this.cachedDataRejected + '\\n');
      }
    };`,
  );
  const env = { NODE_OPTIONS: `--require ${box.path('tell.cjs')}` };
  await run(words, { env });
  await run(words, { env });
  expect(fs.readFileSync(box.path('rejected'), 'utf8')).toBe('undefined\nfalse\n');
});

test('a supervisor, which runs under other V8 flags, does not share the cache of up --once', async () => {
  const { box, run, caches } = freshPackage();
  await run(['up', '--once']);
  box.spawn(process.execPath, [box.path('dist/tenure.cjs'), 'up']);
  await until(() => caches().some((file) => file.endsWith('_supervisor')));
  expect(caches()).toHaveLength(2);
});
