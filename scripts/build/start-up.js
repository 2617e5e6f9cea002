/* esbuild plugins that take work out of the start of every bundled program. */
import fs from 'node:fs';
import { builtinModules, createRequire } from 'node:module';

const load = createRequire(import.meta.url);

/** Puts `standIn(request)` in place of a package's default export. `request` is code that loads the real one. */
function lazy(name, standIn) {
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
        contents: `export default ${standIn(`require(${JSON.stringify(path)})`)};`,
        resolveDir: '/',
      }));
    },
  };
}

const asFunction = (request) => `(...args) => ${request}.default(...args)`;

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

/** yargs imports assert for two functions that it seldom needs. Loading assert also sets up stderr. */
const lazyAssert = {
  name: 'lazy-assert',
  setup(build) {
    build.onResolve({ filter: /^assert$/ }, ({ importer }) =>
      importer.includes('/yargs/') ? { path: 'assert', namespace: 'lazy-assert' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'lazy-assert' }, () => ({
      contents: `export const strictEqual = (a, b) => Object.is(a, b) || require('node:assert').strictEqual(a, b);
        export const notStrictEqual = (a, b) => Object.is(a, b) && require('node:assert').notStrictEqual(a, b);`,
    }));
  },
};

/** Each `before` must be in the file. */
function patch(filter, ...replacements) {
  return {
    name: `patch ${filter}`,
    setup(build) {
      build.onLoad({ filter }, ({ path }) => {
        let contents = fs.readFileSync(path, 'utf8');
        for (const [before, after] of replacements) {
          const patched = contents.replace(before, after);
          if (patched === contents) throw new Error(`${path} has changed; fix this plugin`);
          contents = patched;
        }
        return { contents };
      });
    },
  };
}

const SKIP_VALIDATIONS = ['skipValidations: false', 'skipValidations: true'];

export const START_UP_PLUGINS = [
  // A plain command line needs no yargs.
  lazy('yargs', asFunction),
  // yargs needs it only for help. Its Unicode tables take 40 ms to set up.
  lazy('string-width', asFunction),
  // A keeper's first launches need no screen.
  lazy('@xterm/headless', (request) => `{ get Terminal() { return ${request}.Terminal; } }`),
  lazyAssert,
  leanBuiltins,
  // Chevrotain checks kdljs's grammar for mistakes at every start. The unbundled tests still do.
  patch(/chevrotain\/lib\/src\/parse\/parser\/parser\.js$/, SKIP_VALIDATIONS),
  patch(/chevrotain\/lib\/src\/scan\/lexer_public\.js$/, SKIP_VALIDATIONS),
  // It also works out how to decide every choice in the grammar, of which a spec meets few.
  patch(/chevrotain\/lib\/src\/parse\/grammar\/llk_lookahead\.js$/, [
    /return (buildLookaheadFuncFor.*);/g,
    'let decide; return function (choices) { return (decide ??= $1).call(this, choices); };',
  ]),
];
