/* esbuild plugins that take work out of the start of every bundled program. test/package/start-up.test.js shows that they change no result. */
import fs from 'node:fs';
import { builtinModules, createRequire } from 'node:module';

const load = createRequire(import.meta.url);

/** Loads a package at the first use of the export `exported`, which `standIn(request)` replaces. */
function lazy(name, standIn = (request) => `(...args) => ${request}.default(...args)`, exported = 'default') {
  const namespace = `lazy-${name}`;
  return {
    name: namespace,
    setup(build) {
      build.onResolve({ filter: new RegExp(`^${name}$`) }, async ({ path, resolveDir, kind, pluginData }) => {
        if (pluginData) return undefined;
        const real = await build.resolve(path, { resolveDir, kind, pluginData: true });
        return { path: real.path, namespace };
      });
      build.onLoad({ filter: /./, namespace }, ({ path }) => ({
        contents: `const standIn = ${standIn(`require(${JSON.stringify(path)})`)}; export { standIn as ${exported} };`,
        resolveDir: '/',
      }));
    },
  };
}

/**
 * At each import of one of Node's modules, esbuild would load it and copy all its exports. With this, a module is
 * loaded only for an export that the bundle holds, and for a plain function not before its first call.
 */
const leanBuiltins = {
  name: 'lean-builtins',
  setup(build) {
    const namespace = 'lazy-builtin';
    const filter = new RegExp(`^(node:)?(${builtinModules.join('|')})$`);
    build.onResolve({ filter }, ({ path, kind, importer }) => {
      // What a library needs of a module must not make tenure's own imports load it.
      const suffix = importer.includes('/node_modules/') ? '?library' : '';
      return kind === 'import-statement'
        ? { path: path.replace(/^node:/, ''), namespace, suffix }
        : undefined;
    });
    build.onLoad({ filter: /./, namespace }, ({ path }) => {
      const request = `require('node:${path}')`;
      const exports = Object.keys(load(`node:${path}`)).map((name) =>
        CALLED_LATE[path]?.includes(name)
          ? `export const ${name} = (...args) => ${request}.${name}(...args);`
          : `const _${name} = /* @__PURE__ */ (() => ${request}.${name})(); export { _${name} as ${name} };`,
      );
      return { contents: `export default /* @__PURE__ */ (() => ${request})();\n${exports.join('\n')}` };
    });
  },
};

/** Functions of modules that are slow to load, and that many runs never call. */
const CALLED_LATE = {
  child_process: ['spawn', 'spawnSync'],
  net: ['connect'],
  'stream/consumers': ['buffer', 'text'],
};

/** Chevrotain checks kdljs's grammar for mistakes at every start. The unbundled tests still do. */
const skipGrammarChecks = {
  name: 'skip-grammar-checks',
  setup(build) {
    const filter = /chevrotain\/lib\/src\/(parse\/parser\/parser|scan\/lexer_public)\.js$/;
    build.onLoad({ filter }, ({ path }) => {
      const original = fs.readFileSync(path, 'utf8');
      const contents = original.replace('skipValidations: false', 'skipValidations: true');
      if (contents === original) throw new Error(`${path} has changed; fix this plugin`);
      return { contents };
    });
  },
};

export const START_UP_PLUGINS = [
  // A plain command line needs no yargs.
  lazy('yargs'),
  // yargs needs it only for help, and its Unicode tables are slow to set up.
  lazy('string-width'),
  // A keeper's first launches need no screen.
  lazy('@xterm/headless', (request) => `{ get Terminal() { return ${request}.Terminal; } }`),
  // Only a spec with a schedule needs it.
  lazy('croner', (request) => `function (...args) { return new (${request}.Cron)(...args); }`, 'Cron'),
  leanBuiltins,
  skipGrammarChecks,
];
