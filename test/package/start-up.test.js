import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { START_UP_PLUGINS } from '../../scripts/build/start-up.js';
import { FULL_SPEC } from '../spec/support.js';
import { REPOSITORY, sandbox } from '../support/sandbox.js';

/** Uses all that the plugins touch: yargs, xterm, text width, croner, Node's modules, and the KDL parser on a spec that is cut anywhere. */
const PROGRAM = `
  import { spawnSync } from 'node:child_process';
  import path, { join } from 'node:path';
  import { text } from 'node:stream/consumers';
  import xterm from '@xterm/headless';
  import width from 'string-width';
  import yargs from 'yargs';
  import { parseSpec } from './src/spec/parse.ts';

  text(process.stdin).then((spec) => {
    const cuts = Array.from(spec, (_, index) => spec.slice(0, index + 1));
    console.log(JSON.stringify({
      flags: yargs().parseSync(['--name', 'pine']).name,
      columns: new xterm.Terminal({ cols: 33 }).cols,
      widths: ['pine', '松の木', '🌲'].map((word) => width(word)),
      modules: [join('a', 'b'), path.sep, spawnSync('echo', ['said'], { encoding: 'utf8' }).stdout],
      schedule: parseSpec(Buffer.from('agent { schedule "0 0 30 2 *" prompt="Go"; }')).agents[0].issues[0].message,
      specs: cuts.map((cut) => parseSpec(Buffer.from(cut))),
    }));
  });`;

test('the start-up plugins each change the bundle, and together change no result', async () => {
  const box = sandbox();
  const bundle = async (plugins) => {
    const stdin = { contents: PROGRAM, resolveDir: REPOSITORY, sourcefile: 'program.mjs' };
    // yargs asks where its own file is.
    const define = { 'import.meta.url': JSON.stringify(import.meta.url) };
    return (await build({ stdin, plugins, define, bundle: true, platform: 'node', write: false }))
      .outputFiles[0].text;
  };
  const resultsOf = async (code) => {
    const { done } = box.spawn(process.execPath, [box.write('program.cjs', code)], { input: FULL_SPEC });
    const { stdout, stderr } = await done;
    expect(stderr).toBe('');
    return JSON.parse(stdout);
  };
  const plain = await bundle([]);
  for (const plugin of START_UP_PLUGINS) expect((await bundle([plugin])) === plain, plugin.name).toBe(false);

  const expected = await resultsOf(plain);
  expect(expected).toMatchObject({
    flags: 'pine',
    columns: 33,
    schedule: expect.stringContaining('never occurs'),
    widths: [4, 6, 2],
    modules: ['a/b', '/', 'said\n'],
  });
  expect(expected.specs.at(-1).agents).toHaveLength(1);
  expect(await resultsOf(await bundle(START_UP_PLUGINS))).toEqual(expected);
});
