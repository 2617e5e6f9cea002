import fs from 'node:fs';

/** yargs loads string-width at once but needs it only for help. Its Unicode tables take 40 ms to set up. */
const lazyStringWidth = {
  name: 'lazy-string-width',
  setup(build) {
    build.onResolve({ filter: /^string-width$/ }, async ({ path, resolveDir, kind, pluginData }) => {
      if (pluginData) return undefined;
      const real = await build.resolve(path, { resolveDir, kind, pluginData: true });
      return { path: real.path, namespace: 'lazy' };
    });
    build.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
      contents: `export default (...args) => require(${JSON.stringify(path)}).default(...args);`,
      resolveDir: '/',
    }));
  },
};

/** yargs imports assert for two functions that it seldom calls. Loading assert also sets up stderr. */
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

/** Chevrotain checks kdljs's grammar for mistakes at every start. The unbundled tests still do. */
const trustKdlGrammar = {
  name: 'trust-kdl-grammar',
  setup(build) {
    build.onLoad({ filter: /chevrotain\/lib\/src\/parse\/parser\/parser\.js$/ }, ({ path }) => {
      const source = fs.readFileSync(path, 'utf8');
      if (!source.includes('skipValidations: false')) throw new Error(`${path} has changed; fix this plugin`);
      return { contents: source.replace('skipValidations: false', 'skipValidations: true') };
    });
  },
};

export const START_UP_PLUGINS = [lazyStringWidth, lazyAssert, trustKdlGrammar];
