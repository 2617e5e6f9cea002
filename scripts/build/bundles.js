import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { digestOf, DIST, ROOT } from './inputs.js';
import { writeLicences } from './licences.js';
import { buildPage } from './page.js';
import { profilesDefine, TEXT_IMPORTS } from './profiles.js';
import { START_UP_PLUGINS } from './start-up.js';

const PROGRAMS = {
  tenure: 'src/frontends/cli/main.ts',
  'exec-keeper': 'src/runtime/exec/main.ts',
  'pty-keeper': 'src/runtime/pty/main.ts',
};

const { version } = JSON.parse(fs.readFileSync(join(ROOT, 'package.json'), 'utf8'));

const common = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  logLevel: 'warning',
  plugins: [TEXT_IMPORTS],
  define: {
    ...profilesDefine(),
    TENURE_BUILD: JSON.stringify({
      version,
      specReaderDigest: digestOf(['src/spec', 'src/base']),
      // All that says what a command and a node send each other. A number would depend on someone raising it.
      clusterProtocol: digestOf(['src/cluster', 'src/operations']).slice(0, 12),
    }),
  },
};

const commonJs = {
  ...common,
  format: 'cjs',
  supported: { 'dynamic-import': false },
  define: { ...common.define, 'import.meta.url': '__moduleUrl' },
  // ws tries the last two, and does without them.
  external: ['node-pty', 'bufferutil', 'utf-8-validate'],
  // Its main file hides its imports from a bundler.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  minifySyntax: true,
  minifyWhitespace: true,
  legalComments: 'none',
  metafile: true,
};

const filesIn = (metafile) => Object.keys(metafile.inputs).filter((input) => !input.startsWith('lazy'));

/** esbuild leaves other characters only in patterns. One of them would double the memory that the source takes. */
function toAscii(code) {
  return code.replace(/[^\0-\x7f]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** One file a program, so that a running one needs nothing more from the package. */
async function buildProgram(name, entry) {
  const { outputFiles, metafile } = await build({
    // V8's code cache is open only to scripts on Node 20, not to ES modules.
    ...commonJs,
    entryPoints: [entry],
    plugins: [TEXT_IMPORTS, ...START_UP_PLUGINS],
    banner: { js: '(function(require,__moduleUrl,__cacheCodeOf){"use strict";' },
    footer: { js: '})' },
    outfile: join(DIST, `${name}.js`),
    sourcemap: 'external',
    sourcesContent: false,
    // A keeper's stack traces are all that its log has.
    minifyIdentifiers: name === 'tenure',
    write: false,
  });
  const [map, text] = ['.map', '.js'].map(
    (ending) => outputFiles.find(({ path }) => path.endsWith(ending)).text,
  );
  const code = toAscii(text);
  // V8 matches a cache to its source by length alone, so both bear the source's hash.
  const bundle = `${name}.${createHash('sha256').update(code).digest('hex').slice(0, 12)}`;
  fs.writeFileSync(join(DIST, `${bundle}.js`), `${code}//# sourceMappingURL=${bundle}.js.map\n`);
  fs.writeFileSync(join(DIST, `${bundle}.js.map`), map);
  await build({
    ...common,
    entryPoints: ['src/frontends/cli/boot/launcher.cts'],
    outfile: join(DIST, `${name}.cjs`),
    format: 'cjs',
    banner: { js: '#!/usr/bin/env node' },
    define: { BUNDLE_NAME: JSON.stringify(bundle) },
  });
  return filesIn(metafile);
}

/** What one command loads, and no other. */
async function buildExtra(name, entry) {
  const { outputFiles, metafile } = await build({
    ...commonJs,
    entryPoints: [entry],
    plugins: [TEXT_IMPORTS, ...START_UP_PLUGINS],
    banner: { js: '"use strict";const __moduleUrl=require("node:url").pathToFileURL(__filename).href;' },
    write: false,
  });
  fs.writeFileSync(join(DIST, `${name}.cjs`), toAscii(outputFiles[0].text));
  return filesIn(metafile);
}

export async function buildBundles() {
  const inputs = await Promise.all([
    ...Object.entries(PROGRAMS).map(([name, entry]) => buildProgram(name, entry)),
    buildExtra('dashboard', 'src/frontends/top/top.ts'),
    buildExtra('cluster', 'src/cluster/api.ts'),
    buildExtra('measurer', 'src/operations/work/size/main.ts'),
    buildExtra('mcp', 'src/frontends/mcp/serve.ts'),
    buildExtra('web', 'src/frontends/web/server/serve.ts'),
    buildPage(),
    // Not shipped: with it, the tests run many command lines in one process.
    buildExtra('dispatch', 'src/frontends/cli/dispatch.ts'),
  ]);
  // npm does this at an install, but not for a link to a checkout that is built again.
  fs.chmodSync(join(DIST, 'tenure.cjs'), 0o755);
  // tenure tells by this file's name that it runs as st2.
  fs.writeFileSync(join(DIST, 'st2.cjs'), "#!/usr/bin/env node\nrequire('./tenure.cjs');\n", { mode: 0o755 });
  writeLicences(inputs.flat());
  await build({
    ...common,
    entryPoints: ['src/index.ts'],
    outdir: DIST,
    format: 'esm',
    packages: 'external',
    splitting: true,
    // Beside the other bundles, which the code in them finds by its own place.
    chunkNames: 'library-[name]-[hash]',
  });
}
